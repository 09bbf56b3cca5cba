package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
)

const (
	manifestName          = "gemini-extension.json"
	extensionSettingsName = "extension-settings.json"
)

// Extension is a bundle installed under a home's extensions folder. Its servers,
// hooks, excluded tools and folders are part of the [Config].
type Extension struct {
	Name, Version string
	Dir           string
	ContextFiles  []string // they need not exist
	Settings      []ExtensionSetting

	variables variables
}

// ExtensionSetting is a variable that an extension asks the user for.
type ExtensionSetting struct {
	Name, Description, EnvVar string
	Sensitive                 bool
}

// manifest is an extension that is installed, though perhaps not in use.
type manifest struct {
	Extension
	root node
	home string // its folder under extensions, which for a linked one is not Dir
}

// InspectExtension returns the set-up that the extension in dir makes up by
// itself, with variables left as they are written. Its error is an [*Error].
func InspectExtension(dir string) (*Config, error) {
	l := &loader{Config: &Config{env: newEnvironment(nil)}, extra: defaultLoadSettings()}
	m := manifest{Extension: Extension{Dir: dir}}
	if l.readManifest(&m); !m.root.isSet() {
		l.fail(fileError(filepath.Join(dir, manifestName), os.ErrNotExist))
	}
	if l.err == nil {
		l.useExtension(m, nil)
	}
	if l.err != nil {
		return nil, l.err
	}
	l.settleHooks()
	l.CommandDirs, l.SkillDirs, l.AgentDirs = l.extensionSources("commands"), l.extensionSources("skills"), l.extensionSources("agents")
	l.Policies.Extension = []string{filepath.Join(dir, "policies")}
	return l.Config, nil
}

func (l *loader) loadExtensions() {
	l.UnusedExtensions = map[string]string{}
	if len(l.opts.Extensions) == 1 && strings.EqualFold(l.opts.Extensions[0], "none") {
		return
	}
	installed, enabled := l.findExtensions()
	for _, name := range l.opts.Extensions {
		if !slices.ContainsFunc(installed, func(m manifest) bool { return strings.EqualFold(m.Name, name) }) {
			l.tell("There is no extension named %s.", name)
		}
	}
	for _, m := range installed {
		delete(l.UnusedExtensions, m.Name) // a namesake may be broken
		switch chosen := len(l.opts.Extensions) > 0; {
		case l.extensionLimits.off:
			l.leaveOutExtension(l.note, m.Name, l.ForbidsExtension("", ""))
		case chosen && !containsFold(l.opts.Extensions, m.Name):
			l.leaveOutExtension(l.note, m.Name, "--extensions does not name it")
		case !chosen && !enabled(m.Name):
			l.leaveOutExtension(l.note, m.Name, "it is disabled for this folder")
		default:
			if fault := l.try(func() { l.useExtension(m, l.savedSettings(m)) }); fault != nil {
				l.leaveOutExtension(l.tell, m.Name, fault.Error())
			}
		}
	}
}

func (l *loader) leaveOutExtension(say func(string, ...any), name, reason string) {
	l.UnusedExtensions[name] = reason
	say("Extension %s is not used: %s.", name, strings.TrimSuffix(reason, "."))
}

// findExtensions returns those that are installed, by name. Pollux's own replace their namesakes.
func (l *loader) findExtensions() (installed []manifest, enabled func(name string) bool) {
	saved := map[string]map[string]bool{} // by home
	for _, home := range l.Homes.Dirs() {
		dir := filepath.Join(home, "extensions")
		entries, err := os.ReadDir(dir)
		if err != nil && !textfile.Absent(err) {
			l.fail(fileError(dir, err))
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); entry.Name() == "extension-enablement.json" {
				saved[home] = l.readEnablement(path)
			} else if m, ok := l.readInstalled(path); ok {
				installed = put(installed, m, func(m manifest) string { return m.Name })
			}
		}
	}
	return installed, func(name string) bool {
		if on, listed := saved[l.Homes.Pollux][name]; listed {
			return on && !containsFold(l.extra.lockedExtensions, name)
		}
		on, listed := saved[l.Homes.Gemini][name]
		return (on || !listed) && !containsFold(l.extra.disabledExtensions, name)
	}
}

// readInstalled reads an entry of a folder of extensions. One that cannot be
// read adds nothing, as in Gemini CLI.
func (l *loader) readInstalled(home string) (manifest, bool) {
	m := manifest{Extension: Extension{Dir: home}, home: home}
	var kind, source string
	fault := l.try(func() {
		if install, ok := l.open(filepath.Join(home, ".gemini-extension-install.json")); ok {
			install.doc.variables = variables{}
			install.decode([]field{{"type", &kind}, {"source", &source}}, nil)
		}
		if kind == "link" {
			m.Dir = l.resolve(home, source)
		}
		if l.readManifest(&m); !m.root.isSet() && kind != "" {
			l.fail(fileError(filepath.Join(m.Dir, manifestName), os.ErrNotExist))
		}
	})
	switch reason := l.ForbidsExtension(kind, source); {
	case fault != nil:
		l.leaveOutExtension(l.tell, cmp.Or(m.Name, filepath.Base(home)), fault.Error())
	case !m.root.isSet():
	case reason != "" && !l.extensionLimits.off:
		l.leaveOutExtension(l.tell, m.Name, reason)
	default:
		return m, true
	}
	return m, false
}

