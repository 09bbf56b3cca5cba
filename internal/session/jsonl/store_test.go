package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

func TestContract(t *testing.T) {
	st.Run(t, func(t *testing.T) st.Open {
		home := t.TempDir()
		return func() session.Store { return New(home) }
	})
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	home := filepath.Join(t.TempDir(), "new", "home")
	store := New(home)
	w := st.Lock(t, store, st.Create(t, store))
	st.Must(t, w.Draft(st.Answer("secret")), w.Close())
	st.Must(t, filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestReadingCreatesNothing(t *testing.T) {
	store := New(filepath.Join(t.TempDir(), "home"))
	_, readErr := store.Read(t.Context(), session.Ref{ID: "any", Project: st.Project})
	_, listErr := store.List(t.Context(), session.Query{})
	_, statErr := os.Stat(store.home)
	if !errors.Is(readErr, session.ErrNotFound) || listErr != nil || !errors.Is(statErr, fs.ErrNotExist) {
		t.Fatal(readErr, listErr, statErr)
	}
}

func TestNewerVersionIsReadAndNeverAppendedTo(t *testing.T) {
	store := New(t.TempDir())
	ref := st.Create(t, store, st.Prompt("hello"))
	path := st.Read(t, store, ref).Location
	data, err := os.ReadFile(path)
	st.Must(t, err, os.WriteFile(path, bytes.Replace(data, []byte(`"version":1`), []byte(`"version":2`), 1), 0o600))
	log := st.Read(t, store, ref)
	st.Equal(t, len(log.Records), 1)
	_, _, lockErr := store.Lock(t.Context(), ref, log.End)
	_, copyErr := session.Copy(t.Context(), store, New(t.TempDir()), ref)
	if !errors.Is(lockErr, session.ErrNewer) || !errors.Is(copyErr, session.ErrNewer) {
		t.Fatal(lockErr, copyErr)
	}
	st.Must(t, store.Delete(t.Context(), ref))
}

func TestUnreadableLogIsNamedAndHidesNoOther(t *testing.T) {
	store := New(t.TempDir())
	good := st.Create(t, store, st.Prompt("hello"))
	bad := logPath(store.projectDir(st.Project), "bad")
	st.Must(t, os.Mkdir(bad, 0o700), os.WriteFile(filepath.Join(store.projectsDir(), ".DS_Store"), nil, 0o600))
	_, err := store.Read(t.Context(), session.Ref{ID: "bad"})
	if err == nil || errors.Is(err, session.ErrNotFound) || !strings.Contains(err.Error(), "session-bad.jsonl") {
		t.Errorf("got error %v", err)
	}
	listing, err := store.List(t.Context(), session.Query{})
	st.Must(t, err)
	if len(listing.Sessions) != 1 || listing.Sessions[0].ID != good.ID || len(listing.Damage) != 1 || listing.Damage[0].Location != bad {
		t.Errorf("listed %+v", listing)
	}
}

func TestRemovedLogIsNotAppendedTo(t *testing.T) {
	store := New(t.TempDir())
	ref := st.Create(t, store)
	w := st.Lock(t, store, ref)
	defer w.Close()
	st.Must(t, os.Remove(st.Read(t, store, ref).Location))
	if err := w.Append(st.Prompt("into the void")); err == nil || !strings.Contains(err.Error(), "removed or replaced") {
		t.Errorf("got error %v", err)
	}
}

func TestJournal(t *testing.T) {
	store := New(t.TempDir())
	ref := st.Create(t, store)
	path := journalOf(st.Read(t, store, ref).Location)
	w := st.Lock(t, store, ref)
	result := session.NewInterrupted(&llm.Call{Name: "run_shell_command"}, strings.Repeat("output\n", 1000))
	for range 200 {
		st.Must(t, w.Draft(result))
	}
	stale, err := os.ReadFile(path)
	st.Must(t, err, w.Append(result), w.Close())
	if len(stale) > 2*journalLimit {
		t.Errorf("the journal grew to %d bytes", len(stale))
	}
	files, err := os.ReadDir(filepath.Dir(path))
	st.Must(t, err)
	st.Equal(t, len(files), 1)

	// A writer may die between appending a message and removing its journal.
	st.Must(t, os.WriteFile(path, stale, 0o600))
	st.Equal(t, st.Read(t, store, ref).Records, []*session.Record{result})
	st.Append(t, store, ref)
	st.Equal(t, st.Read(t, store, ref).Records, []*session.Record{result})
}

// A listing reads only the ends of a log, and must say what the whole log does.
func TestListingAgreesWithTheWholeLog(t *testing.T) {
	dir := t.TempDir()
	text := rapid.Map(rapid.OneOf(rapid.IntRange(1, 300), rapid.IntRange(window-300, window), rapid.IntRange(1, 20*window)),
		func(n int) string { return strings.Repeat("x", n) })
	rapid.Check(t, func(t *rapid.T) {
		store, title := newRig(t, dir).disk.store(), ""
		ref := st.Create(t, store)
		for i := range rapid.IntRange(1, 20).Draw(t, "records") {
			r := st.Answer(text.Draw(t, "text"))
			switch rapid.IntRange(0, 6).Draw(t, "kind") {
			case 0:
				r = st.Prompt(fmt.Sprint(i, r.Content[0].Text))
				r.Title = title
			case 1:
				title = fmt.Sprint("title ", i)
				r = session.NewNote(session.Note{Title: title})
			case 2:
				r = session.NewInterrupted(&llm.Call{Name: "glob"}, r.Content[0].Text)
			case 3:
				r = session.NewHidden(r.Content[0].Text)
			}
			r.Time = time.Unix(int64(i), 0).UTC()
			if rapid.IntRange(0, 5).Draw(t, "undated") == 0 {
				r.Time = time.Time{}
			}
			st.Append(t, store, ref, r)
			listing, err := store.List(t.Context(), session.Query{Everything: true})
			st.Must(t, err)
			st.Equal(t, listing.Sessions, []session.Summary{st.Read(t, store, ref).Summary()})
		}
	})
}
