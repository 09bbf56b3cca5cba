package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pollux/internal/guard/secret"
	"pollux/internal/sys/parallel"
	"pollux/internal/sys/realpath"
)

// findDeeperDotenvs returns the ignored .env files in the workspace's subfolders,
// as a monorepo has them, and in the repositories nested there. Of the ignored
// folders it enters only those that are repositories.
func (s *Sandbox) findDeeperDotenvs() (paths []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	roots := resolveAll(s.options.Workspace)
	seen := map[string]bool{}
	for dirs := slices.Clone(roots); len(dirs) > 0; {
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return seen[dir] || !realpath.Within(dir, roots...) })
		dotenvs, nested := make([][]string, len(dirs)), make([][]string, len(dirs))
		for _, dir := range dirs {
			seen[dir] = true
		}
		parallel.Each(ctx, len(dirs), len(dirs), func(_ *struct{}, i int) { dotenvs[i], nested[i] = s.survey(ctx, dirs[i]) })
		paths, dirs = append(paths, slices.Concat(dotenvs...)...), resolveAll(slices.Concat(nested...))
	}
	return paths
}

// survey returns the ignored .env files below dir, and the repositories that git does not look into from there.
func (s *Sandbox) survey(ctx context.Context, dir string) (dotenvs, nested []string) {
	if findRepository(dir).common == "" {
		return nil, checkoutsNear(dir)
	}
	list := func(options ...string) []string {
		out, _ := s.env.git(ctx, append([]string{"-C", dir, "ls-files", "-z", "--others", "--exclude-standard"}, options...)...).Output()
		return strings.Split(string(out), "\x00")
	}
	var ignored []string
	var listing sync.WaitGroup
	listing.Go(func() { ignored = list("--ignored", "--directory") })
	others := list("--stage")
	listing.Wait()
	for _, name := range ignored {
		if base := filepath.Base(name); !strings.HasSuffix(name, "/") && strings.HasPrefix(base, ".env") && secret.IsFile(base) {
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
