package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	defaultsFile = "etc/system-defaults.json"
	systemFile   = "etc/settings.json"
	userFile     = "home/.gemini/settings.json"
	ownFile      = "home/.pollux/settings.json"
	projectFile  = "work/app/.gemini/settings.json"

	untrusted = "GEMINI_CLI_TRUST_WORKSPACE="
)

type files map[string]string

// world is a home, a system folder and a trusted project, work/app.
// In files and variables, ROOT stands for the folder that holds them.
type world struct {
	testing.TB
	Options
	root string
}

func newWorld(t testing.TB, tree files, env ...string) *world {
	w := &world{TB: t, root: t.TempDir()}
	w.Dir = w.path("work/app")
	for _, entry := range append([]string{
		"HOME=ROOT/home", "USERPROFILE=ROOT/home", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=ROOT/" + systemFile, "GEMINI_CLI_TRUST_WORKSPACE=true",
	}, env...) {
		w.Environ = append(w.Environ, w.rooted(entry))
	}
	w.write(files{"work/app/README": ""})
	w.write(tree)
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) rooted(text string) string {
	return strings.ReplaceAll(text, "ROOT", filepath.ToSlash(w.root))
}

func (w *world) write(tree files) {
	for name, text := range tree {
		w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
		w.must(os.WriteFile(w.path(name), []byte(w.rooted(text)), 0o644))
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) load() *Config {
	w.Helper()
	c, err := Load(w.Options)
	w.must(err)
	return c
}

func (w *world) fault() *Error {
	w.Helper()
	_, err := Load(w.Options)
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		w.Fatalf("Load returned %v, want an *Error", err)
	}
	return fault
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(MCPServer{}, MCPFilter{}, ModelConfigs{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// told checks that the user is told one thing for each of want, and no more.
func told(t testing.TB, c *Config, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Clone(c.Notices), func(n Notice) bool { return !n.Tell })
	if !slices.EqualFunc(got, want, func(n Notice, part string) bool { return strings.Contains(n.Text, part) }) {
		t.Errorf("the user is told %v, want %q", got, want)
	}
}

func TestEachLayerOutranksThoseBefore(t *testing.T) {
	w := newWorld(t, nil)
	for _, file := range []string{defaultsFile, userFile, ownFile, projectFile, "work/app/.pollux/settings.json", systemFile} {
		w.write(files{file: `{"model": {"name": "` + file + `"}}`})
		equal(t, w.load().Model.Name, file)
	}
	w.Environ = append(w.Environ, "GEMINI_MODEL=flash")
	equal(t, w.load().Model.Name, "flash")
}

func TestMergeRules(t *testing.T) {
	w := newWorld(t, files{
		userFile: `{
			"model": {"name": "pro", "maxSessionTurns": 5},
			"tools": {"allowed": ["a"], "exclude": ["x", "y"], "core": ["read_file"]},
			"mcpServers": {"one": {"command": "old", "trust": true}, "two": {"httpUrl": "http://localhost/mcp", "timeout": 1500}},
			"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "first"}, {"name": "off", "command": "x"}]}]}}`,
		projectFile: `{
			"model": {"maxSessionTurns": -1, "name": null},
			"tools": {"allowed": ["b"], "exclude": ["y", "z"], "core": []},
			"mcpServers": {"one": {"command": "new", "cwd": "sub"}},
			"hooksConfig": {"disabled": ["off"]},
			"hooks": {"BeforeTool": [{"matcher": "replace", "hooks": [{"command": "second", "timeout": 20}]}]}}`,
	})
	c := w.load()
	equal(t, c.Model, Model{Name: "pro", CompressionThreshold: 0.5})
	equal(t, [][]string{c.Tools.Allowed, c.Tools.Exclude, c.Tools.Core}, [][]string{{"b"}, {"x", "y", "z"}, {}})
	equal(t, c.MCPServers, []MCPServer{
		{Name: "one", Source: w.path(projectFile), Transport: "stdio", Command: "new", Dir: w.path("work/app/sub")},
		{Name: "two", Source: w.path(userFile), Transport: "http", URL: "http://localhost/mcp", Timeout: 1500 * time.Millisecond},
	})
	equal(t, c.Hooks, []HookGroup{
		{Event: "BeforeTool", Hooks: []Hook{{Command: "first"}}, File: w.path(userFile), Line: 5},
		{Event: "BeforeTool", Matcher: "replace", Hooks: []Hook{{Command: "second", Timeout: 20 * time.Millisecond}}, File: w.path(projectFile), Line: 6},
	})
	told(t, c)
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const clean = `{"tools": {"exclude": ["x"]}, "general": {"maxAttempts": 3}, "security": {"disableYoloMode": true}}`
	want := newWorld(t, files{userFile: clean}).load().Settings
	equal(t, []any{want.Tools.Exclude, want.General.MaxAttempts, want.Security.DisableYoloMode}, []any{[]string{"x"}, 3, true})
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, ", ", ",\r\n"),
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"comments":        "/* a */" + clean + " // b",
		"trailing commas": strings.NewReplacer("]", ",]", "}", ",}").Replace(clean),
		"lower case":      strings.ToLower(clean),
		"quoted values":   strings.NewReplacer("3", `"3"`, "true", `"True"`, `["x"]`, `"x"`).Replace(clean),
		"padded names":    strings.Replace(clean, `"x"`, `" x "`, 1),
		"dotted keys":     `{"tools.exclude": ["x"], "general.maxAttempts": 3.0, "security.disableYoloMode": true}`,
		"an old name":     strings.Replace(clean, `"tools": {"exclude": ["x"]}`, `"excludeTools": ["x"]`, 1),
	} {
		t.Run(name, func(t *testing.T) { equal(t, newWorld(t, files{userFile: text}).load().Settings, want) })
	}
	for _, text := range []string{"", "\n", "// nothing yet"} {
		equal(t, newWorld(t, files{userFile: text}).load().General.MaxAttempts, 10)
	}
}

