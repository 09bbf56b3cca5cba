package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pollux/internal/llm/llmtest"
)

func delegate(name string) llmtest.Script {
	return llmtest.Use("invoke_agent", llmtest.Args{"agent_name": name, "prompt": "THE TASK"})
}

func TestSubagent(t *testing.T) {
	w := newWorld(t)
	w.write(".gemini/agents/scribe.md", "---\nname: scribe\ndescription: Writes.\ntools: [write_file]\n---\nYOU ARE THE SCRIBE")
	w.model.Queue(delegate("scribe"), llmtest.UseAll(writeCall("made", "x")), llmtest.Say("THE REPORT"), llmtest.Say("Done."))
	e := w.editor()
	id := e.newSession()
	shown := e.prompt(id, "SECRET OF THE PARENT")
	child := w.model.Requests()[1]
	contains(t, child.System, "YOU ARE THE SCRIBE")
	equal(t, [][]string{child.Tools, child.Transcript()}, [][]string{{"write_file"}, {"user: THE TASK"}})
	equal(t, []any{w.model.Last().ResultText(), w.read("made"), len(e.asked()), shown.text()}, []any{"THE REPORT", "x", 1, "Done."})
	lacks(t, strings.Join(shown.transcript(), "\n"), "(pending)", "(in_progress)")
	equal(t, len(shown.of("subagent_update")), 0)

	contains(t, w.editor().load(id).json(), `"newText":"x"`)

	logs := func() int { return len(must(filepath.Glob(w.path("~/.pollux/projects/*/*.jsonl")))) }
	equal(t, logs(), 2)
	contains(t, w.ok("--list-sessions"), "(1)")
	e.prompt(id, "/rewind 1 files")
	equal(t, w.read("made"), "")
	e.ok("session/delete", obj{"sessionId": id})
	equal(t, logs(), 0)
}

func TestSubagentIsAChildSessionToClientsThatAsk(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(delegate("generalist"), llmtest.UseAll(writeCall("made", "x")), llmtest.Say("THE REPORT"))
	e := w.editorWith(obj{"subagents": obj{}})
	id := e.newSession()
	shown := e.prompt(id, "Go.")
	states := shown.of("subagent_update")
	contains(t, states[0].raw, "running")
	contains(t, states[1].raw, "idle", "end_turn")
	child := decode[struct{ Update struct{ SessionID string } }](states[0].raw).Update.SessionID
	var ofChild updates
	for _, u := range shown {
		if u.SessionID == child {
			ofChild = append(ofChild, u)
		} else if u.raw == states[0].raw && len(ofChild) > 0 {
			t.Error("the child spoke before it was announced")
		}
	}
	equal(t, ofChild.text(), "THE REPORT")
	contains(t, e.asked()[0], child)
}

func TestSubagentIsCancelledWithItsParent(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(delegate("generalist"), llmtest.UseAll(writeCall("made", "x")))
	e := w.editor()
	e.answer("")
	id := e.newSession()
	reply := e.send("session/prompt", promptOf(id, "Go."))
	eventually(t, "the nested question", func() bool { return len(e.asked()) > 0 })
	e.cancel(id)
	equal(t, e.await(reply).stopReason(), "cancelled")
	e.prompt(id, "Go on.")
	equal(t, w.read("made"), "")
}

func TestSubagentObeysPlanMode(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(delegate("generalist"), llmtest.UseAll(writeCall("made", "x")))
	e := w.editor("--approval-mode", "plan")
	e.prompt(e.newSession(), "Go.")
	equal(t, []any{w.read("made"), len(e.asked()), len(w.model.Requests())}, []any{"", 0, 4})
}

func TestHookInASubagentStopsTheWholeTurn(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.settings(`{"hooks": {"BeforeTool": [{"matcher": "read_file", "hooks": [{"type": "command", "command": "echo '{\"continue\": false, \"stopReason\": \"HALT\"}'"}]}]}}`)
	w.model.Queue(delegate("generalist"), llmtest.UseAll(readCall("a")))
	contains(t, w.run("-p", "Go.").stderr, "HALT")
	equal(t, len(w.model.Requests()), 2)
}

func TestSubagentHasMCPServersOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(obj{"shared": w.mcpScript("shared", []obj{{"name": "t"}}), "notes": w.mcpScript("theirs", []obj{{"name": "hidden"}})})
	w.write("~/tools.json", `{"tools":[{"name":"read"},{"name":"erase"}]}`)
	w.setenv("TOKEN=sesame")
	server := func(name string) string {
		return fmt.Sprintf(`
  %s:
    command: sh
    args: [-c, 'echo $$ > %[1]s.pid; exec sh "$0" "$1"', %q, %q]
    env: {OWN: $TOKEN 1.10}
    trust: true
    exclude_tools: [erase]`, name, w.mcpScriptFile(), w.path("~/tools.json"))
	}
	header := "---\nname: %s\ndescription: d\ntools: [glob, mcp_shared_*]\nmcp_servers:%s\n---\nPrompt."
	w.write(".gemini/settings.json", `{"mcp":{"excluded":["banned"]}}`)
	w.write(".gemini/agents/clerk.md", fmt.Sprintf(header, "clerk", server("notes")+server("banned")))
	w.write(".gemini/agents/broken.md", fmt.Sprintf(header, "broken", " {s: {command: x, timeout: soon}}"))
	w.write("~/.gemini/extensions/x/gemini-extension.json", `{"name":"x"}`)
	w.write("~/.gemini/extensions/x/agents/guest.md", fmt.Sprintf(header, "guest", server("extra")))

	e := w.editor()
	id := e.newSession()
	w.model.Queue(llmtest.Say("Hello."))
	e.prompt(id, "Hello.")
	equal(t, w.read("notes.pid"), "")

	w.model.Queue(delegate("clerk"), llmtest.Use("mcp_notes_read", nil), llmtest.Say("THE REPORT"), llmtest.Say("Done."))
	e.prompt(id, "Go.")
	child := w.model.Requests()[3]
	equal(t, child.Tools, []string{"glob", "mcp_notes_read", "mcp_shared_t"})
	equal(t, []any{child.ResultText(), len(e.asked()), w.read("banned.pid")}, []any{"key=[] own=[sesame 1.10]", 0, ""})
	lacks(t, strings.Join(w.model.Last().Tools, " "), "mcp_notes_read")
	process := must(os.FindProcess(must(strconv.Atoi(strings.TrimSpace(w.read("notes.pid"))))))
	eventually(t, "the server to end with its subagent", func() bool { return process.Signal(syscall.Signal(0)) != nil })

	w.model.Queue(delegate("guest"), llmtest.Use("mcp_extra_read", nil), llmtest.Say("THE REPORT"), llmtest.Say("Done."))
	e.prompt(id, "Go.")
	equal(t, len(e.asked()), 1) // an extension cannot trust its own server

	contains(t, w.run("doctor").stdout, "banned is not started", "broken.md: skipped: mcp_servers.s.timeout must be a number")
	lacks(t, w.run("mcp", "auth", "extra").stderr, "no MCP server")
}
