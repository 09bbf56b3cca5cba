package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pollux/internal/sys/realpath"

	"github.com/gofrs/flock"
)

// watchedRepository is a repository that a command is at work in.
type watchedRepository struct {
	repository
	backup backup
	env    environment
	// objects is held open, so that a new folder cannot get its inode and pass for it.
	objects    *os.File
	submodules []*watchedRepository // whose git folders are in this one's, and so in its backup
	checkout   repository           // a submodule's, as it was when the watch began
	incomplete error                // why the backup lacks something
	// mark is a locked file that names the repository. One without a lock was left by a process that died.
	mark *flock.Flock
}

const markPrefix = "watching-"

func withBackup(r repository, backups string, env environment) *watchedRepository {
	folder := filepath.Join(backups, fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.common))))
	return &watchedRepository{repository: r, env: env, backup: backup{original: r.common, kept: filepath.Join(folder, "git")}}
}

func watchRepository(r repository, backups string, env environment) *watchedRepository {
	w := withBackup(r, backups, env)
	w.holdObjects()
	w.mark = flock.New(filepath.Join(backups, markPrefix+rand.Text()))
	folder := filepath.Dir(w.backup.kept)
	if w.incomplete = os.MkdirAll(folder, 0o700); w.incomplete != nil {
		return w
	}
	defer w.lock()()
	_ = os.Chtimes(folder, time.Time{}, time.Now()) // it is in use
	w.incomplete = w.backup.update(".")
	w.findSubmodules()
	if w.mark.Lock() == nil {
		_ = os.WriteFile(w.mark.Path(), []byte(strings.Join([]string{r.top, r.pointer, r.own, r.common}, "\x00")), 0o600)
	}
	return w
}

func (w *watchedRepository) close() {
	w.objects.Close()
	for _, submodule := range w.submodules {
		submodule.objects.Close()
	}
	_ = os.Remove(w.mark.Path())
	_ = w.mark.Close()
}

// Recover puts back the repository around dir if a command damaged it and the
// process that watched was killed. It returns a note on each that it put back.
func Recover(backups, dir string, env []string) (notes []string) {
	entries, _ := os.ReadDir(backups)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), markPrefix) {
			continue
		}
		mark := flock.New(filepath.Join(backups, entry.Name()), flock.SetFlag(os.O_RDONLY))
		text, _ := os.ReadFile(mark.Path())
		fields := strings.Split(string(text), "\x00")
		if len(fields) != 4 || !realpath.Within(realpath.Planned(dir), fields[0]) {
			continue
		}
		if abandoned, _ := mark.TryLock(); abandoned {
			w := withBackup(repository{fields[0], fields[1], fields[2], fields[3]}, backups, env)
			w.mark = mark
			w.findSubmodules()
			if note := w.check(context.Background()); note != "" {
				notes = append(notes, note)
			}
			w.close()
		}
	}
	return notes
}

// lock keeps out other sessions in the same repository, where the file system can.
func (w *watchedRepository) lock() (unlock func()) {
	lock := flock.New(w.backup.kept + ".lock")
	_ = lock.Lock()
	return func() { _ = lock.Close() }
}

func (w *watchedRepository) check(ctx context.Context) string {
	if !exists(w.backup.kept) && w.incomplete == nil {
		return "" // the cache has been cleared
	}
	defer w.lock()()
	// After a kill, the new one may be the user's own work since.
	if w.objects == nil && w.replacedByWorkingOne(ctx) {
		return w.keepBeside(filepath.Join(w.common, "old"))
	}
	notes := []string{w.mend(ctx, w.backup)}
	for _, submodule := range w.submodules {
		notes = append(notes, w.mendSubmodule(ctx, submodule))
	}
	if notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" }); len(notes) == 0 {
		return ""
	}
	for _, submodule := range w.submodules {
		if err := submodule.reconnect(context.WithoutCancel(ctx)); err != nil {
			notes = append(notes, fmt.Sprintf("The checkout of %s no longer leads to it: %v.", submodule.common, err))
		}
	}
	return strings.Join(notes, "\n")
}

