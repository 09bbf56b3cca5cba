package app

import (
	"context"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pollux/internal/fs/textfile"
	"pollux/internal/session"
)

const (
	// largeIndex is the index of about 5,000 files, above which a status would delay the first request.
	largeIndex     = 512 << 10
	statusPatience = time.Second
)

// repository is the git repository that a folder is in. The zero value is none.
type repository struct{ dir, gitDir string }

func findRepository(dir string) repository {
	for top := dir; ; top = filepath.Dir(top) {
		gitDir := filepath.Join(top, ".git")
		if info, err := os.Stat(gitDir); err == nil && info.IsDir() {
			return repository{dir, gitDir}
		} else if err == nil && info.Mode().IsRegular() { // a worktree or a submodule
			link, _ := textfile.Read(gitDir)
			if gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")); !filepath.IsAbs(gitDir) {
				gitDir = filepath.Join(top, gitDir)
			}
			return repository{dir, gitDir}
		} else if top == filepath.Dir(top) {
			return repository{}
		}
	}
}

// Branch returns the git branch of a folder, or "" outside a repository. It starts no process.
func Branch(dir string) string { return findRepository(dir).branch() }

func (r repository) branch() string {
	if r.gitDir == "" {
		return ""
	}
	head, _ := textfile.Read(filepath.Join(r.gitDir, "HEAD"))
	text := strings.TrimSpace(string(head))
	if name, ok := strings.CutPrefix(text, "ref: refs/heads/"); ok && name != ".invalid" { // which stands in with reftable
		return session.CleanTitle(name)
	} else if _, err := hex.DecodeString(text); err == nil && len(text) >= 40 {
		return "detached at " + text[:8]
	}
	return ""
}

// changes returns what git status shows, where that is quick to find.
func (r repository) changes(ctx context.Context, env []string) string {
	const unknown = "\nThe changed files are not listed here; git status shows them."
	if r.gitDir == "" {
		return ""
	} else if index, err := os.Stat(filepath.Join(r.gitDir, "index")); err == nil && index.Size() > largeIndex {
		return unknown
	}
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	status := exec.CommandContext(ctx, "git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.status=false",
		"status", "--short", "--no-branch", "--ignore-submodules=dirty")
	status.Dir, status.Env, status.WaitDelay = r.dir, env, statusPatience
	out, err := status.Output()
	if err != nil {
		return unknown
	} else if len(out) == 0 {
		return "\nNo file has changed since the last commit."
	}
	return "\nChanged since the last commit:\n" + firstLines(string(out), 20)
}
