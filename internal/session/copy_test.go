package session_test

import (
	"errors"
	"testing"

	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	st "pollux/internal/session/storetest"
)

func TestCopy(t *testing.T) {
	here, there, records := jsonl.New(t.TempDir()), jsonl.New(t.TempDir()), st.Turns(3, 10)
	ref := st.Create(t, here, records[:2]...)
	copyTo := func(from, to session.Store, want session.Copied, wantErr error) {
		t.Helper()
		got, err := session.Copy(t.Context(), from, to, ref)
		if !errors.Is(err, wantErr) {
			t.Fatalf("got error %v, want %v", err, wantErr)
		}
		st.Equal(t, got, want)
	}
	copyTo(here, there, session.Copied{Created: true}, nil)
	copyTo(here, there, session.Copied{}, nil)
	st.Equal(t, st.Read(t, there, ref).Header, st.Read(t, here, ref).Header)

	st.Append(t, there, ref, records[2:5]...)
	copyTo(here, there, session.Copied{}, nil)
	w := st.Lock(t, there, ref)
	st.Must(t, w.Draft(records[5]))
	copyTo(there, here, session.Copied{}, session.ErrBusy)
	copyTo(here, there, session.Copied{}, nil)
	st.Must(t, w.Close())
	copyTo(there, here, session.Copied{Appended: 4}, nil)
	st.Equal(t, st.Read(t, here, ref).Records, records)

	other := st.Prompt("there")
	st.Append(t, here, ref, st.Turns(1, 10)...)
	st.Append(t, there, ref, other)
	copyTo(here, there, session.Copied{}, session.ErrDiverged)
	st.Equal(t, st.Read(t, there, ref).Records, append(records, other))
}
