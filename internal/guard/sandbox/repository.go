package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/sys/realpath"
)

// repository is where git keeps what belongs to a work tree. Its zero value is none.
type repository struct {
	top     string // the work tree
	pointer string // what top's .git says, if it is a file
	own     string // the folder with its HEAD
	common  string // the folder with its commits; not own for a linked worktree
}

// findRepository returns the repository around dir.
func findRepository(dir string) repository {
	r := repository{top: dir, own: filepath.Join(dir, ".git")}
	if _, err := os.Stat(r.own); err != nil {
		if parent := filepath.Dir(dir); parent != dir {
			return findRepository(parent)
		}
		return repository{}
	}
	if pointer, err := textfile.Read(r.own); err == nil {
		r.pointer = string(pointer)
		r.own = from(dir, strings.TrimSpace(strings.TrimPrefix(r.pointer, "gitdir:")))
	}
	r.own = realpath.Planned(r.own)
	r.common = r.own
	if parent := filepath.Dir(r.own); r.pointer != "" && filepath.Base(parent) == "worktrees" {
		r.common = filepath.Dir(parent)
	}
	// The workspace wrote the pointer, so it may lead only to a repository.
	if len(existing(under(r.common, "HEAD objects refs"))) < 3 {
		return repository{}
	}
	return r
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// controls returns the paths through which git can be made to run a program.
// For a folder without a repository, they are the hooks that a new one could get.
func (r repository) controls(root string) (paths []string) {
	if r.common == "" {
		return under(filepath.Join(root, ".git", "hooks"), `pre-commit prepare-commit-msg commit-msg post-commit pre-merge-commit pre-rebase
			post-checkout post-merge post-rewrite pre-push pre-auto-gc post-index-change reference-transaction`)
	}
	if r.pointer != "" {
		paths = append(paths, filepath.Join(r.top, ".git"))
	} else if root != r.top {
		paths = append(paths, under(root, ".git/hooks")...)
	}
	for _, folder := range gitFolders(r.common) {
		paths = append(paths, under(folder, "hooks config config.worktree commondir")...)
	}
	for _, path := range settingsNamed(r.common, "hookspath") {
		paths = append(paths, from(r.top, path))
	}
	for _, included := range settingsNamed(r.common, "path") {
		paths = append(paths, from(r.common, included))
	}
	return paths
}

// settingsNamed returns the values of a key in any section of a git folder's config.
func settingsNamed(folder, name string) (values []string) {
	config, _ := textfile.Read(filepath.Join(folder, "config"))
	for line := range strings.Lines(string(config)) {
		if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			values = append(values, strings.Trim(value, " \t\r\n\""))
		}
	}
	return values
}

// worktreesEndingIn returns the linked worktrees that git may know by that name.
func (r repository) worktreesEndingIn(name string) (tops []string) {
	for _, folder := range gitFolders(filepath.Join(r.common, "worktrees")) {
		pointer, _ := textfile.Read(filepath.Join(folder, "gitdir"))
		if top := filepath.Dir(from(folder, strings.TrimSpace(string(pointer)))); strings.HasSuffix(top, "/"+name) {
			tops = append(tops, top)
		}
	}
	return tops
}

// gitFolders returns folder, if git keeps a HEAD there, and those of its worktrees and submodules.
func gitFolders(folder string) (all []string) {
	parents := []string{folder} // a submodule's name may have slashes
	if exists(filepath.Join(folder, "HEAD")) {
		all, parents = []string{folder}, under(folder, "worktrees modules")
	}
	for _, parent := range parents {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if entry.IsDir() {
				all = append(all, gitFolders(filepath.Join(parent, entry.Name()))...)
			}
		}
	}
	return all
}
