package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
)

type environment []string

// path returns the absolute path in a variable, or else the fallback.
func (e environment) path(name, fallback string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok && filepath.IsAbs(value) {
			return value
		}
	}
	return fallback
}

func devices() []string {
	gpus, _ := filepath.Glob("/dev/nvidia*")
	return append(gpus, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm", "/dev/dri")
}

// caches returns where build tools keep their downloads and results, but not
// the folders beside them that hold programs on PATH. Landlock can grant only
// what exists, so it makes the caches of the tools that are installed.
func caches(env environment) []string {
	home := env.path("HOME", "")
	if home == "" {
		return nil
	}
	cache := env.path("XDG_CACHE_HOME", home+"/.cache")
	_ = os.MkdirAll(cache, 0o700) // a tool that needs it will say so
	goPath := filepath.SplitList(env.path("GOPATH", home+"/go"))[0]
	cargo := env.path("CARGO_HOME", home+"/.cargo")
	gradle := env.path("GRADLE_USER_HOME", home+"/.gradle")
	all := []string{
		cache, cargo + "/.package-cache", cargo + "/.package-cache-mutate", cargo + "/.global-cache",
		home + "/.ccache", home + "/.ivy2", home + "/.yarn/berry", home + "/.nuget/packages",
		env.path("PIP_CACHE_DIR", ""), env.path("UV_CACHE_DIR", ""), env.path("CARGO_TARGET_DIR", ""),
	}
	for program, folders := range map[string][]string{
		"go":     {env.path("GOCACHE", cache), env.path("GOMODCACHE", goPath+"/pkg/mod"), goPath + "/pkg/sumdb"},
		"npm":    {env.path("npm_config_cache", env.path("NPM_CONFIG_CACHE", home+"/.npm"))},
		"pnpm":   {env.path("PNPM_HOME", env.path("XDG_DATA_HOME", home+"/.local/share")+"/pnpm") + "/store"},
		"bun":    {home + "/.bun/install/cache"},
		"cargo":  {cargo + "/registry", cargo + "/git"},
		"mvn":    {home + "/.m2/repository", home + "/.m2/wrapper"},
		"gradle": {gradle},
	} {
		if _, err := exec.LookPath(program); err == nil {
			for _, folder := range folders {
				_ = os.MkdirAll(folder, 0o755) // as above
			}
		}
		all = append(all, folders...)
	}
	return all
}

// gitFolder returns where the repository around dir keeps its commits, or "".
// That is outside dir for a subfolder, a linked worktree or a submodule.
func gitFolder(dir string) string {
	folder := filepath.Join(dir, ".git")
	if _, err := os.Stat(folder); err != nil {
		if parent := filepath.Dir(dir); parent != dir {
			return gitFolder(parent)
		}
		return ""
	}
	if pointer, err := textfile.Read(folder); err == nil {
		folder = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		if parent := filepath.Dir(folder); filepath.Base(parent) == "worktrees" {
			folder = filepath.Dir(parent)
		}
	}
	// The workspace wrote the pointer, so it may lead only to a repository.
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			return ""
		}
	}
	return folder
}