// readManifest leaves m.root unset if there is none.
func (l *loader) readManifest(m *manifest) {
	path := filepath.Join(m.Dir, manifestName)
	if m.root, _ = l.open(path); !m.root.isSet() {
		return
	}
	m.root.decode([]field{{"name", &m.Name}, {"version", &m.Version}, {"settings", func(n node) {
		for _, element := range n.elements() {
			var s ExtensionSetting
			element.decode([]field{{"name", &s.Name}, {"description", &s.Description}, {"envVar", &s.EnvVar}, {"sensitive", &s.Sensitive}}, nil)
			m.Settings = append(m.Settings, s)
		}
	}}}, nil)
	if strings.Trim(m.Name, ".") == "" || strings.Trim(m.Name, wordCharacters+"-.") != "" {
		m.Name = ""
		l.fail(&Error{File: path, Err: errors.New(`it needs a "name" of letters, digits and dashes`)})
	}
}

// useExtension folds an extension into the set-up, with own as the values of its
// settings. If it has a fault, none of it is used: what cannot be read may be
// what keeps the rest in check.
func (l *loader) useExtension(m manifest, own map[string]string) {
	vars := overlay(map[string]string{"extensionPath": m.Dir, "/": string(filepath.Separator), "pathSeparator": string(filepath.Separator)}, own)
	if l.Dir != "" {
		vars["workspacePath"] = l.Dir
	}
	m.variables, m.root.doc.own = variables{own: vars}, vars

	contextNames := []string{"GEMINI.md"}
	var excluded []string
	var servers []MCPServer
	m.root.decode([]field{
		{"contextFileName", &contextNames},
		{"excludeTools", union(&excluded)},
		{"mcpServers", func(n node) { servers = l.readServers(nil, n) }},
	}, nil)
	hooks := l.readExtensionHooks(m.Extension, own)
	if check, dir := l.opts.CheckPolicies, filepath.Join(m.Dir, "policies"); check != nil {
		if err := check(dir); err != nil {
			l.fail(&Error{File: "its policies cannot be honoured", Err: err})
		}
	}
	if l.err != nil {
		return
	}
	for _, name := range contextNames {
		if filepath.IsLocal(name) {
			m.ContextFiles = append(m.ContextFiles, filepath.Join(m.Dir, name))
		} else {
			l.tell("Extension %s: context file %q is ignored: it is outside the extension.", m.Name, name)
		}
	}
	for _, server := range servers {
		server.Env = overlay(own, server.Env)
		l.addExtensionServer(server)
	}
	l.Tools.Exclude = unique(append(l.Tools.Exclude, excluded...))
	l.Hooks, l.Extensions = append(l.Hooks, hooks...), append(l.Extensions, m.Extension)
}

// savedSettings returns the values of the variables that an extension declares.
// A project's outrank the user's, and those that Pollux saved outrank a .env.
func (l *loader) savedSettings(m manifest) map[string]string {
	if len(m.Settings) == 0 {
		return nil
	}
	scopes := map[string]map[string]string{}
	if root, ok := l.open(filepath.Join(l.Homes.Pollux, extensionSettingsName)); ok {
		root.doc.variables = variables{}
		root.decode([]field{{m.Name, func(n node) {
			for scope, member := range n.members() {
				var values map[string]string
				member.store(&values)
				scopes[scope] = values
			}
		}}}, nil)
	}
	saved := overlay(l.readEnvFile(filepath.Join(m.home, ".env")), scopes["user"])
	if project := firstFile(filepath.Join(l.Dir, ".env")); l.Trust.Trusted && project != nil {
		saved = overlay(saved, l.readEnvFile(project[0]))
	}
	saved = overlay(saved, scopes[l.realDir])
	values := map[string]string{}
	for _, setting := range m.Settings {
		value, ok := saved[setting.EnvVar]
		if !ok { // an extension names the secrets that it needs by declaring them
			value = l.Getenv(setting.EnvVar)
		}
		if ok || value != "" {
			values[setting.EnvVar] = value
		} else if setting.Sensitive {
			l.tell("Extension %s has no value for %s: Pollux does not read the keychain, so run `pollux extensions config %[1]s`.", m.Name, setting.EnvVar)
		}
		if setting.Sensitive {
			l.env.secrets = append(l.env.secrets, value)
		}
	}
	return values
}

func (l *loader) readExtensionHooks(e Extension, env map[string]string) (groups []HookGroup) {
	root, ok := l.open(filepath.Join(e.Dir, "hooks", "hooks.json"))
	if !ok {
		return nil
	}
	root.doc.variables, root.doc.extension = e.variables, true
	root.decode([]field{{"hooks", func(n node) { groups = l.readHooks(n) }}}, nil)
	for _, group := range groups {
		for i, hook := range group.Hooks {
			group.Hooks[i].Env = overlay(hook.Env, env)
		}
	}
	return groups
}
