package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// under returns the named paths in a folder, or none if that is "".
func under(folder, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		if folder != "" {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// folder returns the absolute path in a variable, or else one in the home folder, or "".
func (e environment) folder(name, inHome string) string {
	if home := e.path("HOME", ""); home != "" {
		return e.path(name, filepath.Join(home, inHome))
	}
	return e.path(name, "")
}

func devices() []string {
	paths, _ := filepath.Glob("/dev/nvidia*")
	if os.Geteuid() != 0 {
		// Browsers write there to set up a sandbox of their own. Root could configure the kernel.
		paths = append(paths, "/proc")
	}
	return append(paths, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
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
		home + "/.pub-cache/hosted", home + "/.hex/packages", home + "/.composer/cache", home + "/.node-gyp",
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

// unguardedPlaces returns what only a command that is not guarded may write,
// since it decides what runs later: uv's programs, and a workflow's next steps.
func unguardedPlaces(env environment) []string {
	paths := under(env.folder("XDG_DATA_HOME", ".local/share"), "uv")
	if _, err := exec.LookPath("uv"); err == nil && paths != nil {
		_ = os.MkdirAll(paths[0], 0o755) // uv will say so
	}
	for name := range strings.FieldsSeq("UV_TOOL_DIR UV_PYTHON_INSTALL_DIR GITHUB_ENV GITHUB_PATH GITHUB_STATE RUNNER_TEMP") {
		paths = append(paths, env.path(name, ""))
	}
	return paths
}

// adapt returns an environment in which programs do not reach for what the level denies them.
func adapt(env environment, level Level) environment {
	env = slices.Clone(env)
	if level >= Guarded {
		env = slices.DeleteFunc(env, func(entry string) bool {
			name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
			isSocket := slices.Contains([]string{"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "TMUX"}, name)
			// A proxy would be asked even for the loopback.
			isProxy := slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, name)
			return isSocket || isProxy && level == Isolated
		})
	}
	if cache := env.folder("XDG_CACHE_HOME", ".cache"); cache != "" {
		// Chromium will not start without writing here, and must not touch the user's profile.
		env = append(env, "CHROME_CONFIG_HOME="+cache+"/pollux-sandbox")
		if level >= Guarded {
			env = append(env, "UV_TOOL_DIR="+cache+"/pollux-sandbox/uv-tools")
		}
	}
	return env
}
