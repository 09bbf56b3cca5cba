package install

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pollux/internal/fs/textfile"
	"pollux/internal/sys/proc"
)

// fetchGit reads one commit as an archive, so that its files pass the same
// checks as any other's, and nothing is checked out.
func (in *Installer) fetchGit(ctx context.Context, source Source, stage *stage) (string, error) {
	repository, files := stage.path("repository"), stage.path("fetched")
	git := func(ctx context.Context, out io.Writer, args ...string) error {
		return in.runGit(ctx, out, append([]string{"--git-dir", repository}, args...))
	}
	if err := git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	// With these the archive holds the files that a checkout would.
	if err := textfile.Replace(filepath.Join(repository, "info", "attributes"), []byte("* -export-ignore -export-subst -filter\n"), textfile.Private); err != nil {
		return "", err
	}
	err := in.whileSmall(ctx, repository, func(ctx context.Context) error {
		return git(ctx, nil, "-c", "fetch.unpackLimit=1", "-c", "maintenance.auto=false",
			"fetch", "--quiet", "--depth=1", "--no-tags", "--", source.Location, cmp.Or(source.Ref, "HEAD"))
	})
	if err != nil {
		return "", cmp.Or(ctx.Err(), errors.New(strings.ReplaceAll(err.Error(), source.Location, source.String())))
	}
	archive, sink := io.Pipe()
	var archiving sync.WaitGroup
	defer archiving.Wait()
	defer archive.Close()
	archiving.Go(func() { sink.CloseWithError(git(ctx, sink, "archive", "--format=tar", "FETCH_HEAD")) })
	return files, writeTree(files, in.limits, func(t *tree) error { return t.addTar(ctx, archive) })
}

func (in *Installer) runGit(ctx context.Context, out io.Writer, args []string) error {
	// In a git hook these name another repository.
	env := slices.DeleteFunc(slices.Concat(in.Env, []string{"GIT_TERMINAL_PROMPT=0"}), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}, name)
	})
	if in.GitHubToken != "" { // it stays off the command line, which other users can see
		args = append([]string{"--config-env=http.https://github.com/.extraHeader=POLLUX_GITHUB_HEADER"}, args...)
		env = append(env, "POLLUX_GITHUB_HEADER=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+in.GitHubToken)))
	}
	var complaint strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, out, &complaint
	err := proc.Run(ctx, cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed; install it, or give an archive or a folder")
	} else if err != nil && ctx.Err() == nil {
		return fmt.Errorf("git: %s", cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return err
}

// whileSmall runs work, and stops it when dir grows past the limit. Git has no
// limit of its own on what it fetches.
func (in *Installer) whileSmall(ctx context.Context, dir string, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error)
	go func() { done <- work(ctx) }()
	for tick := time.Tick(100 * time.Millisecond); sizeOf(dir) <= in.limits.bytes; {
		select {
		case err := <-done:
			return err
		case <-tick:
		}
	}
	cancel()
	<-done
	return in.limits.errTooLarge()
}

// sizeOf passes over the files that vanish meanwhile.
func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
