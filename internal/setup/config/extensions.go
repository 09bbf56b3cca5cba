package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
)

// Extension is a bundle installed under a home's extensions folder. Its servers,
// hooks, excluded tools and folders are part of the [Config].
type Extension struct {
	Name, Version string
	Dir           string
	ContextFiles  []string // they need not exist

	variables variables
}

// manifest is an extension that is installed, though perhaps not in use.
type manifest struct {
	Extension
	root node
	home string // its folder under extensions, which for a linked one is not Dir
}

func (l *loader) loadExtensions() {
	if len(l.opts.Extensions) == 1 && strings.EqualFold(l.opts.Extensions[0], "none") {
		return
	}
	var installed []manifest
	enabled := map[string]bool{}
	for _, home := range l.Homes.Dirs() {
		dir := filepath.Join(home, "extensions")
		entries, err := os.ReadDir(dir)
		if err != nil && !textfile.Absent(err) {
			l.fail(fileError(dir, err))
		}
		for _, entry := range entries {
			if entry.Name() == "extension-enablement.json" {
				l.readEnablement(filepath.Join(dir, entry.Name()), enabled)
			} else if m, ok := l.readManifest(filepath.Join(dir, entry.Name())); ok {
				installed = put(installed, m, func(m manifest) string { return m.Name })
			}
		}
	}
	for _, name := range l.opts.Extensions {
		if !slices.ContainsFunc(installed, func(m manifest) bool { return strings.EqualFold(m.Name, name) }) {
			l.tell("There is no extension named %s.", name)
		}
	}
	for _, m := range installed {
		on, listed := enabled[m.Name]
		switch chosen := len(l.opts.Extensions) > 0; {
		case !l.extra.extensions:
			l.note("Extension %s is not used: admin.extensions.enabled is false.", m.Name)
		case chosen && !containsFold(l.opts.Extensions, m.Name):
			l.note("Extension %s is not used: --extensions does not name it.", m.Name)
		case !chosen && (listed && !on || containsFold(l.extra.disabledExtensions, m.Name)):
			l.note("Extension %s is not used: it is disabled for this folder.", m.Name)
		default:
			l.useExtension(m)
		}
	}
}

// readEnablement reads what `gemini extensions disable` saves: for each name,
// folders such as "/work/*" or "!/work/old/", of which the last match decides.
func (l *loader) readEnablement(path string, enabled map[string]bool) {
	root, ok := l.open(path)
	if !ok {
		return
	}
	root.doc.variables = variables{}
	dir := strings.TrimSuffix("/"+strings.Trim(filepath.ToSlash(l.Dir), "/"), "/") + "/"
	for name, member := range root.members() {
		var rules []string
		member.decode([]field{{"overrides", &rules}}, nil)
		for _, rule := range rules {
			rule, disables := strings.CutPrefix(rule, "!")
			if rule, below := strings.CutSuffix(rule, "*"); dir == rule || below && strings.HasPrefix(dir, rule) {
				enabled[name] = !disables
			}
		}
	}
}

// skipBroken runs read and reports whether it found no fault. A fault does not
// stop the start: an extension that cannot be read adds nothing, as in Gemini CLI.
func (l *loader) skipBroken(read func()) bool {
	earlier := l.err
	l.err = nil
	read()
	fault := l.err
	if l.err = earlier; fault != nil {
		l.tell("An extension is skipped: %v", fault)
	}
	return fault == nil
}

func (l *loader) readManifest(home string) (manifest, bool) {
	m := manifest{Extension: Extension{Dir: home}, home: home}
	var kind, source string
	ok := l.skipBroken(func() {
		if install, ok := l.open(filepath.Join(home, ".gemini-extension-install.json")); ok {
			install.decode([]field{{"type", &kind}, {"source", &source}}, nil)
		}
		if kind == "link" {
			m.Dir = l.resolve(home, source)
		}
		path := filepath.Join(m.Dir, "gemini-extension.json")
		if m.root, _ = l.open(path); m.root.isSet() {
			m.root.decode([]field{{"name", &m.Name}, {"version", &m.Version}}, nil)
			if m.Name == "" || strings.Trim(m.Name, wordCharacters+"-.") != "" {
				l.fail(&Error{File: path, Err: errors.New(`it needs a "name" of letters, digits and dashes`)})
			}
		} else if kind != "" {
			l.fail(fileError(path, os.ErrNotExist))
		}
	})
	if !ok || !m.root.isSet() {
		return m, false
	}
	if reason := l.forbidsExtension(kind, source); reason != "" {
		l.tell("Extension %s is not used: %s.", m.Name, reason)
		return m, false
	}
	return m, true
}

