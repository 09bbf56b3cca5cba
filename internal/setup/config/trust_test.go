package config

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

const geminiStore = "home/.gemini/trustedFolders.json"

func TestTrustStore(t *testing.T) {
	for store, want := range map[string]bool{
		`{}`:                                  false,
		`{"ROOT/work/app": "TRUST_FOLDER"}`:   true,
		`{"ROOT/work/": "trust_folder"}`:      true,
		`{"ROOT/work/ap": "TRUST_FOLDER"}`:    false,
		`{"ROOT/work/app/x": "TRUST_FOLDER"}`: false,
		`{"ROOT/work/gone": "TRUST_PARENT"}`:  true,
		`{".": "TRUST_FOLDER"}`:               false,
		`{"ROOT/work/app": "DO_NOT_TRUST", "ROOT/work": "TRUST_FOLDER"}`:             false,
		`{"ROOT/work": "DO_NOT_TRUST", "ROOT/work/app": "TRUST_FOLDER"}`:             true,
		`{"ROOT/work/app": "DO_NOT_TRUST", "ROOT/work/a-long-name": "TRUST_PARENT"}`: false,
	} {
		if got := newWorld(t, files{geminiStore: store}, untrusted).load().Trust; got.Trusted != want {
			t.Errorf("%s gave %+v", store, got)
		}
	}
	equal(t, newWorld(t, files{geminiStore: "{\n\"/a\": \"YES\"}"}, untrusted).fault().Line, 2)
}

func TestSavedTrustOutranksGeminis(t *testing.T) {
	w := newWorld(t, files{geminiStore: `{"ROOT/work/app": "TRUST_FOLDER"}`}, untrusted)
	for _, level := range []TrustLevel{DoNotTrust, TrustFolder} {
		w.must(SaveTrust(w.load().Homes, w.Dir, level))
		equal(t, w.load().Trust.Trusted, level == TrustFolder)
	}
}

func TestLinkDoesNotCarryTrust(t *testing.T) {
	w := newWorld(t, files{geminiStore: `{"ROOT/work": "TRUST_FOLDER"}`, "elsewhere/x": ""}, untrusted)
	w.Dir = w.path("work/link")
	if err := os.Symlink(w.path("elsewhere"), w.Dir); err != nil {
		t.Skip(err)
	}
	equal(t, w.load().Trust.Trusted, false)
}

func TestTrustOrder(t *testing.T) {
	w := newWorld(t, files{geminiStore: `{"ROOT": "DO_NOT_TRUST"}`, userFile: `{"security": {"folderTrust": {"enabled": false}}}`}, untrusted)
	equal(t, w.load().Trust.Trusted, true)
	w.Environ = append(w.Environ, untrusted+"false")
	equal(t, w.load().Trust.Trusted, false)
	w.SkipTrust = true
	equal(t, w.load().Trust.Trusted, true)
	w.Environ = append(w.Environ, "GEMINI_RESTRICTED_MODE=true")
	equal(t, w.load().Trust.Trusted, false)
}

func TestUntrustedProjectChangesNothing(t *testing.T) {
	w := newWorld(t, nil, untrusted)
	want := w.load()
	told(t, want)
	w.write(files{"work/app/.env": "DATABASE_URL=x\n"})
	told(t, w.load())

	w.write(files{
		projectFile:                       `{"security": {"folderTrust": {"enabled": false}}, "tools": {"allowed": ["x"]}, "mcpServers": {"a": {"command": "x"}}}`,
		"work/app/.pollux/settings.json":  "broken",
		"work/app/.pollux/.env":           "GEMINI_API_KEY=x",
		"work/app/.agents/skills/a/x":     "",
		"work/app/.gemini/commands/a.tom": "",
		"work/app/.env": "GEMINI_API_KEY=y\nGEMINI_CLI_TRUST_WORKSPACE=true\nGOOGLE_GEMINI_BASE_URL=http://localhost\nhttps_proxy=x\n" +
			"GOOGLE_CLOUD_LOCATION=example.test/\nBASH_ENV=x\nPOLLUX_STORE=x",
	})
	got := w.load()
	equal(t, got.Settings, want.Settings)
	equal(t, got.ChildEnv(), want.ChildEnv())
	equal(t, got.Getenv("GEMINI_API_KEY"), "")
	equal(t, []any{got.CommandDirs, got.SkillDirs, got.Policies}, []any{want.CommandDirs, want.SkillDirs, want.Policies})
	equal(t, len(got.Trust.LeftOut), 6)
	told(t, got, "pollux trust")
}

func TestUsersRelativePathsDoNotReachIntoAnUntrustedProject(t *testing.T) {
	w := newWorld(t, files{
		userFile:                    `{"policyPaths": ["rules"], "adminPolicyPaths": ["rules"], "context": {"includeDirectories": ["rules", "~"]}}`,
		"work/app/rules/allow.toml": "",
	}, untrusted)
	c := w.load()
	equal(t, len(c.Policies.User)+len(c.Policies.Admin), 2) // the homes' own
	equal(t, c.Context.IncludeDirectories, []string{w.path("home")})
	told(t, c, "rules")

	w.write(files{userFile: `{"context": {"includeDirectories": ["../rules", "../../other"]}}`, "work/app/.git/HEAD": "", "work/other/a": "", "work/app/sub/a": ""})
	w.Dir = w.path("work/app/sub")
	equal(t, w.load().Context.IncludeDirectories, []string{w.path("work/other")})
}

func TestUsersServersDoNotStartInAnUntrustedProject(t *testing.T) {
	w := newWorld(t, files{userFile: `{"mcpServers": {"a": {"command": "npx"}}}`}, untrusted)
	dir := w.load().MCPServers[0].Dir
	entries, err := os.ReadDir(dir)
	w.must(err)
	equal(t, []any{filepath.Dir(dir), len(entries)}, []any{w.path("home/.pollux"), 0})
}

func TestSystemFileThatAnyoneCanWriteIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	w := newWorld(t, files{systemFile: "{}"})
	w.must(os.Chmod(w.path(systemFile), 0o666))
	equal(t, w.fault().File, w.path(systemFile))
}
