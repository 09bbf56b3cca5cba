package config

import (
	"path/filepath"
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
