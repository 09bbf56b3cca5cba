package e2e

import "testing"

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
