package config

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// readEnablement reads what `extensions disable` and `skills disable` save: for each
// name, folders such as "/work/*" or "!/work/old/", of which the last match decides.
func (l *loader) readEnablement(path string) map[string]bool {
	root, ok := l.open(path)
	if !ok {
		return nil
	}
	root.doc.variables = variables{}
	dir := strings.TrimSuffix("/"+strings.Trim(filepath.ToSlash(l.realDir), "/"), "/") + "/"
	enabled := map[string]bool{}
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
	return enabled
}

// settleSkills lets what `pollux skills` has saved outrank all settings but the system's.
func (l *loader) settleSkills() {
	enabled := l.readEnablement(filepath.Join(l.Homes.Pollux, "skill-enablement.json"))
	for _, name := range slices.Sorted(maps.Keys(enabled)) {
		l.Skills.Disabled = slices.DeleteFunc(l.Skills.Disabled, func(other string) bool { return strings.EqualFold(other, name) })
		if !enabled[name] || containsFold(l.extra.lockedSkills, name) {
			l.Skills.Disabled = append(l.Skills.Disabled, name)
		}
	}
}

// extensionLimits are the settings that rule extensions out.
type extensionLimits struct {
	off, noRemote bool
	sources       []*regexp.Regexp
}

func (l *loader) readAllowedExtensions(n node) {
	l.extensionLimits.sources = nil
	for _, element := range n.elements() {
		if pattern, err := regexp.Compile(element.text()); err != nil {
			element.reject("is not valid: %v", err)
		} else {
			l.extensionLimits.sources = append(l.extensionLimits.sources, pattern)
		}
	}
}

// ForbidsExtension returns why the settings rule out an extension, if they do.
// kind and source are as in its .gemini-extension-install.json.
func (c *Config) ForbidsExtension(kind, source string) string {
	switch limits := c.extensionLimits; {
	case limits.off:
		return "admin.extensions.enabled is false"
	case len(limits.sources) > 0:
		if source == "" || !slices.ContainsFunc(limits.sources, func(pattern *regexp.Regexp) bool { return pattern.MatchString(source) }) {
			return "its source is not in security.allowedExtensions"
		}
	case limits.noRemote && (kind == "git" || kind == "github-release" || kind == "archive"):
		return "security.blockGitExtensions is true"
	}
	return ""
}
