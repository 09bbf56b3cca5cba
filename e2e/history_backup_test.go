package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// aged returns a log as if it had been written in 2020.
func aged(log string) string {
	return regexp.MustCompile(`"20\d\d(-\d\d-\d\dT)`).ReplaceAllString(log, `"2020$1`)
}

func TestPruneGoesByTheLiveLogAndNotItsBackup(t *testing.T) {
	w := newWorld(t)
	w.ok("--session-id", "job", "-p", "Old work.")
	live := w.log("job")
	old := aged(w.read(live))
	w.write(live, old)
	backups := []string{"~/.pollux/projects/0backup/" + filepath.Base(live), "~/.pollux/projects/zbackup/" + filepath.Base(live)}
	for _, backup := range backups {
		w.write(backup, old)
	}
	contains(t, w.ok("sessions", "prune", "--older-than", "1d", "--all", "--dry-run"), "1 session")
	w.ok("--resume", "job", "-p", "New work.")
	w.ok("sessions", "prune", "--older-than", "1d", "--all", "--yes")
	w.ok("sessions", "rename", "job", "Renamed")
	contains(t, w.read(live), "New work.", "Renamed")
	w.ok("sessions", "delete", "job")
	for _, backup := range backups {
		equal(t, w.read(backup), old)
	}
}

func TestRenameAndDeleteActOnTheLogThatShowPrints(t *testing.T) {
	w := newWorld(t)
	w.ok("--session-id", "job", "-p", "Old work.")
	original := w.log("job")
	old := aged(w.read(original))
	w.ok("--resume", "job", "-p", "New work.")
	moved := w.path("~/.pollux/projects/moved/" + filepath.Base(original))
	w.write(moved, w.read(original))
	w.write(original, old)
	w.project = t.TempDir()

	equal(t, strings.TrimSpace(w.ok("sessions", "path", "job")), moved)
	w.ok("sessions", "rename", "job", "Renamed")
	contains(t, w.read(moved), "Renamed")
	w.ok("sessions", "delete", "job")
	_, err := os.Stat(moved)
	equal(t, os.IsNotExist(err), true)
	equal(t, w.read(original), old)
}
