package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/fs/checkpoint"
	"pollux/internal/session"
)

// enterWorktree makes a git worktree the folder of this run, and creates it if
// need be. Its place and its branch are named as Gemini CLI names them.
func (a *program) enterWorktree(ctx context.Context, name string) error {
	if a.flags.acp {
		return badInput("--worktree cannot be used with --acp, where the editor chooses the folder")
	}
	dir, err := a.dir()
	if err != nil {
		return err
	}
	if name = strings.TrimSpace(name); name == "" {
		name = time.Now().Format("2006-01-02-150405-") + strings.ToLower(rand.Text()[:4])
	}
	branch := "worktree-" + name
	list, err := git(ctx, dir, "worktree", "list", "--porcelain")
	if err != nil {
		return badInput("--worktree needs a git repository: %v", err)
	}
	if _, err := git(ctx, dir, "check-ref-format", "--branch", branch); err != nil || !filepath.IsLocal(name) {
		return badInput("%q cannot name a worktree; use letters, digits and hyphens", name)
	}
	mainCheckout, _, _ := strings.Cut(strings.TrimPrefix(list, "worktree "), "\n")
	parent := filepath.Join(mainCheckout, checkpoint.WorktreesDir)
	path := filepath.Join(parent, name)
	if _, err := os.Lstat(filepath.Join(path, ".git")); errors.Is(err, fs.ErrNotExist) {
		if err := addWorktree(ctx, dir, path, branch); err != nil {
			return fmt.Errorf("cannot create the worktree: %w", err)
		}
		hideFromGit(parent)
	}
	path = agent.Project(path)
	a.dir = func() (string, error) { return path, nil }
	a.warn("working in the worktree " + path + ", which stays until you run `git worktree remove` on it")
	return nil
}

func addWorktree(ctx context.Context, dir, path, branch string) error {
	if _, err := git(ctx, dir, "rev-parse", "--verify", "HEAD"); err != nil {
		return errors.New("the repository has no commit yet")
	}
	args := []string{"worktree", "add", "-b", branch, path}
	if _, err := git(ctx, dir, "rev-parse", "--verify", "refs/heads/"+branch); err == nil {
		args = []string{"worktree", "add", path, branch} // its worktree was removed, and its work goes on
	}
	_, err := git(ctx, dir, args...)
	return err
}

// hideFromGit keeps the worktrees out of the checkout's status and searches, unless the user has rules there.
func hideFromGit(dir string) {
	if file, err := os.OpenFile(filepath.Join(dir, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_, _ = file.WriteString("*\n")
		file.Close()
	}
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return string(out), err
}

// resolveResume is resolveFlag, for which the latest session may be in one of this folder's worktrees.
func (a *program) resolveResume(ctx context.Context, name string) (session.Ref, error) {
	dir, err := a.dir()
	if err != nil || name != latest {
		return a.resolveFlag(ctx, name)
	}
	folders := []string{dir}
	worktrees, _ := os.ReadDir(filepath.Join(dir, checkpoint.WorktreesDir)) // most folders have none
	for _, worktree := range worktrees {
		if worktree.IsDir() {
			folders = append(folders, filepath.Join(dir, checkpoint.WorktreesDir, worktree.Name()))
		}
	}
	if len(folders) == 1 {
		return a.resolveFlag(ctx, name)
	}
	var candidates []session.Summary
	for _, folder := range folders {
		sessions, err := a.list(ctx, session.Query{Project: folder, Limit: 1})
		if err != nil {
			return session.Ref{}, err
		}
		candidates = append(candidates, sessions...)
	}
	if len(candidates) == 0 {
		return session.Ref{}, errNoLatest
	}
	return refOf(session.Query{}.Page(candidates)[0]), nil
}
