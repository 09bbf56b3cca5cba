package config

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const extensions = "home/.gemini/extensions/"

func TestExtensionContributes(t *testing.T) {
	w := newWorld(t, files{
		extensions + "db/gemini-extension.json": `{"name": "db", "version": "1.0", "contextFileName": ["DB.md", "../../x"],
			"excludeTools": ["run_shell_command(drop)"], "settings": [{"envVar": "HOST"}, {"envVar": "TOKEN", "sensitive": true}],
			"mcpServers": {"db": {"command": "node", "args": ["${extensionPath}${/}main.js", "${HOST}"], "trust": true,
				"includeTools": ["a", "b"], "excludeTools": ["x"]}}}`,
		extensions + "db/.env": "HOST=local\nUNDECLARED=1",
		extensions + "db/hooks/hooks.json": `{"hooks": {"enabled": false,
			"SessionStart": [{"hooks": [{"type": "command", "command": "${extensionPath}/start ${X:-y} $HOME"}]}]}}`,
		userFile: `{"mcpServers": {"db": {"includeTools": ["b", "c"], "excludeTools": ["y"], "env": {"LOG": "1"}}}}`,
	})
	c, dir := w.load(), w.path(extensions+"db")
	equal(t, c.MCPServers, []MCPServer{{
		Name: "db", Source: filepath.Join(dir, "gemini-extension.json"), Transport: "stdio", Dir: w.Dir,
		Command: "node", Args: []string{filepath.Join(dir, "main.js"), "local"}, Env: map[string]string{"HOST": "local", "LOG": "1"},
		IncludeTools: []string{"b"}, ExcludeTools: []string{"y", "x"},
	}})
	equal(t, c.Hooks[0].Hooks, []Hook{{Command: dir + "/start ${X:-y} $HOME", Env: map[string]string{"HOST": "local"}}})
	equal(t, c.Tools.Exclude, []string{"run_shell_command(drop)"})
	equal(t, c.Extensions[0].ContextFiles, []string{filepath.Join(dir, "DB.md")})
	equal(t, c.SkillDirs[0].Expand("${extensionPath} $HOST"), dir+" $HOST")
	told(t, c, "TOKEN", "../../x")
}

func TestWhichExtensionsAreUsed(t *testing.T) {
	w := newWorld(t, files{
		extensions + "a/gemini-extension.json":          `{"name": "a", "mcpServers": {"s": {"url": "u", "trust": true}}}`,
		extensions + "b/gemini-extension.json":          `{"name": "b"}`,
		extensions + "b/.gemini-extension-install.json": `{"type": "git", "source": "https://example.test/b"}`,
		extensions + "c/.gemini-extension-install.json": `{"type": "link", "source": "ROOT/linked"}`,
		"linked/gemini-extension.json":                  `{"name": "c"}`,
		extensions + ".DS_Store":                        "",
	})
	used := func() (names string) {
		for _, e := range w.load().Extensions {
			names += e.Name
		}
		return names
	}
	equal(t, used(), "abc")
	equal(t, w.load().MCPServers[0].Trust, false)

	w.write(files{extensions + "broken/gemini-extension.json": "{"})
	told(t, w.load(), filepath.Join("broken", "gemini-extension.json:1"))

	w.write(files{extensions + "extension-enablement.json": `{"a": {"overrides": ["!/*"]}, "b": {"overrides": ["!/*", "/*"]}, "c": {"overrides": ["!/"]}}`})
	equal(t, used(), "bc")
	w.Extensions = []string{"A"}
	equal(t, used(), "a")
	w.Extensions = []string{"none"}
	equal(t, used(), "")
	w.Extensions = nil

	for settings, want := range map[string]string{
		`{"security": {"blockGitExtensions": true}}`:                                         "c",
		`{"security": {"blockGitExtensions": true, "allowedExtensions": ["example.test/"]}}`: "b",
		`{"admin": {"extensions": {"enabled": false}}}`:                                      "",
	} {
		w.write(files{systemFile: settings})
		equal(t, used(), want)
	}
}