func TestFaultsNameFileLineAndCause(t *testing.T) {
	for text, cause := range map[string]string{
		`"model": {} "tools": {}`:                                                           "not valid JSON",
		`"model": {"name": hunter2}`:                                                        "double quotes",
		`"model": {"name": "C:\hunter2"}`:                                                   "backslash",
		`"tools": ["x"]`:                                                                    "tools must be an object",
		`"tools": {"exclude": [{}]}`:                                                        "tools.exclude must be a single value",
		`"security": {"disableYoloMode": "yes"}`:                                            "security.disableYoloMode must be true or false",
		`"model": {"maxSessionTurns": "many"}`:                                              "must be a number",
		`"model": {"compressionThreshold": 50}`:                                             "fraction",
		`"general": {"defaultApprovalMode": "plann"}`:                                       "must be one of default, auto_edit, auto, plan",
		`"hooks": {"BeforeTool": [{"command": "x"}]}`:                                       "needs a list of commands",
		`"hooks": {"BeforeTool": [{"hooks": [{}]}]}`:                                        "needs a command",
		`"providers": {"p": {"baseUrl": "localhost"}}`:                                      "needs a baseUrl",
		`"providers": {"p": {"apiKey": "hunter2"}}`:                                         "providers.p.apiKey is not one of",
		`"providers": {"p": {"apiKeyEnv": "$SECRET"}}`:                                      "name of a variable",
		`"providers": {"p": {"api": "soap"}}`:                                               "must be one of chat, responses, anthropic",
		`"modelConfigs": {"customAliases": {"a": {"extends": "b"}, "b": {"extends": "a"}}}`: "extends itself",
		`"tools": {"sandbox": "docker"}`:                                                    `tools.sandbox "docker" cannot be honoured`,
		`"tools": {"sandbox": true, "sandboxNetworkAccess": false}`:                         "tools.sandboxNetworkAccess cannot be honoured",
		`"security": {"toolSandboxing": true}`:                                              "security.toolSandboxing cannot be honoured",
		`"security": {"enableConseca": true}`:                                               "security.enableConseca cannot be honoured",
		`"security": {"auth": {"enforcedType": "oauth-personal"}}`:                          "security.auth.enforcedType",
		`"admin": {"mcp": {"config": {"a": {}}}}`:                                           "admin.mcp.config cannot be honoured",
	} {
		w := newWorld(t, files{projectFile: "{\n// comment\n" + text + "\n}"}, "SECRET=hunter2")
		got := w.fault().Error()
		if !strings.HasPrefix(got, w.path(projectFile)+":3: ") || !strings.Contains(got, cause) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gave %q, want line 3 and %q, and no secret", text, got, cause)
		}
	}
}