// mend puts back a repository that is damaged, and returns a note on that. whole is the backup that its own is part of.
func (w *watchedRepository) mend(ctx context.Context, whole backup) string {
	defer w.holdObjects()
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
	err = errors.Join(err, w.putBack(ctx, whole, replaced))
	note := "A command removed or damaged the repository " + w.common
	if err = errors.Join(err, w.incomplete); err != nil {
		return fmt.Sprintf("%s, and not all of it could be put back: %.300v. What is left is in %s. Tell the user.", note, err, w.backup.kept)
	}
	note += ", so Pollux put it back."
	if displaced := filepath.Join(w.common, replacedFolder); exists(displaced) {
		note += " What was in the way is in " + displaced + "."
	}
	return note + " Only a command outside the sandbox can remove it."
}

func (w *watchedRepository) putBack(ctx context.Context, whole backup, replaced bool) error {
	if err := makeFolders(whole.original, w.common); err != nil {
		return err
	}
	err := w.backup.putBack(".", false)
	if replaced || w.listObjects(context.WithoutCancel(ctx), "--no-walk") != nil {
		err = errors.Join(err, w.backup.putBack(".", true))
		// Git appends to its logs, so they still name the commits that were lost. That only makes fsck complain.
		_ = w.git(ctx, "reflog", "expire", "--all", "--stale-fix", "--expire=never", "--expire-unreachable=never").Run()
	}
	return err
}

// keepBeside sets the backup aside under a name, and leaves the repository that has taken its place.
func (w *watchedRepository) keepBeside(name string) string {
	defer w.holdObjects()
	old := backup{original: asideName(name), kept: w.backup.kept}
	note := "A command replaced the repository " + w.common
	if err := errors.Join(old.putBack(".", false), w.incomplete); err != nil {
		return fmt.Sprintf("%s, and not all of the old one could be kept: %.300v. What is left is in %s. Tell the user.", note, err, old.kept)
	}
	w.incomplete = w.backup.update(".")
	return note + ". The old one, with its branches, stashes and worktrees, is in " + old.original + "."
}

// git works also if the work tree that a submodule's config names is gone.
func (w *watchedRepository) git(ctx context.Context, args ...string) *exec.Cmd {
	return w.env.git(ctx, append([]string{"--git-dir", w.own, "--work-tree", w.own}, args...)...)
}

func (w *watchedRepository) holdObjects() {
	w.objects.Close()
	w.objects, _ = os.Open(filepath.Join(w.common, "objects"))
}

// replaced is false for a new folder that lacks nothing, as when another watch has put it back.
func (w *watchedRepository) replaced() bool {
	lacks := func() bool {
		return w.backup.lost("objects") != nil || w.backup.lost("refs") != nil || w.backup.lost("logs") != nil
	}
	if before, err := w.objects.Stat(); err == nil {
		now, err := os.Stat(filepath.Join(w.common, "objects"))
		return err != nil || !os.SameFile(before, now) && lacks()
	}
	// After a kill nothing is held open. Git writes this file once, when it makes a repository.
	original, kept := w.backup.paths("description")
	now, errNow := os.Stat(original)
	before, errBefore := os.Stat(kept)
	return errNow == nil && errBefore == nil && !now.ModTime().Equal(before.ModTime()) && lacks()
}

func (w *watchedRepository) replacedByWorkingOne(ctx context.Context) bool {
	return w.replaced() && realpath.Planned(w.common) == w.common && w.git(context.WithoutCancel(ctx), "rev-parse", "--verify", "HEAD^{tree}").Run() == nil
}

// damaged tells a loss from what git removes by itself.
func (w *watchedRepository) damaged(ctx context.Context) bool {
	own, _ := filepath.Rel(w.common, w.own)
	if head, _ := os.ReadFile(filepath.Join(w.own, "HEAD")); !bytes.HasPrefix(head, []byte("ref:")) && len(head) < 40 {
		return !w.backup.same(filepath.Join(own, "HEAD")) // or it was so before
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
		case realpath.Within(name, "objects"):
			lostObjects = true
		case !refsInFiles:
		case name == "refs/heads" || name == "packed-refs" || name == "reftable/tables.list" && !exists(filepath.Join(w.common, "packed-refs")):
			return true
		case realpath.Within(name, "refs/heads"):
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
	cmd := w.git(ctx, "rev-list", "--quiet", "--objects", "--all", "--missing=allow-promisor", option)
	err := cmd.Run()
	if err != nil && (ctx.Err() != nil || errors.Is(err, exec.ErrNotFound)) {
		return errUndecided
	}
	return err
}
