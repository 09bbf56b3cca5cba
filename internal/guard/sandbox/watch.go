package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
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
		if r.common != "" && !known && s.options.Backups != "" && within(r.common, l.writable...) {
			w.repositories = append(w.repositories, s.watchRepository(r))
		}
	}
	if level >= Guarded {
		w.absent = slices.DeleteFunc(s.runLater(), func(path string) bool { return exists(path) || !within(resolve(path), l.writable...) })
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
		if !exists(path) || !within(resolve(filepath.Dir(path)), l.writable...) {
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
		r.objects.Close()
	}
	w.repositories, w.absent = nil, nil
}

// setAside gives a file or folder a name that nothing looks for.
func setAside(path string) (string, error) {
	aside := path + ".set-aside"
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s.set-aside-%d", path, n)
	}
	return aside, os.Rename(path, aside)
}

type watchedRepository struct {
	repository
	backup backup
	env    environment
	// objects is held open, so that a new folder cannot get its inode and pass for it.
	objects    *os.File
	incomplete error // why the backup lacks something
}

func (s *Sandbox) watchRepository(r repository) *watchedRepository {
	folder := filepath.Join(s.options.Backups, fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.common))))
	w := &watchedRepository{repository: r, env: s.env, backup: backup{original: r.common, kept: filepath.Join(folder, "git")}}
	w.objects, _ = os.Open(filepath.Join(r.common, "objects"))
	if w.incomplete = os.MkdirAll(folder, 0o700); w.incomplete == nil {
		defer w.lock()()
		_ = os.Chtimes(folder, time.Time{}, time.Now()) // it is in use
		w.incomplete = w.backup.update(".")
	}
	return w
}

// lock keeps out other sessions in the same repository, where the file system can.
func (w *watchedRepository) lock() (unlock func()) {
	lock := flock.New(w.backup.kept + ".lock")
	_ = lock.Lock()
	return func() { _ = lock.Close() }
}

func (w *watchedRepository) check(ctx context.Context) string {
	defer w.lock()()
	replaced := w.replaced()
	pointer := filepath.Join(w.top, ".git")
	_, notPointer := os.ReadFile(pointer)
	pointerLost := w.pointer != "" && notPointer != nil && exists(w.top)
	if !replaced && !pointerLost && !w.damaged(ctx) {
		return ""
	}
	var err error
	if pointerLost {
		if exists(pointer) {
			_, err = setAside(pointer)
		}
		if err == nil {
			err = os.WriteFile(pointer, []byte(w.pointer), 0o666)
		}
	}
	err = errors.Join(err, w.backup.putBack(".", false))
	if replaced || w.listObjects(context.WithoutCancel(ctx), "--no-walk") != nil {
		err = errors.Join(err, w.backup.putBack(".", true))
		// Git appends to its logs, so they still name the commits that were lost. That only makes fsck complain.
		_ = w.env.git(ctx, "--git-dir", w.own, "reflog", "expire", "--all", "--stale-fix", "--expire=never", "--expire-unreachable=never").Run()
	}
	w.objects.Close()
	w.objects, _ = os.Open(filepath.Join(w.common, "objects"))
	note := "A command removed or damaged the repository " + w.common
	if err = errors.Join(err, w.incomplete); err != nil {
		return fmt.Sprintf("%s, and not all of it could be put back: %.300v. What is left is in %s. Tell the user.", note, err, w.backup.kept)
	}
	note += ", so Pollux put it back."
	if displaced := filepath.Join(w.common, replacedFolder); exists(displaced) {
		note += " What was in the way is in " + displaced + "."
	}
	return note + ` If the user wants it gone, use escape "unconfined".`
}

func (w *watchedRepository) replaced() bool {
	before, errBefore := w.objects.Stat()
	now, errNow := os.Stat(filepath.Join(w.common, "objects"))
	return errBefore == nil && (errNow != nil || !os.SameFile(before, now))
}

// damaged tells a loss from what git removes by itself.
func (w *watchedRepository) damaged(ctx context.Context) bool {
	if head, _ := os.ReadFile(filepath.Join(w.own, "HEAD")); !bytes.HasPrefix(head, []byte("ref:")) && len(head) < 40 {
		return true
	}
	var lostObjects bool
	packed := sync.OnceValue(func() []byte {
		refs, _ := os.ReadFile(filepath.Join(w.common, "packed-refs"))
		return refs
	})
	refsInFiles := !exists(filepath.Join(w.common, "reftable", "tables.list"))
	for _, name := range w.backup.lost(".") {
		switch {
		case name == "HEAD" || name == "config" || name == "refs":
			return true
		case within(name, "objects"):
			lostObjects = true
		case !refsInFiles:
		case name == "refs/heads" || name == "packed-refs" || name == "reftable/tables.list" && !exists(filepath.Join(w.common, "packed-refs")):
			return true
		case within(name, "refs/heads"):
			// Git removes a branch together with its log, or else packs it.
			if log, err := os.Stat(filepath.Join(w.common, "logs", name)); err == nil && !log.IsDir() && !bytes.Contains(packed(), []byte(" "+name+"\n")) {
				return true
			}
		}
	}
	if !lostObjects {
		return false
	}
	err := w.listObjects(ctx, "--indexed-objects")
	if errors.Is(err, errUndecided) {
		_ = w.backup.putBack("objects", false) // at worst, the next gc removes them again
		return false
	}
	return err != nil
}

var errUndecided = errors.New("git did not finish")

// listObjects fails if git lacks an object that a branch or tag needs.
func (w *watchedRepository) listObjects(ctx context.Context, option string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := w.env.git(ctx, "--git-dir", w.own, "rev-list", "--quiet", "--objects", "--all", "--missing=allow-promisor", option)
	err := cmd.Run()
	if err != nil && (ctx.Err() != nil || errors.Is(err, exec.ErrNotFound)) {
		return errUndecided
	}
	return err
}
