package e2e

import (
	"os"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestCustomCommandExpands(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("notes.txt", "NOTES !{touch from-file}")
	w.write(".gemini/commands/git/say.toml", "description = 'Says it'\r\nprompt = '''@{notes.txt} said: !{sh -c 'echo \"<$1>\"' sh {{args}}}'''\r\n")
	w.write(".gemini/commands/broken.toml", "prompt =")
	const typed = `/git:say $(touch from-args) "!{touch from-args}"`

	e := w.editor()
	id := e.newSession()
	w.model.Queue(llmtest.Say("Done."))
	e.prompt(id, typed)
	contains(t, w.model.Last().Prompt(), "NOTES !{touch from-file}", `<$(touch from-args) "!{touch from-args}">`)
	equal(t, len(e.asked()), 1)
	equal(t, len(must(os.ReadDir(w.project))), 2)
	e.exit()
	contains(t, e.shown().of("available_commands_update").json(), "git:say", "Says it")
	contains(t, e.shown().json()+e.stderr.String(), "broken.toml:1")
	contains(t, strings.Join(w.editor().load(id).transcript(), "\n"), "user: "+typed)
}

func TestCustomCommandRunsNothingUnapproved(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("~/.gemini/commands/make.toml", `prompt = "!{echo x > made}"`)
	got := w.run("-p", "/make")
	equal(t, got.status != 0, true)
	contains(t, got.stderr, "/make")
	equal(t, w.read("made"), "")
	equal(t, len(w.model.Requests()), 0)
}

func TestSkillIsAnnouncedThenActivated(t *testing.T) {
	w := newWorld(t)
	w.write("~/.agents/skills/pdf/SKILL.md", "---\r\nname: pdf\r\ndescription: Use when: there is a PDF\r\n---\r\nSKILL-STEPS")
	w.write("~/.agents/skills/pdf/forms.md", "SKILL-RESOURCE")
	w.write("~/.gemini/skills/bare/SKILL.md", "No header.")
	got, request := w.askOnce("Hi")
	contains(t, request.System, "pdf: Use when: there is a PDF")
	lacks(t, request.Body, "SKILL-STEPS")
	contains(t, got.stderr, "bare", "skipped")

	e := w.editor()
	id := e.newSession()
	contains(t, e.use(id, llmtest.Call{Name: "activate_skill", Args: llmtest.Args{"name": "pdf"}}), "SKILL-STEPS", "forms.md")
	contains(t, e.use(id, readCall(w.path("~/.agents/skills/pdf/forms.md"))), "SKILL-RESOURCE")
}

func TestDefinedSubagentHasItsPromptAndTools(t *testing.T) {
	w := newWorld(t)
	w.write(".gemini/agents/reader.md", "---\nname: reader\ndescription: Reads\nmodel: gemini-2.5-pro\ntemperature: 0.25\ntools:\n  - read_file\n---\nREADER-PROMPT")
	w.model.Queue(llmtest.Use("invoke_agent", llmtest.Args{"agent_name": "reader", "prompt": "Read."}), llmtest.Say("Read it."), llmtest.Say("Done."))
	w.ok("-p", "Hi")
	request := w.model.Requests()[1]
	contains(t, request.System, "READER-PROMPT")
	contains(t, request.Body, `"temperature":0.25`)
	lacks(t, w.model.Last().Body, `"temperature"`)
	equal(t, []any{request.Model, request.Tools}, []any{"gemini-2.5-pro", []string{"read_file"}})
}

func TestSetupCommands(t *testing.T) {
	w := newWorld(t)
	w.setenv("HOOK_TOKEN=made-up-token")
	w.settings(`{"hooks": {"AfterTool": [{"matcher": "replace", "hooks": [{"type": "command", "name": "tidy", "command": "tidy $HOOK_TOKEN"}]}]}}`)
	w.write(".gemini/skills/pack/SKILL.md", "---\nname: pack\ndescription: Packs.\n---\n")
	w.write(".gemini/agents/reader.md", "---\nname: reader\ndescription: Reads.\n---\n")
	w.write("~/.gemini/policies/p.toml", "[[rule]]\ntoolName = 'glob'\ndecision = 'deny'\npriority = 5\n")
	w.write("~/.gemini/extensions/kit/gemini-extension.json", `{"name": "kit", "version": "1.2"}`)
	w.write("~/.gemini/extensions/torn/gemini-extension.json", `{`)
	for command, want := range map[string][]string{
		"/skills": {"pack: Packs."}, "/agents list": {"reader: Reads."}, "/hooks panel": {"AfterTool replace", "tidy"},
		"/policies": {"p.toml", "glob"}, "/extensions LIST": {"kit 1.2", "Not in use", "torn"}, "/mcp": {"pollux mcp add"},
	} {
		got := w.ok("-p", command)
		contains(t, got, want...)
		lacks(t, got, "made-up-token")
	}
	for command, want := range map[string]string{
		"/skills disable pack": "pollux skills disable", "/hooks disable-all": "hooksConfig.enabled", "/agents config reader": "agents.overrides",
		"/extensions install x": "pollux extensions install", "/mcp auth none": `no MCP server "none"`, "/policies drop": "`/policies` works",
	} {
		got := w.run("-p", command)
		equal(t, got.status != 0, true)
		contains(t, got.stderr, want)
	}
	equal(t, len(w.model.Requests()), 0)

	w.write(".gemini/commands/skills.toml", `prompt = "MY-OWN"`)
	_, request := w.askOnce("/skills")
	contains(t, request.Prompt(), "MY-OWN")
}