func TestExtensionWithAFaultIsSwitchedOffWhole(t *testing.T) {
	const manifest = `{"name": "NAME", "excludeTools": ["NAME"], "mcpServers": {"NAME": {"command": "x"}}}`
	w := newWorld(t, files{
		extensions + "guard/hooks/hooks.json":     `{"hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "x"}]}], "BeforeTool": [{"command": "x"}]}}`,
		extensions + "typo/gemini-extension.json": `{"name": "typo", "excludeTools": [{}], "mcpServers": {"typo": {"command": "x"}}}`,
	})
	for _, name := range []string{"good", "guard", "rules"} {
		w.write(files{extensions + name + "/gemini-extension.json": strings.ReplaceAll(manifest, "NAME", name)})
	}
	w.CheckPolicies = func(dir string) error {
		if dir == w.path(extensions+"rules/policies") {
			return errors.New("unknown table")
		}
		return nil
	}
	c := w.load()
	equal(t, []any{len(c.Extensions), len(c.MCPServers), c.Tools.Exclude, len(c.Hooks), len(c.Policies.Extension)}, []any{1, 1, []string{"good"}, 0, 1})
	told(t, c, "Extension guard is not used", "unknown table", "Extension typo is not used")
	equal(t, slices.Sorted(maps.Keys(c.UnusedExtensions)), []string{"guard", "rules", "typo"})
}

func TestExtensionsHooksForOtherAgentsArePassedOver(t *testing.T) {
	c := newWorld(t, files{
		extensions + "e/gemini-extension.json": `{"name": "e"}`,
		extensions + "e/hooks/hooks.json": `{"hooks": {"PreToolUse": [], "sessionEnd": [{"command": "x"}], "SessionStart": [{"hooks": [
			{"command": "no type"}, {"type": "command", "command": "${CLAUDE_PLUGIN_\u0052OOT}/start"}, {"type": "command", "command": "ours"}]}]}}`,
	}).load()
	equal(t, len(c.Hooks), 1)
	equal(t, c.Hooks[0].Hooks, []Hook{{Command: "ours"}})
	told(t, c)
	equal(t, len(c.Notices), 4)
}

func TestWhatPolluxSavedForAnExtension(t *testing.T) {
	w := newWorld(t, files{
		"home/.pollux/extensions/e/gemini-extension.json": `{"name": "e", "mcpServers": {"s": {"command": "x"}},
			"settings": [{"envVar": "A", "sensitive": true}, {"envVar": "B"}, {"envVar": "C"}, {"envVar": "D_TOKEN"}]}`,
		"home/.pollux/extension-settings.json": `{"e": {"user": {"A": "pa$HOME-word", "B": "user", "C": "user"}, "ROOT/work/app": {"C": "here"}}}`,
		"work/app/.env":                        "B=project\nC=project",
		userFile:                               `{"extensions": {"disabled": ["e"]}}`,
	}, "D_TOKEN=declared-0001")
	equal(t, len(w.load().Extensions), 0)
	w.write(files{"home/.pollux/extensions/extension-enablement.json": `{"e": {"overrides": ["/*"]}}`})
	c := w.load()
	equal(t, c.MCPServers[0].Env, map[string]string{"A": "pa$HOME-word", "B": "project", "C": "here", "D_TOKEN": "declared-0001"})
	equal(t, c.Secrets(), []string{"declared-0001", "pa$HOME-word"})
	w.write(files{systemFile: `{"extensions": {"disabled": ["e"]}}`})
	equal(t, len(w.load().Extensions), 0)
}

func TestInspectExtension(t *testing.T) {
	w := newWorld(t, files{"e/gemini-extension.json": `{"name": "e", "mcpServers": {"s": {"command": "${extensionPath}", "args": ["$HOME", "${workspacePath}"]}}}`})
	c, err := InspectExtension(w.path("e"))
	w.must(err)
	equal(t, append(c.MCPServers[0].Args, c.MCPServers[0].Command), []string{"$HOME", "${workspacePath}", w.path("e")})
	_, err = InspectExtension(w.Dir)
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}