func TestUnreadableFilesAreFaults(t *testing.T) {
	for _, tree := range []files{{userFile: "[]"}, {userFile: strings.Repeat("[", 8<<20)}, {userFile + "/x": ""}} {
		w := newWorld(t, tree)
		equal(t, w.fault().File, w.path(userFile))
	}
	w := newWorld(t, files{userFile: `{"policyPaths": ["~/missing.toml"]}`})
	equal(t, w.fault().File, w.path("home/missing.toml"))
	told(t, newWorld(t, files{userFile: `{"policyPaths": ["rules"]}`}).load(), "policy rules")
}

func TestSandboxCanBeOverridden(t *testing.T) {
	docker := files{userFile: `{"tools": {"sandbox": {"enabled": true, "command": "docker"}}}`}
	equal(t, newWorld(t, docker, "GEMINI_SANDBOX=TRUE").load().Tools.Sandbox, true)
	equal(t, newWorld(t, nil, "GEMINI_SANDBOX=podman").fault().File, "GEMINI_SANDBOX")
	docker[ownFile] = `{"tools": {"sandbox": true}}`
	equal(t, newWorld(t, docker).load().Tools.Sandbox, true)
}

func TestIgnoredKeys(t *testing.T) {
	c := newWorld(t, files{userFile: `{"ui": {"theme": "x", "accessibility": {"screenReader": true}}, "general": {"vimMode": true, "defaultApprovalMode": "yolo"},
		"tools": {"exlude": ["x"], "useRipgrep": true}, "hooks": {"PreToolUse": []}}`}).load()
	told(t, c, "general.defaultApprovalMode", "tools.exlude", "hooks.PreToolUse")
	equal(t, len(c.Notices), 4)
	equal(t, c.ScreenReader, true)
	equal(t, c.General.DefaultApprovalMode, "default")
}

func TestSettingsThatGeminiToleratesStartQuietly(t *testing.T) {
	c := newWorld(t, files{userFile: `{
		"tools": {"autoAccept": false, "truncateToolOutputLines": 1000},
		"mcpServers": {"_comment": "mine", "a": {"type": "local", "command": "x"},
			"b": {"type": "streamableHttp", "url": "u"}, "c": {"type": "remote", "url": "u"}, "d": {"type": "SSE", "url": "u"}}}`}).load()
	told(t, c)
	var transports []string
	for _, server := range c.MCPServers {
		transports = append(transports, server.Transport)
	}
	equal(t, transports, []string{"stdio", "http", "", "sse"})
}

func TestOnlyOurOwnFilesChooseAuto(t *testing.T) {
	for file, want := range map[string]string{ownFile: "auto", userFile: "default", projectFile: "default"} {
		equal(t, newWorld(t, files{file: `{"general": {"defaultApprovalMode": "auto"}}`}).load().General.DefaultApprovalMode, want)
	}
}

func TestServerFilters(t *testing.T) {
	w := newWorld(t, files{
		systemFile:  `{"mcp": {"allowed": ["a", "b", "c", "d"]}}`,
		userFile:    `{"mcp": {"excluded": ["B"]}, "mcpServers": {"a": {"url": "u"}, "b": {"url": "u"}, "c": {"url": "u"}, "d": {}, "e": {"url": "u"}}}`,
		projectFile: `{"mcp": {"excluded": [], "allowed": ["a", "b", "c", "d", "e"]}}`,

		"home/.gemini/mcp-server-enablement.json": `{"c": {"enabled": false}}`,
	})
	c := w.load()
	equal(t, c.MCPServers, []MCPServer{{Name: "a", Source: w.path(userFile), URL: "u"}})
	told(t, c, "MCP server d")
	w.AllowedMCPServers = []string{"e"}
	equal(t, len(w.load().MCPServers), 0)
}

func TestSources(t *testing.T) {
	w := newWorld(t, files{"work/app/.gemini/x": "", "work/app/.agents/x": "", "work/app/.claude/x": "", "work/admin.toml": "", "work/.git/HEAD": ""})
	w.AdminPolicies = []string{"../admin.toml"}
	c := w.load()
	var skills []string
	for _, source := range c.SkillDirs {
		skills = append(skills, filepath.ToSlash(strings.TrimPrefix(filepath.Dir(source.Path), w.root)))
	}
	equal(t, skills, []string{"/home/.gemini", "/home/.agents", "/home/.pollux", "/home/.pollux/workspace-skills", "/work/app/.claude", "/work/app/.gemini", "/work/app/.agents"})
	equal(t, c.Policies, Policies{
		Project: []string{w.path("work/app/.gemini/policies")},
		User:    []string{w.path("home/.gemini/policies"), w.path("home/.pollux/policies")},
		Admin:   []string{w.path("work/admin.toml")},
		System:  []string{filepath.Join(systemDir(), "policies")},
	})
	equal(t, c.Root, w.path("work"))
}