// forbidsExtension returns why the settings rule out an extension's source, if they do.
func (l *loader) forbidsExtension(kind, source string) string {
	if allowed := l.extra.allowedExtensions; allowed.isSet() && len(allowed.elements()) > 0 {
		for _, element := range allowed.elements() {
			pattern, err := regexp.Compile(element.text())
			if err != nil {
				element.reject("is not valid: %v", err)
			} else if source != "" && pattern.MatchString(source) {
				return ""
			}
		}
		return "its source is not in security.allowedExtensions"
	}
	if l.extra.blockGitExtensions && (kind == "git" || kind == "github-release") {
		return "security.blockGitExtensions is true"
	}
	return ""
}

// useExtension folds an extension's contributions into the set-up. From here on
// a fault stops the start, since what is unreadable may be a restriction.
func (l *loader) useExtension(m manifest) {
	own := l.extensionSettings(m)
	vars := overlay(map[string]string{
		"extensionPath": m.Dir, "workspacePath": l.Dir,
		"/": string(filepath.Separator), "pathSeparator": string(filepath.Separator),
	}, own)
	m.variables, m.root.doc.own = variables{own: vars}, vars

	contextNames := []string{"GEMINI.md"}
	m.root.decode([]field{
		{"contextFileName", &contextNames},
		{"excludeTools", union(&l.Tools.Exclude)},
		{"mcpServers", func(n node) {
			for _, server := range l.readServers(nil, n) {
				server.Env = overlay(own, server.Env)
				l.addExtensionServer(server)
			}
		}},
	}, nil)
	for _, name := range contextNames {
		if filepath.IsLocal(name) {
			m.ContextFiles = append(m.ContextFiles, filepath.Join(m.Dir, name))
		} else {
			l.tell("Extension %s: context file %q is ignored: it is outside the extension.", m.Name, name)
		}
	}
	l.readExtensionHooks(m.Extension, own)
	l.Extensions = append(l.Extensions, m.Extension)
}

// extensionSettings returns the values of the variables that an extension
// declares, from its own .env and, over that, a trusted project's.
func (l *loader) extensionSettings(m manifest) map[string]string {
	var declared node
	if m.root.decode([]field{{"settings", &declared}}, nil); !declared.isSet() {
		return nil
	}
	saved := l.readEnvFile(filepath.Join(m.home, ".env"))
	if project := firstFile(filepath.Join(l.Dir, ".env")); l.Trust.Trusted && project != nil {
		saved = overlay(saved, l.readEnvFile(project[0]))
	}
	values := map[string]string{}
	for _, setting := range declared.elements() {
		name, sensitive := "", false
		setting.decode([]field{{"envVar", &name}, {"sensitive", &sensitive}}, nil)
		if value, ok := saved[name]; ok {
			values[name] = value
		} else if sensitive && l.Getenv(name) == "" {
			l.tell("Extension %s has no value for %s: Pollux does not read the keychain, so set it in the environment or in %s.", m.Name, name, filepath.Join(m.home, ".env"))
		}
	}
	return values
}

func (l *loader) readExtensionHooks(e Extension, env map[string]string) {
	root, ok := l.open(filepath.Join(e.Dir, "hooks", "hooks.json"))
	if !ok {
		return
	}
	root.doc.variables, root.doc.extension = e.variables, true
	root.decode([]field{{"hooks", func(n node) {
		for _, group := range l.readHooks(n) {
			for i, hook := range group.Hooks {
				group.Hooks[i].Env = overlay(hook.Env, env)
			}
			l.Hooks = append(l.Hooks, group)
		}
	}}}, nil)
}
