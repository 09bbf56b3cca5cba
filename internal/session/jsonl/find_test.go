package jsonl

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

func copyLog(t *testing.T, path, dir string) (copied string, data []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	copied = filepath.Join(dir, filepath.Base(path))
	st.Must(t, err, os.MkdirAll(dir, 0o700), os.WriteFile(copied, data, 0o600))
	return copied, data
}

func locations(t *testing.T, store *Store, project string) (paths []string) {
	t.Helper()
	listing, err := store.List(t.Context(), session.Query{Project: project, Everything: true})
	st.Must(t, err)
	for _, summary := range listing.Sessions {
		paths = append(paths, summary.Location)
	}
	return paths
}

func TestBackupNeverShadowsTheLiveLog(t *testing.T) {
	for _, from := range []string{st.Project, "/other", "/third", ""} {
		store := New(t.TempDir())
		ref := st.Create(t, store, st.Prompt("old"))
		live := st.Read(t, store, ref).Location
		backups := map[string][]byte{}
		for _, dir := range []string{filepath.Join(store.projectsDir(), "0backup"), filepath.Join(store.projectsDir(), "zz"), store.projectDir("/other")} {
			path, data := copyLog(t, live, dir)
			backups[path] = data
		}
		// An editor saved this one, which made it longer.
		path, data := copyLog(t, live, filepath.Join(store.projectsDir(), "1saved"))
		backups[path] = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
		st.Must(t, os.WriteFile(path, backups[path], 0o600))

		ref.Project = from
		for range 2 {
			st.Equal(t, st.Read(t, store, ref).Location, live)
			st.Equal(t, locations(t, store, ""), []string{live})
			st.Equal(t, locations(t, store, st.Project), []string{live})
			st.Equal(t, locations(t, store, "/other"), nil)
			st.Must(t, session.Annotate(t.Context(), store, ref, session.Note{Title: "renamed"}))
		}
		st.Must(t, store.Delete(t.Context(), ref))
		st.Equal(t, sizeOf(live), -1)
		for path, want := range backups {
			got, err := os.ReadFile(path)
			st.Must(t, err)
			st.Equal(t, got, want)
		}
	}
}

func TestMovedLogGoesOn(t *testing.T) {
	store := New(t.TempDir())
	ref := st.Create(t, store, st.Prompt("old"))
	original := st.Read(t, store, ref).Location
	backup, old := copyLog(t, original, filepath.Join(store.projectsDir(), "0backup"))
	moved, _ := copyLog(t, original, store.projectDir("/other"))
	later := st.Prompt("new")
	later.Time = later.Time.Add(time.Hour)
	data, err := session.AppendLines(old, later)
	st.Must(t, err, os.WriteFile(moved, data, 0o600))
	for _, stale := range []string{original, backup} {
		st.Equal(t, st.Read(t, store, session.Ref{ID: ref.ID, Project: "/other"}).Location, moved)
		st.Equal(t, locations(t, store, ""), []string{moved})
		st.Equal(t, locations(t, store, "/other"), []string{moved})
		st.Must(t, os.Remove(stale))
	}
}
