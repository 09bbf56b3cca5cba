package app

import (
	"context"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pollux/internal/fs/textfile"
	"pollux/internal/session"
	"pollux/internal/sys/inertgit"
)

const (
	// largeIndex is the index of about 5,000 files, above which a status would delay the first request.
	largeIndex     = 512 << 10
	statusPatience = time.Second
	changesBytes   = 400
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

func (r repository) large() bool {
	index, err := os.Stat(filepath.Join(r.gitDir, "index"))
	return r.gitDir != "" && err == nil && index.Size() > largeIndex
}

// changes returns what git status shows, where that is quick to find.
func (r repository) changes(ctx context.Context, env []string, hidden func(name string) bool) string {
	const unknown = "\nThe changed files are not listed here; git status shows them."
	if r.gitDir == "" {
		return ""
	} else if r.large() {
		return unknown
	}
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	if r.hasOwnFilters(ctx, env) {
		return unknown
	}
	out, err := r.git(ctx, env, "--no-optional-locks", "-c", "color.status=false", "-c", "core.quotePath=false",
		"status", "--short", "--no-branch", "--no-renames", "--ignore-submodules=dirty").Output()
	if err != nil {
		return unknown
	} else if len(out) == 0 {
		return "\nNo file has changed since the last commit."
	}
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	return "\nChanged since the last commit:\n" + firstLines(lines, changesBytes, func(line string) bool {
		name := line[min(len("XY "), len(line)):]
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		return hidden(name)
	})
}

// hasOwnFilters reports whether a status could run a program that the repository's own
// config names. Trust does not vouch for that: a confined command may have made the repository.
func (r repository) hasOwnFilters(ctx context.Context, env []string) bool {
	query := r.git(ctx, env, "config", "--show-scope", "--name-only", "--get-regexp", `^filter\.`)
	out, err := query.Output()
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "local") || strings.HasPrefix(line, "worktree") {
			return true
		}
	}
	const noneSet = 1
	return err != nil && query.ProcessState.ExitCode() != noneSet
}

func (r repository) git(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := inertgit.Command(ctx, env, args...)
	cmd.Dir = r.dir
	return cmd
}
