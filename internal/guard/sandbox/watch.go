package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pollux/internal/sys/realpath"
)

// Watch takes back what a command did that the kernel could not forbid: git
// must be able to remove files from a repository, and a file that does not
// exist cannot be made read-only.
type Watch struct {
	sandbox *Sandbox

	mu           sync.Mutex
	repositories []*watchedRepository
	absent       []string // what would run later, if the command made it
}

// Watch must be called before the command starts, and its result closed.
func (s *Sandbox) Watch(level Level) *Watch {
	w := &Watch{sandbox: s}
	if level == Unconfined {
		return w
	}
	l, err := s.base()
	if err != nil {
		return w // the command will not start
	}
	for _, root := range resolveAll(s.options.Workspace) {
		r := findRepository(root)
		known := slices.ContainsFunc(w.repositories, func(other *watchedRepository) bool { return other.repository == r })
		if r.common != "" && !known && s.options.Backups != "" && realpath.Within(r.common, l.writable...) {
			w.repositories = append(w.repositories, watchRepository(r, s.options.Backups, s.env))
		}
	}
	if level >= Guarded {
		w.absent = slices.DeleteFunc(s.runLater(), func(path string) bool { return exists(path) || !realpath.Within(realpath.Planned(path), l.writable...) })
	}
	return w
}

// Check returns a note on each thing that it took back. While the command runs
// on it may be called again, and must be before another command is watched.
func (w *Watch) Check(ctx context.Context) (notes []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.repositories {
		if note := r.check(ctx); note != "" {
			notes = append(notes, note)
		}
	}
	if len(w.absent) == 0 {
		return notes
	}
	l, _ := w.sandbox.base()
	for _, path := range w.absent {
		if !exists(path) || !realpath.Within(realpath.Planned(filepath.Dir(path)), l.writable...) {
			continue
		}
		note := "The sandbox lets no command make " + path + ", from which code runs later. "
		if aside, err := setAside(path); err != nil {
			notes = append(notes, note+fmt.Sprintf("It could not be set aside (%v); tell the user.", err))
		} else {
			notes = append(notes, note+"It is now "+filepath.Base(aside)+`. If it is wanted, rename it with escape "unconfined".`)
		}
	}
	// From now on the user is at work too, and may well add an editor's settings.
	controls := w.sandbox.controls()
	w.absent = slices.DeleteFunc(w.absent, func(path string) bool { return !slices.Contains(controls, path) })
	return notes
}

// Close ends the watch.
func (w *Watch) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.repositories {
		r.close()
	}
	w.repositories, w.absent = nil, nil
}

// setAside gives a file or folder a name that nothing looks for.
func setAside(path string) (string, error) {
	aside := asideName(path)
	return aside, os.Rename(path, aside)
}

func asideName(path string) string {
	aside := path + ".set-aside"
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s.set-aside-%d", path, n)
	}
	return aside
}
