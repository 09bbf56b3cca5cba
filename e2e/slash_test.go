package e2e

import (
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestSlashCommands(t *testing.T) {
	w := newWorld(t)
	w.write("GEMINI.md", "OLD RULE")
	id := w.oneTurn()
	e := w.editor()
	e.load(id)
	for command, want := range map[string]string{
		"/help": "`/rewind", "/about": id, "/memory show": "OLD RULE", "/memory": "GEMINI.md", "/model": "gemini-2.5-pro",
		"/mcp": "No MCP server", "/tools": "`grep_search`", "/stats": "Prompts: 1",
	} {
		contains(t, e.prompt(id, command).text(), want)
		contains(t, w.ok("--resume", id, "-p", command), want)
		contains(t, w.editor().load(id).json(), command)
	}
	equal(t, len(w.model.Requests()), 1)

	w.write("GEMINI.md", "NEW RULE")
	e.prompt(id, "/memory refresh")
	contains(t, e.prompt(id, "/model gemini-2.5-pro").of("config_option_update").json(), `"currentValue":"gemini-2.5-pro"`)
	e.prompt(id, "/model list")
	e.fails("session/prompt", promptOf(id, "/model this as a class"))
	e.prompt(id, "/init")
	contains(t, w.model.Last().Body, "NEW RULE")
	contains(t, w.model.Last().Prompt(), "write GEMINI.md")
	equal(t, w.model.Last().Model, "gemini-2.5-pro")
	lacks(t, w.editor().load(id).json(), "write GEMINI.md in")
}

func TestPromptThatStartsWithASlash(t *testing.T) {
	w := newWorld(t)
	for _, prompt := range []string{"/etc/hosts is wrong", "/helpful", "? what", "/"} {
		w.ok("-p", prompt)
		equal(t, w.model.Last().Prompt(), prompt)
	}
}

func TestCommandIsReplayedBeforeItsCalls(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write(".gemini/commands/who.toml", `prompt = "I am !{echo me}"`)
	e := w.editor()
	id := e.newSession()
	live := e.prompt(id, "/who").transcript()
	equal(t, w.editor().load(id).transcript(), append([]string{"user: /who"}, live...))
	equal(t, []int{len(live), len(w.model.Last().Messages)}, []int{2, 1})
	e.prompt(id, "/rewind 1")
	lacks(t, w.editor().load(id).json(), "/who")
}

func TestNoCommandOfGeminiCLIReachesTheModel(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	for name := range strings.FieldsSeq(`about agents auth background bg bug bug-memory chat clear commands compact compress copy corgi dir directory docs
		editor exit export-session extensions footer gemma help hooks ide mcp memory model new oncall permissions policies privacy profile quit restore
		resume rewind settings setup-github shells shortcuts skills stats statusline summarize tasks terminal-setup theme tools upgrade usage vim voice ?`) {
		for _, args := range []string{"", " list", " no such thing"} {
			e.call("session/prompt", promptOf(id, "/"+name+args))
		}
	}
	equal(t, len(w.model.Requests()), 0)
}

func TestCommandsThatChangeTheSession(t *testing.T) {
	w := newWorld(t)
	w.write("~/my lib/a.txt", "ALPHA")
	e := w.editor()
	id := e.newSession()
	contains(t, e.fails("session/prompt", promptOf(id, "/dir add ~/my lib, nowhere")).Message, "none was added")
	contains(t, e.prompt(id, "/directory add ~/my lib").text(), "my lib")
	contains(t, e.use(id, readCall(w.path("~/my lib/a.txt"))), "ALPHA")

	e.prompt(id, "/thinking low")
	contains(t, e.prompt(id, "/plan the cart").json(), `"plan"`)
	contains(t, w.model.Last().Prompt(), "the cart")
	equal(t, w.model.Last().Thinking, "low")

	contains(t, e.prompt(id, "/rename Cart work").json(), `"title":"Cart work"`)
	e.prompt(id, "/export out.md")
	contains(t, w.read("out.md"), "/plan the cart")
	contains(t, e.fails("session/prompt", promptOf(id, "/export out.md")).Message, "another name")
}

func TestExportCommandHasASubagentsCalls(t *testing.T) {
	w := newWorld(t)
	w.write("inner.txt", "x")
	w.model.Queue(llmtest.Use("invoke_agent", llmtest.Args{"agent_name": "generalist", "prompt": "Look."}), llmtest.UseAll(readCall("inner.txt")))
	w.ok("--session-id", "s", "-p", "Go.")
	w.ok("--resume", "s", "-p", "/export out.md")
	contains(t, w.read("out.md"), "Read inner.txt")
}

func TestKeysInPromptsStayOutOfTheLog(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	e.fails("session/prompt", promptOf(id, "/auth sk-typed-0123456789"))
	attached := obj{"type": "resource", "resource": obj{"uri": "file://" + w.path(".env"), "text": "API_KEY=unsaved-0123456789abcdef\n"}}
	e.ok("session/prompt", obj{"sessionId": id, "prompt": []obj{{"type": "text", "text": "Look"}, attached}})
	contains(t, w.model.Last().Body, "API_KEY=")
	lacks(t, w.read(w.log(id))+w.model.Last().Body, "sk-typed", "unsaved-0123")
}
