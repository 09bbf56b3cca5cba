package e2e

import (
	"path/filepath"
	"strings"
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
