package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// oneTurn leaves a finished session in the store.
func (w *world) oneTurn() string {
	w.t.Helper()
	w.model.Queue(llmtest.Say("First answer."))
	e := w.editor()
	id := e.newSession()
	e.prompt(id, "First question.")
	e.exit()
	return id
}

func TestMainJob(t *testing.T) {
	w := newWorld(t)
	check(exec.Command("git", "init", "-q", w.project).Run())
	w.model.Queue(llmtest.Say("Answer 0"))
	e := w.editor()
	e.ok("authenticate", obj{"methodId": "gemini-api-key"})
	id := e.newSession()
	e.prompt(id, "Question 0")
	e.exit()

	contains(t, w.ok("--list-sessions"), "1. Question 0 (Just now) ["+id+"]")
	contains(t, w.read(w.log(id)), "Question 0", "Answer 0")

	replay, history := []string{"user: Question 0", "agent: Answer 0"}, []string{"user: Question 0", "model: Answer 0"}
	for i := 1; i <= 5; i++ {
		e, before := w.editor(), w.stored()
		equal(t, e.load(id).transcript(), replay)
		equal(t, w.stored(), before)
		question, answer := fmt.Sprint("Question ", i), fmt.Sprint("Answer ", i)
		if i%2 == 0 {
			e.stall(id, question, answer)
		} else {
			w.model.Queue(llmtest.Say(answer))
			equal(t, e.prompt(id, question).transcript(), []string{"agent: " + answer})
		}
		e.kill()
		equal(t, w.model.Last().Transcript(), append(history, "user: "+question))
		replay, history = append(replay, "user: "+question, "agent: "+answer), append(history, "user: "+question, "model: "+answer)
	}
}

func TestReplayEqualsWhatWasShown(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("a.txt", "alpha\n")
	w.model.Queue(
		llmtest.Think("Look first.", llmtest.UseAll(readCall("a.txt"), readCall("missing.txt"))),
		llmtest.UseAll(replaceCall("a.txt", "alpha", "beta"), shellCall("echo out; exit 3")),
		llmtest.Say("All ", "done."))
	e := w.editor()
	id := e.newSession()
	live := e.prompt(id, "Go.")
	e.kill()
	replay := w.editor().load(id)
	equal(t, replay.transcript(), append([]string{"user: Go."}, live.transcript()...))
	equal(t, replay.of("tool_call").json(), live.of("tool_call").json())
	for _, ended := range replay.of("tool_call_update") {
		contains(t, live.json(), ended.raw)
	}
	equal(t, replay.of("agent_message_chunk")[0].MessageID, live.of("agent_message_chunk")[0].MessageID)
	contains(t, replay.json(), `"oldText":"alpha\n","newText":"beta\n"`, `"rawInput":{"file_path":"a.txt"}`, `"kind":"execute"`, w.path("a.txt")[len(w.project)+1:])
	var statuses []string
	for _, ended := range replay.of("tool_call_update") {
		statuses = append(statuses, ended.Status)
	}
	equal(t, statuses, []string{"completed", "failed", "completed", "failed"})
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "alpha <&> \u2028 \xff")
	w.model.Queue(llmtest.Think("Hm.", llmtest.UseAll(readCall("a.txt"), readCall("b.txt"))), llmtest.Say("One."))
	e := w.editor()
	id := e.newSession()
	e.prompt(id, "First.")
	e.await(func() chan message { reply := e.stall(id, "Second.", "Half"); e.cancel(id); return reply }())
	for range 2 {
		e.kill()
		e = w.editor()
		e.load(id)
		e.prompt(id, "Again.")
	}
	type body struct {
		Contents          []rawJSON
		SystemInstruction rawJSON
		Tools             rawJSON
	}
	requests := w.model.Requests()
	for i := 1; i < len(requests); i++ {
		earlier, later := decode[body](requests[i-1].Body), decode[body](requests[i].Body)
		later.Contents = later.Contents[:len(earlier.Contents)]
		equal(t, later, earlier)
	}
	equal(t, len(requests), 5)
}

// rawJSON compares as the bytes that were sent.
type rawJSON string

func (r *rawJSON) UnmarshalJSON(data []byte) error {
	*r = rawJSON(data)
	return nil
}

