package files

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/sys/realpath"
)

// isDependency reports whether a path without links is among the sources of a
// toolchain or an installed package, which can be read without a question.
func (f *Files) isDependency(path string) bool {
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if name == "node_modules" || name == "site-packages" || name == "dist-packages" {
			return true
		}
	}
	return realpath.Within(path, f.sourceFolders()...)
}

// findSourceFolders goes by each toolchain's variables and defaults, and runs no program.
func findSourceFolders() (folders []string) {
	home, _ := os.UserHomeDir()
	under := func(variable, byDefault string, patterns ...string) (found []string) {
		for _, dir := range filepath.SplitList(cmp.Or(os.Getenv(variable), byDefault)) {
			for _, pattern := range patterns {
				matches, _ := filepath.Glob(filepath.Join(dir, pattern)) // a malformed variable names nothing
				found = append(found, matches...)
			}
		}
		return found
	}
	candidates := slices.Concat(
		under("GOROOT", installationOf("go"), "src"),
		under("GOMODCACHE", "", "."),
		under("GOPATH", filepath.Join(home, "go"), "pkg/mod"),
		under("CARGO_HOME", filepath.Join(home, ".cargo"), "registry/src", "git/checkouts"),
		under("RUSTUP_HOME", filepath.Join(home, ".rustup"), "toolchains"),
		under("PYTHONHOME", cmp.Or(installationOf("python3"), installationOf("python")), "lib/python3*"),
		under("GRADLE_USER_HOME", filepath.Join(home, ".gradle"), "caches/modules-2"),
		under("NUGET_PACKAGES", filepath.Join(home, ".nuget", "packages"), "."),
		under("PUB_CACHE", filepath.Join(home, ".pub-cache"), "hosted"),
		under("GEM_HOME", "", "gems"),
		under("", installationOf("ruby"), "lib/ruby"),
		under("", home, ".m2/repository", ".gem/ruby", ".local/share/gem/ruby", ".local/share/uv/python", ".pyenv/versions"),
		under("", "/", "usr/include", "usr/local/include", "usr/lib/python3*", "usr/lib/gcc", "var/lib/gems",
			"opt/homebrew/Cellar", "Library/Developer/CommandLineTools/SDKs"),
	)
	resolvedHome, _ := filepath.EvalSymlinks(home)
	for _, candidate := range candidates {
		// A variable that is set to the home folder must not open all of it.
		if folder, err := filepath.EvalSymlinks(candidate); err == nil && filepath.IsAbs(folder) && !realpath.Within(resolvedHome, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// installationOf returns the folder above the one that a program really is in, or "".
func installationOf(program string) string {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}
