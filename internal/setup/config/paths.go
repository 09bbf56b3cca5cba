package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/sys/realpath"
)

const (
	geminiName   = ".gemini"
	polluxName   = ".pollux"
	agentsName   = ".agents"
	claudeName   = ".claude"
	settingsName = "settings.json"
)

// Homes are the user's folders. No file can move them.
type Homes struct {
	User   string // the home folder, or GEMINI_CLI_HOME in its place
	Gemini string // read and never written
	Pollux string
}

// FindHomes locates the homes from the process's environment, with no I/O.
// Its error is an [*Error].
func FindHomes(getenv func(string) string) (Homes, error) {
	variable := "HOME"
	if runtime.GOOS == "windows" {
		variable = "USERPROFILE"
	}
	// With POLLUX_HOME alone, as in a container, that is home enough.
	user := cmp.Or(getenv("GEMINI_CLI_HOME"), getenv(variable), getenv("POLLUX_HOME"))
	if user == "" {
		return Homes{}, &Error{File: variable, Err: errors.New("not set, so there is nowhere to keep sessions; set it or POLLUX_HOME")}
	}
	// An editor's settings pass variables on with no shell to expand a tilde.
	pollux := cmp.Or(expandHome(getenv("POLLUX_HOME"), getenv(variable)), filepath.Join(user, polluxName))
	user, userErr := filepath.Abs(user)
	pollux, polluxErr := filepath.Abs(pollux)
	if err := cmp.Or(userErr, polluxErr); err != nil {
		return Homes{}, &Error{File: variable, Err: err}
	}
	return Homes{User: user, Gemini: filepath.Join(user, geminiName), Pollux: pollux}, nil
}

// Dirs returns the folders of the user's set-up, the weaker first.
func (h Homes) Dirs() []string { return unique([]string{h.Gemini, h.Pollux}) }

// SettingsFile returns the file in which Pollux saves the user's settings.
func (h Homes) SettingsFile() string { return filepath.Join(h.Pollux, settingsName) }

// WorkspaceSkills returns the folder of the skills that the user has installed for one project.
func (h Homes) WorkspaceSkills(dir string) string { return h.forProject("workspace-skills", dir) }

func (h Homes) forProject(kind, dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(h.Pollux, kind, fmt.Sprintf("%.40s-%x", strings.Trim(filepath.Base(dir), `/\`), sum[:6]))
}

// ProjectSettingsFile returns the file in which Pollux saves a project's settings.
func ProjectSettingsFile(dir string) string { return filepath.Join(dir, polluxName, settingsName) }

// CheckProjectFile refuses to save in a file to which an untrusted folder has
// laid a link, since that may be the user's own settings.
func (c *Config) CheckProjectFile(path string) error {
	if target := realpath.Planned(path); !c.Trust.Trusted && !realpath.Within(target, realpath.Planned(c.Dir)) {
		return fmt.Errorf("%s leads out of this folder, to %s; remove the link or, if it is yours, run pollux trust", path, target)
	}
	return nil
}

func (l *loader) systemSettingsPath() string {
	if path := l.env.process("GEMINI_CLI_SYSTEM_SETTINGS_PATH"); path != "" {
		return path
	}
	return filepath.Join(systemDir(), settingsName)
}

func (l *loader) systemDefaultsPath() string {
	return cmp.Or(l.env.process("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(l.systemSettingsPath()), "system-defaults.json"))
}

func systemDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli"
	case "windows":
		return `C:\ProgramData\gemini-cli`
	}
	return "/etc/gemini-cli"
}

// projectDirs returns the folders of the project's set-up that exist, the weaker
// first. Those that are the user's own, as in the home folder, are left out.
func (l *loader) projectDirs() []string { return l.projectFolders(geminiName, polluxName) }

func (l *loader) projectFolders(names ...string) []string {
	var dirs []string
	for _, name := range names {
		dir := filepath.Join(l.Dir, name)
		if info, err := os.Stat(dir); err == nil && !isFile(info, filepath.Join(l.Homes.User, name)) && !isFile(info, l.Homes.Pollux) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isFile reports whether path names the file or folder that info describes.
func isFile(info os.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

// upwards yields dir and then each of its parents.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// findRoot returns the top of the repository that start is in, or "".
func (l *loader) findRoot(start string) string {
	for dir := range upwards(start) {
		for _, marker := range l.extra.boundaryMarkers {
			if filepath.IsLocal(marker) && exists(filepath.Join(dir, marker)) {
				return dir
			}
		}
	}
	return ""
}

// outermost returns the repository that holds root as a submodule, at any depth, or else root.
func (l *loader) outermost(root string) string {
	outer := l.findRoot(filepath.Dir(root))
	if outer == "" || outer == root {
		return root
	}
	modules, _ := textfile.Read(filepath.Join(outer, ".gitmodules"))
	for line := range strings.Lines(string(modules)) {
		key, path, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) == "path" && filepath.Join(outer, strings.Trim(strings.TrimSpace(path), `"`)) == root {
			return l.outermost(outer)
		}
	}
	return root
}

func expandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return home + rest
	}
	return path
}

