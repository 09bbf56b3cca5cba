package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"pollux/internal/sys/realpath"
)

// findSubmodules lists parents first. It leaves out those of other worktrees, which git removes with them.
func (w *watchedRepository) findSubmodules() {
	own, _ := filepath.Rel(w.common, w.own)
	var worktrees []string
	for _, kept := range slices.Concat(gitFolders(filepath.Join(w.backup.kept, "modules")), gitFolders(filepath.Join(w.backup.kept, own, "modules"))) {
		name, _ := filepath.Rel(w.backup.kept, kept)
		folder := filepath.Join(w.common, name)
		known := slices.ContainsFunc(w.submodules, func(other *watchedRepository) bool { return other.own == folder })
		if !exists(filepath.Join(kept, "objects")) {
			worktrees = append(worktrees, kept)
		} else if !known && !realpath.Within(kept, worktrees...) {
			submodule := &watchedRepository{repository: repository{own: folder, common: folder}, backup: backup{original: folder, kept: kept}, env: w.env, incomplete: w.incomplete}
			for _, checkout := range settingsNamed(folder, "worktree") {
				if r := findRepository(realpath.Planned(from(folder, checkout))); r.own == folder && realpath.Within(r.top, w.top) {
					submodule.checkout = r
				}
			}
			if w.objects != nil { // or the process that watched was killed, and the folder may be a new one
				submodule.holdObjects()
			}
			w.submodules = append(w.submodules, submodule)
		}
	}
}

func (w *watchedRepository) mendSubmodule(ctx context.Context, submodule *watchedRepository) string {
	if !exists(submodule.backup.kept) {
		return ""
	}
	// A new clone stays, since the checkout and the superproject go with it.
	if submodule.replacedByWorkingOne(ctx) {
		return submodule.keepBeside(submodule.common)
	}
	return submodule.mend(ctx, w.backup)
}

// reconnect gives a submodule's checkout the .git file that it had, unless git has emptied it or no longer takes it for a submodule.
func (w *watchedRepository) reconnect(ctx context.Context) error {
	top := w.checkout.top
	pointer := filepath.Join(top, ".git")
	if entries, _ := os.ReadDir(top); len(entries) == 0 || exists(pointer) || realpath.Planned(top) != top {
		return nil
	}
	entry, _ := w.env.git(ctx, "-C", filepath.Dir(top), "--literal-pathspecs", "ls-files", "-z", "--stage", "--", filepath.Base(top)).Output()
	if name, ok := submoduleIn(string(entry)); !ok || name != filepath.Base(top)+"\x00" {
		return nil
	}
	return os.WriteFile(pointer, []byte(w.checkout.pointer), 0o666)
}