func TestEveryIDLoads(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	empty, failed, cancelled := e.newSession(), e.newSession(), e.newSession()
	w.model.Queue(llmtest.Fail(403, "No."))
	e.fails("session/prompt", promptOf(failed, "Failed."))
	reply := e.stall(cancelled, "Cancelled.", "Half")
	e.cancel(cancelled)
	equal(t, e.await(reply).stopReason(), "cancelled")
	e.kill()

	renamed := filepath.Join(w.root, "renamed")
	check(os.Rename(w.project, renamed))
	w.project = renamed
	e = w.editor()
	for id, want := range map[string][]string{empty: nil, failed: {"user: Failed.", "thought: Pollux: Error 403 from the Gemini API: No; check GEMINI_API_KEY.\n"}, cancelled: {"user: Cancelled.", "agent: Half"}} {
		equal(t, e.load(id).transcript(), want)
		e.prompt(id, "Go on.")
	}
}

func TestUnknownSessionCreatesNothing(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	e, before := w.editor(), w.stored()
	for _, unknown := range []string{"0b5e7c1a-1111-4222-8333-944445555666", "../x", "*", id[:8], "latest", "1", strings.Repeat("x", 5000)} {
		for _, method := range []string{"session/load", "session/resume", "session/fork"} {
			equal(t, e.fails(method, e.where(unknown)).Code, -32002)
		}
		equal(t, e.fails("session/prompt", promptOf(unknown, "Hi.")).Code, -32002)
		equal(t, e.fails("session/set_title", obj{"sessionId": unknown, "title": "T"}).Code, -32002)
		e.ok("session/delete", obj{"sessionId": unknown})
	}
	equal(t, w.stored(), before)
}

func TestOneWriterAtATime(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	first, second := w.editor(), w.editor()
	first.load(id)
	second.load(id)
	first.stall(id, "Second question.", "Half")
	for _, e := range []*editor{first, second} {
		busy := e.fails("session/prompt", promptOf(id, "Intruder."))
		equal(t, busy.Code, -32010)
		lacks(t, busy.Message, "not found")
	}
	equal(t, second.fails("session/delete", obj{"sessionId": id}).Code, -32010)
	equal(t, second.fails("session/prompt", promptOf(id, "Intruder.")).Code, -32010)
	first.kill()

	// The second process catches up with the first, whose lock died with it.
	second.prompt(id, "Third question.")
	equal(t, w.model.Last().Transcript(), []string{
		"user: First question.", "model: First answer.", "user: Second question.", "model: Half", "user: Third question.",
	})
}

func TestInterruptedToolIsReportedAndNotRunAgain(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("done.txt", "x"), shellCall("echo ran >> marker; echo so-$((1+1))-far; sleep 60"), writeCall("never.txt", "x")))
	e := w.editor()
	id := e.newSession()
	e.send("session/prompt", promptOf(id, "Go."))
	eventually(t, "live output", func() bool { return strings.Contains(e.shown().json(), "so-2-far") })
	e.kill()

	e = w.editor()
	contains(t, e.load(id).json(), "so-2-far")
	e.prompt(id, "Go on.")
	results := w.model.Last().Messages[2].Results()
	equal(t, results[0].Error, "")
	contains(t, results[1].Error, "Interrupted", "so-2-far")
	contains(t, results[2].Error, "Interrupted")
	equal(t, []string{w.read("done.txt"), w.read("marker"), w.read("never.txt")}, []string{"x", "ran\n", ""})
}

func TestPromptBlocksReplayExactly(t *testing.T) {
	w := newWorld(t)
	w.write("linked.txt", "LINKED-CONTENT")
	blocks := []obj{
		{"type": "text", "text": "Look at these."},
		{"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="},
		{"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="},
		{"type": "resource", "resource": obj{"uri": "file:///buffer.go", "mimeType": "text/x-go", "text": "EMBEDDED-CONTENT"}},
		{"type": "resource", "resource": obj{"uri": "file:///a.pdf", "mimeType": "application/pdf", "blob": "JVBERi0="}},
		{"type": "resource_link", "name": "linked.txt", "uri": "file://" + filepath.ToSlash(w.path("linked.txt"))},
	}
	e := w.editor()
	id := e.newSession()
	e.ok("session/prompt", obj{"sessionId": id, "prompt": blocks})
	contains(t, w.model.Last().Body, "iVBORw0KGgo=", "UklGRg==", "JVBERi0=", "EMBEDDED-CONTENT", "LINKED-CONTENT")
	var replayed []obj
	for _, u := range w.editor().load(id).of("user_message_chunk") {
		replayed = append(replayed, decode[obj](u.Content))
	}
	equal(t, replayed, blocks)
}
