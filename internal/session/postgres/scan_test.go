//go:build unix

package postgres

import (
	"errors"
	"testing"

	"pollux/internal/session"
	"pollux/internal/session/postgres/pgtest"
	"pollux/internal/session/storetest"
)

func TestScan(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	storetest.Scans(t, open(t, pgtest.URL(server.Address, server.Database(t)), "scan"))
}

func TestScanFailsIfItsSessionIsDeleted(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	store, header := open(t, pgtest.URL(server.Address, server.Database(t)), "scan"), session.NewHeader("", "/project")
	if _, err := store.Create(t.Context(), header, session.NewPrompt([]session.Block{{Text: "Hello"}})); err != nil {
		t.Fatal(err)
	}
	ref := session.Ref{ID: header.ID}
	_, err := store.Scan(t.Context(), ref, func(*session.Record) error { return store.Delete(t.Context(), ref) })
	if !errors.Is(err, session.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
