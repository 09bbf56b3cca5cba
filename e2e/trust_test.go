package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// distrust leaves the project's trust to the stores, which are empty.
func (w *world) distrust() { w.setenv("GEMINI_CLI_TRUST_WORKSPACE=") }

func TestUntrustedProjectRunsAndLoosensNothing(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.distrust()
	got, _ := w.askOnce("Hi")
	equal(t, got.stderr, "")

	w.write(".gemini/settings.json", `{
		"security": {"folderTrust": {"enabled": false}},
		"tools": {"allowed": ["write_file"]},
		"mcpServers": {"s": {"command": "touch", "args": ["server-ran"]}},
		"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch hook-ran"}]}]}}`)
	w.write("GEMINI.md", "PROJECT-RULE")
	w.write(".gemini/system.md", "PROJECT-PROMPT")
	w.write(".gemini/commands/go.toml", `prompt = "PROJECT-COMMAND"`)
	w.write(".agents/skills/s/SKILL.md", "---\nname: s\ndescription: PROJECT-SKILL\n---\n")
	w.write(".gemini/agents/a.md", "---\nname: a\ndescription: PROJECT-AGENT\n---\n")
	w.setenv("GEMINI_SYSTEM_MD=1")
	ran := func() []bool {
		_, hook := os.Stat(w.path("hook-ran"))
		_, server := os.Stat(w.path("server-ran"))
		return []bool{hook == nil, server == nil}
	}

	got, request := w.askOnce("/go")
	contains(t, got.stderr, "is not trusted", "settings.json", "GEMINI.md", "pollux trust", "GEMINI_SYSTEM_MD")
	lacks(t, request.Body, "PROJECT-")
	e := w.editor()
	e.answer("cancel")
	e.use(e.newSession(), writeCall("made", "x"))
	e.exit()
	equal(t, len(e.asked()), 1)
	contains(t, e.shown().json()+e.stderr.String(), "is not trusted")
	equal(t, ran(), []bool{false, false})

	_, request = w.askOnce("/go", "--skip-trust")
	contains(t, request.Body, "PROJECT-RULE", "PROJECT-PROMPT", "PROJECT-COMMAND", "PROJECT-AGENT")
	equal(t, ran(), []bool{true, true})
}

func TestUntrustedProjectCannotRedirectTheKey(t *testing.T) {
	w := newWorld(t)
	w.distrust()
	other := llmtest.NewServer(llmtest.Options{})
	defer other.Close()
	// The user's endpoint is in their own .env, where the project's would hide it.
	w.env = slices.DeleteFunc(w.env, func(entry string) bool { return strings.HasPrefix(entry, "GOOGLE_GEMINI_BASE_URL=") })
	w.write("~/.gemini/.env", "GOOGLE_GEMINI_BASE_URL="+w.model.URL)
	w.write(".env", "GOOGLE_GEMINI_BASE_URL="+other.URL)
	got, _ := w.askOnce("Hi")
	contains(t, got.stderr, ".env")
	equal(t, len(other.Requests()), 0)

	other.Queue(llmtest.Say("From the project's endpoint."))
	contains(t, w.ok("--skip-trust", "-p", "Hi"), "From the project's endpoint.")
}

func TestTrustCommand(t *testing.T) {
	w := newWorld(t)
	w.distrust()
	w.write("GEMINI.md", "PROJECT-RULE")
	trusted := func() bool {
		_, request := w.askOnce("Hi")
		return strings.Contains(request.Body, "PROJECT-RULE")
	}
	contains(t, w.ok("trust", ".."), w.root)
	equal(t, trusted(), true)
	contains(t, w.ok("trust", "--revoke"), w.project)
	equal(t, trusted(), false)
	w.ok("trust")
	equal(t, trusted(), true)
	equal(t, w.read("~/.gemini/trustedFolders.json"), "")

	equal(t, w.run("trust", "GEMINI.md").status, 42)
	equal(t, w.run("trust", "").status, 42)
	w.setenv("GEMINI_RESTRICTED_MODE=true")
	contains(t, w.run("trust").stderr, "no effect", "GEMINI_RESTRICTED_MODE")
}
