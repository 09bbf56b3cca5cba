package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDoctorShowsTheSetUpAndNoSecret(t *testing.T) {
	w := newWorld(t)
	w.oneTurn()
	w.env = slices.DeleteFunc(w.env, func(entry string) bool { return strings.HasPrefix(entry, "GEMINI_API_KEY=") })
	w.write(".env", "GEMINI_API_KEY=very-secret-key")
	w.settings(`{"model": {"name": "gemini-2.5-pro"}, "general": {"vimMode": true},
		"hooks": {"AfterTool": [{"hooks": [{"command": "notify $GEMINI_API_KEY"}]}]}}`)
	w.write("GEMINI.md", "Rule.")
	w.write(".gemini/commands/good.toml", `prompt = "p"`)
	w.write(".gemini/commands/unsafe.toml", `prompt = "!{eval {{args}}}"`)
	w.write(".gemini/skills/s/SKILL.md", "---\nname: \"odd\\e[2J\"\ndescription: d\n---\n")
	before, sent := w.stored(), len(w.model.Requests())

	report := w.ok("doctor")
	contains(t, report, "trusted, because GEMINI_CLI_TRUST_WORKSPACE", "gemini-2.5-pro", "GEMINI_API_KEY comes from "+w.path(".env"),
		w.path("~/.gemini/settings.json"), w.path("GEMINI.md"), "/good", "general.vimMode is ignored", "AfterTool", "odd", "sessions of this folder: 1")
	lacks(t, report, "very-secret", "\x1b", "FAILED")
	equal(t, len(w.model.Requests()), sent)
	equal(t, w.stored(), before)
	contains(t, w.ok("doctor", "-m", "gemini-2.5-flash"), "gemini-2.5-flash")
}

func TestDoctorReportsEachFault(t *testing.T) {
	for name, tt := range map[string]struct {
		breakIt func(*world)
		status  int
		want    string
	}{
		"no key": {func(w *world) {
			w.setenv("GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL=", "OPENAI_BASE_URL=", "OPENAI_API_KEY=")
		}, 1, "GEMINI_API_KEY"},
		"server":   {func(w *world) { w.settings(`{"mcpServers": {"gone": {"command": "./no-such-server"}}}`) }, 1, "no-such-server"},
		"store":    {func(w *world) { w.write("~/.pollux/projects", "") }, 1, "Store"},
		"database": {func(w *world) { w.setenv("POLLUX_STORE=postgres://u:very-secret@/db?host=" + filepath.ToSlash(w.root)) }, 1, "PostgreSQL"},
		"settings": {func(w *world) { w.settings("{\n]") }, 52, "settings.json:2"},
		"policy":   {func(w *world) { w.write("~/.gemini/policies/p.toml", "\n[[rule") }, 52, "p.toml:2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tt.breakIt(w)
			got := w.run("doctor")
			equal(t, got.status, tt.status)
			contains(t, got.stdout, tt.want, "Store")
			lacks(t, got.stdout+got.stderr, "very-secret")
		})
	}
}

func TestDoctorSaysWhyAnAllowRuleDoesNothing(t *testing.T) {
	w := newWorld(t)
	const rule = "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"allow\"\n"
	w.write(".gemini/policies/project.toml", rule+"priority = 1")
	w.write("~/.gemini/policies/unranked.toml", rule)
	w.write("~/.gemini/policies/anchored.toml", rule+"priority = 1\ncommandRegex = \"^ls\"")
	_, ignored, _ := strings.Cut(w.ok("doctor"), "\nIgnored\n")
	contains(t, ignored, "project.toml", "unranked.toml", "priority", "anchored.toml", "^")
}