// resolve makes a path from a setting absolute.
func (l *loader) resolve(base, path string) string {
	if path = expandHome(strings.TrimSpace(path), l.Homes.User); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// isRelative reports whether the meaning of a path from a setting depends on the project.
func (l *loader) isRelative(path string) bool {
	return !filepath.IsAbs(expandHome(strings.TrimSpace(path), l.Homes.User))
}

func (l *loader) resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		resolved = append(resolved, l.resolve(l.Dir, path))
	}
	return resolved
}

func (l *loader) listSources() {
	var project []string
	if l.Trust.Trusted {
		project = l.projectDirs()
	}
	sources := func(kind string, user, project []string) []Source {
		list := l.extensionSources(kind)
		for i, dir := range slices.Concat(user, project) {
			list = append(list, Source{Path: filepath.Join(dir, kind), Project: i >= len(user), Claude: filepath.Base(dir) == claudeName})
		}
		return list
	}
	l.CommandDirs = sources("commands", l.Homes.Dirs(), project)
	if l.Agents.Enabled {
		l.AgentDirs = sources("agents", l.Homes.Dirs(), project)
	}
	l.listPolicies(sources("policies", l.Homes.Dirs(), project))
	if !l.extra.skills || !l.extra.adminSkills {
		return
	}
	if l.Trust.Trusted {
		project = l.projectFolders(claudeName, geminiName, agentsName, polluxName)
	}
	l.SkillDirs = sources("skills", unique([]string{l.Homes.Gemini, filepath.Join(l.Homes.User, agentsName), l.Homes.Pollux}), project)
	l.SkillDirs = slices.Insert(l.SkillDirs, len(l.SkillDirs)-len(project), Source{Path: l.Homes.WorkspaceSkills(l.realDir)})
}

func (c *Config) extensionSources(kind string) []Source {
	var list []Source
	for _, e := range c.Extensions {
		list = append(list, Source{Path: filepath.Join(e.Dir, kind), Extension: e.Name, Expand: e.variables.expand})
	}
	return list
}

func (l *loader) listPolicies(usual []Source) {
	p := &l.Policies
	for _, source := range usual {
		switch {
		case source.Extension != "":
			p.Extension = append(p.Extension, source.Path)
		case source.Project:
			p.Project = append(p.Project, source.Path)
		default:
			p.User = append(p.User, source.Path)
		}
	}
	p.User = append(p.User, l.namedPolicies(l.extra.policyPaths, l.opts.Policies)...)
	p.Admin = l.namedPolicies(l.extra.adminPolicyPaths, l.opts.AdminPolicies)
	p.System = []string{filepath.Join(systemDir(), "policies")}
}

// namedPolicies resolves the paths of a setting and its flag. They must exist,
// except that a setting's relative path may be meant for other projects.
func (l *loader) namedPolicies(setting, flag []string) []string {
	setting = l.withoutUntrusted(setting)
	paths := l.resolveAll(slices.Concat(setting, flag))
	for i, path := range paths {
		switch {
		case exists(path):
		case i < len(setting) && l.isRelative(setting[i]):
			l.tell("The settings name the policy %s, which this project does not have.", setting[i])
		default:
			l.fail(&Error{File: path, Err: errors.New("this policy is named in the settings or flags and cannot be found; correct the path or remove it")})
		}
	}
	return paths
}
