package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
			submodule.holdObjects()
			w.submodules = append(w.submodules, submodule)
		}
	}
}

func (w *watchedRepository) mendSubmodule(ctx context.Context, submodule *watchedRepository) string {
	if !exists(submodule.backup.kept) {
		return ""
	}
	// A new clone stays, since the checkout and the superproject go with it.
	if submodule.replaced() && realpath.Planned(submodule.common) == submodule.common &&
		submodule.git(context.WithoutCancel(ctx), "rev-parse", "--verify", "HEAD^{tree}").Run() == nil {
		return submodule.keepBeside()
	}
	return submodule.mend(ctx, w.backup)
}

// keepBeside puts the backup next to the repository that has taken its place.
func (w *watchedRepository) keepBeside() string {
	defer w.holdObjects()
	old := backup{original: asideName(w.common), kept: w.backup.kept}
	note := "A command replaced the repository " + w.common
	if err := errors.Join(old.putBack(".", false), w.incomplete); err != nil {
		return fmt.Sprintf("%s, and not all of the old one could be kept: %.300v. What is left is in %s. Tell the user.", note, err, old.kept)
	}
	w.incomplete = w.backup.update(".")
	return note + ". The old one, with its branches and stashes, is in " + old.original + "."
}

// reconnect gives a submodule's checkout in top its .git file again, unless git has emptied it.
func (w *watchedRepository) reconnect(ctx context.Context, top string) error {
	out, _ := w.git(ctx, "config", "--local", "core.worktree").Output()
	checkout := realpath.Planned(from(w.common, strings.TrimSuffix(string(out), "\n")))
	entries, _ := os.ReadDir(checkout)
	if len(out) == 0 || len(entries) == 0 || !realpath.Within(checkout, top) || exists(filepath.Join(checkout, ".git")) {
		return nil
	}
	way, err := filepath.Rel(checkout, w.common)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(checkout, ".git"), []byte("gitdir: "+way+"\n"), 0o666)
}
