package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pollux/internal/guard/secret"
	"pollux/internal/sys/parallel"
	"pollux/internal/sys/realpath"
)

// surveyPatience is how long git may take to list one repository.
var surveyPatience = 30 * time.Second

// findDeeperDotenvs notes the ignored .env files in the workspace's subfolders,
// as a monorepo has them, and in the repositories nested there. Of the ignored
// folders it enters only those that are repositories. It needs s.mu.
func (s *Sandbox) findDeeperDotenvs(ctx context.Context) error {
	if s.dotenvs != nil {
		return nil
	}
	paths := []string{}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	roots := resolveAll(s.options.Workspace)
	seen := map[string]bool{}
	for dirs := slices.Clone(roots); len(dirs) > 0; {
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return seen[dir] || !realpath.Within(dir, roots...) })
		dotenvs, nested := make([][]string, len(dirs)), make([][]string, len(dirs))
		for _, dir := range dirs {
			seen[dir] = true
		}
		parallel.Each(ctx, len(dirs), len(dirs), func(_ *struct{}, i int) {
			defer time.AfterFunc(surveyPatience, func() {
				giveUp(fmt.Errorf("git did not list the files of %s in %v, so its .env files cannot be hidden; try again, or use another mode than auto", dirs[i], surveyPatience))
			}).Stop()
			dotenvs[i], nested[i] = s.survey(ctx, dirs[i])
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		paths, dirs = append(paths, slices.Concat(dotenvs...)...), resolveAll(slices.Concat(nested...))
	}
	s.dotenvs = paths
	return nil
}

// Prepare does what could make the first [Sandbox.Start] slow, but can be cancelled.
func (s *Sandbox) Prepare(ctx context.Context, level Level) error {
	if level < Guarded {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.findDeeperDotenvs(ctx)
}

// hiddenIn returns the .env files in folders that no guarded command can remove.
func (s *Sandbox) hiddenIn(ctx context.Context, folders []string) (paths []string) {
	_ = s.Prepare(ctx, Guarded) // the command's start reports it
	s.mu.Lock()
	defer s.mu.Unlock()
	folders = resolveAll(folders)
	for _, path := range s.dotenvs {
		if realpath.Within(path, folders...) && exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// survey returns the ignored .env files below dir, and the repositories that git does not look into from there.
func (s *Sandbox) survey(ctx context.Context, dir string) (dotenvs, nested []string) {
	if findRepository(dir).common == "" {
		return nil, checkoutsNear(dir)
	}
	var failed atomic.Bool
	list := func(options ...string) []string {
		out, err := s.env.git(ctx, append([]string{"-C", dir, "ls-files", "-z", "--others", "--exclude-standard"}, options...)...).Output()
		if err != nil {
			failed.Store(true)
		}
		return strings.Split(string(out), "\x00")
	}
	var ignored []string
	var listing sync.WaitGroup
	listing.Go(func() { ignored = list("--ignored", "--directory") })
	others := list("--stage")
	if listing.Wait(); failed.Load() {
		return allDotenvs(ctx, dir), nil
	}
	for _, name := range ignored {
		if !strings.HasSuffix(name, "/") && isDotenv(filepath.Base(name)) {
			dotenvs = append(dotenvs, filepath.Join(dir, name))
		}
	}
	for _, entry := range slices.Concat(ignored, others) {
		name, isSubmodule := submoduleIn(entry)
		if (isSubmodule || strings.HasSuffix(name, "/")) && exists(filepath.Join(dir, name, ".git")) {
			nested = append(nested, filepath.Join(dir, name))
		}
	}
	return dotenvs, nested
}

func isDotenv(name string) bool { return strings.HasPrefix(name, ".env") && secret.IsFile(name) }

// allDotenvs is for a repository of which git cannot say what it ignores.
func allDotenvs(ctx context.Context, dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && isDotenv(entry.Name()):
			paths = append(paths, path)
		}
		return ctx.Err()
	})
	return paths
}

// submoduleIn returns the path in an entry of ls-files --stage if that is a submodule's, and else the entry.
func submoduleIn(entry string) (name string, ok bool) {
	if stage, name, ok := strings.Cut(entry, "\t"); ok && strings.HasPrefix(stage, "160000 ") {
		return name, true
	}
	return entry, false
}

// checkoutsNear returns the repositories in a folder of projects, or of their owners.
func checkoutsNear(dir string) (tops []string) {
	for _, pattern := range []string{"*/.git", "*/*/.git"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			tops = append(tops, filepath.Join(dir, filepath.Dir(name)))
		}
	}
	return tops
}
