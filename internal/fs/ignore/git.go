package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pollux/internal/fs/textfile"
)

// gitDirOf returns git's own folder for the repository at dir, whose .git is a
// file if it is a submodule or a linked worktree.
func gitDirOf(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	return cmp.Or(pathIn(gitDir, "gitdir:"), gitDir)
}

// repositoryExcludes returns the path of info/exclude, which worktrees share.
func repositoryExcludes(gitDir string) string {
	gitDir = cmp.Or(pathIn(filepath.Join(gitDir, "commondir"), ""), gitDir)
	return filepath.Join(gitDir, "info", "exclude")
}

// pathIn returns the path that a file holds after prefix, or "".
func pathIn(file, prefix string) string {
	text, err := textfile.Read(file)
	name, ok := strings.CutPrefix(string(text), prefix)
	if err != nil || !ok {
		return ""
	}
	if name = strings.TrimSpace(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}

// globalExcludes returns the path of the user's rules for all repositories.
func globalExcludes() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(dir, "config"), filepath.Join(home, ".gitconfig")}
	if only := os.Getenv("GIT_CONFIG_GLOBAL"); only != "" {
		configs = []string{only}
	}
	file := filepath.Join(dir, "ignore")
	for _, config := range configs {
		text, _ := textfile.Read(config) // most people have one of the two at most
		file = cmp.Or(excludesSetting(string(text)), file)
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return file
}

// excludesSetting returns core.excludesFile from the text of a git
// configuration file, without following its includes.
func excludesSetting(config string) (value string) {
	section := ""
	for line := range strings.Lines(config) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, rest, _ := strings.Cut(line, "=")
		if !strings.EqualFold(section, "core") || !strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(rest), `"`); ok {
			value, _, _ = strings.Cut(quoted, `"`)
		} else {
			value = strings.TrimSpace(rest[:strings.IndexAny(rest+"#", "#;")])
		}
	}
	return strings.ReplaceAll(value, `\\`, `\`)
}