func TestHomeIsNotAlsoAProject(t *testing.T) {
	w := newWorld(t, files{userFile: `{"hooks": {"AfterTool": [{"hooks": [{"command": "x"}]}]}}`})
	w.Dir = w.path("home")
	equal(t, len(w.load().Hooks), 1)
	w.Environ = append(w.Environ, untrusted)
	told(t, w.load())
}

func FuzzSettings(f *testing.F) {
	f.Add(usualSettings)
	f.Add(`{"tools": {"sandbox": {"enabled": "$X"}}, "providers": {"a": {"apiKeyEnv": []}}, "agents": {"overrides": {"a": {"enabled": 0}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, fault := parseObject("f", []byte(text))
		if fault != nil {
			if fault.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%v is past the end", fault)
			}
			return
		}
		l, err := newLoader(Options{Environ: []string{"POLLUX_HOME=none", "X=true"}})
		if err != nil {
			t.Fatal(err)
		}
		l.readSettings([]node{{doc: &document{text: []byte(text), variables: variables{env: l.env}, fail: l.fail}, value: value}})
		l.applyOverrides()
		l.settleHooks()
	})
}

const usualSettings = `{
  // A usual set-up.
  "model": {"name": "gemini-2.5-pro"},
  "ui": {"theme": "GitHub", "hideBanner": true},
  "general": {"vimMode": true, "preferredEditor": "code"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "tools": {"allowed": ["run_shell_command(git status)"]},
  "mcpServers": {"docs": {"command": "npx", "args": ["-y", "docs"], "env": {"TOKEN": "$DOCS_TOKEN"}}},
  "hooks": {"AfterTool": [{"matcher": "replace", "hooks": [{"type": "command", "command": "make fmt"}]}]}
}`

func BenchmarkLoad(b *testing.B) {
	w := newWorld(b, files{
		userFile: usualSettings, projectFile: usualSettings, "work/app/.env": "A=1\nB=2\n", "work/app/.git/HEAD": "",
		"home/.gemini/trustedFolders.json": `{"ROOT/work": "TRUST_FOLDER", "ROOT/home": "DO_NOT_TRUST"}`,
	}, untrusted)
	for b.Loop() {
		w.load()
	}
}

func TestMalformedHookThatCannotBlockIsSkipped(t *testing.T) {
	c := newWorld(t, files{userFile: `{"hooks": {
		"SessionStart": [{"command": "flat"}, {"hooks": [{}, {"command": "good"}, {"command": "x", "timeout": "soon"}]}],
		"Notification": "notify-send",
		"AfterAgent": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}]}}`}).load()
	equal(t, len(c.Hooks), 1)
	equal(t, c.Hooks[0].Hooks, []Hook{{Command: "good"}})
	told(t, c, "needs a list of commands", "needs a command", "must be a number", "Notification must be an object", "another agent")
}

func TestSubmoduleHasTheOuterContextRoot(t *testing.T) {
	w := newWorld(t, files{"work/.git/HEAD": "", "work/app/.git": "gitdir: ../.git/modules/app", "work/app/lib/x/.git": ""})
	equal(t, w.load().ContextRoot, w.Dir) // a repository that merely lies in another
	w.write(files{"work/.gitmodules": "[submodule \"a\"]\r\n\tpath = app\r\n", "work/app/.gitmodules": "[submodule \"x\"]\npath=\"lib/x\""})
	w.Dir = w.path("work/app/lib/x")
	c := w.load()
	equal(t, []string{c.Root, c.ContextRoot}, []string{w.Dir, w.path("work")})
}

func TestSavedSkillChoicesOutrankAllButTheSystem(t *testing.T) {
	c := newWorld(t, files{
		userFile: `{"skills": {"disabled": ["A", "kept"]}}`, systemFile: `{"skills": {"disabled": ["locked"]}}`,
		"home/.pollux/skill-enablement.json": `{"a": {"overrides": ["/*"]}, "b": {"overrides": ["!/*"]}, "locked": {"overrides": ["/*"]}, "c": {"overrides": ["!/elsewhere/*"]}}`,
	}).load()
	equal(t, c.Skills.Disabled, []string{"kept", "b", "locked"})
}
