package storetest

import (
	"testing"

	"pollux/internal/session"
)

// Scans checks that a store's Scan gives what its Read does.
func Scans(t *testing.T, store interface {
	session.Store
	session.Scanner
}) {
	ref := Create(t, store, Prompt("first"))
	w := Lock(t, store, ref)
	for _, r := range Turns(120, 20_000) {
		Must(t, w.Append(r))
	}
	answer := Answer("")
	Must(t, w.Draft(Piece(answer, "in fli")), w.Draft(Piece(answer, "ght")), w.Close())
	var records []*session.Record
	got, err := store.Scan(t.Context(), ref, func(r *session.Record) error {
		records = append(records, r)
		return nil
	})
	Must(t, err)
	want, err := store.Read(t.Context(), ref)
	Must(t, err)
	Equal(t, got.Header, want.Header)
	Equal(t, append(records, got.Records...), want.Records)
	_, err = store.Scan(t.Context(), session.Ref{ID: "absent"}, nil)
	wantError(t, err, session.ErrNotFound)
}
