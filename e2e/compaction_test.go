package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// summarising answers requests for a summary itself, and others with script.
func summarising(script llmtest.Script) llmtest.Script {
	return func(request *llmtest.Request, response *llmtest.Response) {
		if len(request.Tools) == 0 {
			response.Say("THE SUMMARY")
		} else {
			script(request, response)
		}
	}
}

func TestConversationOutlivesASmallWindow(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Window: 16000})
	w.allowRejections = true
	w.write("a.txt", strings.Repeat("file text ", 150))
	w.model.Set(summarising(func(request *llmtest.Request, response *llmtest.Response) {
		if strings.LastIndex(request.Body, "Question") > strings.LastIndex(request.Body, "functionResponse") {
			response.Use(readCall("a.txt"))
		} else {
			response.Say(strings.Repeat("answer ", 500))
		}
	}))
	e := w.editorWith(obj{"session": obj{"compaction": obj{}}})
	id := e.newSession()
	const turns = 40
	for i := range turns {
		e.prompt(id, fmt.Sprintf("Question %d.", i))
	}
	// One overflow teaches it the window; from then on it acts first.
	equal(t, len(w.model.Rejected()), 1)
	contains(t, w.model.Rejected()[0], "exceeds the maximum")
	contains(t, w.model.Last().Body, "THE SUMMARY", "Question 39.")
	lacks(t, w.model.Last().Body, "Question 0.")
	contains(t, e.shown().of("compaction_update").json(), "in_progress", "completed", "THE SUMMARY")

	replay := w.editor().load(id)
	equal(t, []int{len(replay.of("user_message_chunk")), len(replay.of("tool_call"))}, []int{turns, turns})
	lacks(t, replay.json(), "THE SUMMARY")
}

func TestHugeResultIsShed(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Window: 8000})
	w.allowRejections = true
	w.write("huge.txt", strings.Repeat("a line of the huge file\n", 1900))
	w.model.Set(summarising(llmtest.Say("Done.")))
	w.model.Queue(llmtest.UseAll(readCall("huge.txt")))
	equal(t, w.ok("-p", "Read it."), "Done.\n")
	contains(t, w.model.Last().ResultText(), "dropped to save space")
}

func TestHugePromptFailsAlone(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Window: 8000})
	w.allowRejections = true
	w.model.Set(summarising(llmtest.Say("Done.")))
	e := w.editor()
	id := e.newSession()
	e.prompt(id, "REMEMBER THIS")
	contains(t, e.fails("session/prompt", promptOf(id, strings.Repeat("word ", 20000))).Message, "exceeds the maximum")
	e.prompt(id, "Shorter.")
	contains(t, w.model.Last().Body, "REMEMBER THIS")
}

func TestFailedCompactionChangesNothing(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	e := w.editor()
	e.load(id)
	w.model.Queue(llmtest.Fail(403, "No."), llmtest.Finish("MAX_TOKENS", "Half a summ"), llmtest.Stall("Half"))
	e.fails("session/prompt", promptOf(id, "/compress"))
	e.fails("session/prompt", promptOf(id, "/compress"))
	reply := e.send("session/prompt", promptOf(id, "/compress"))
	eventually(t, "the summary to start", func() bool { return len(w.model.Requests()) == 4 })
	e.cancel(id)
	equal(t, e.await(reply).stopReason(), "cancelled")
	lacks(t, w.read(w.log(id)), `"compaction"`, "Half")

	w.model.Queue(llmtest.Say("THE SUMMARY"))
	e.prompt(id, "/compress the parser")
	contains(t, w.model.Last().Body, "First answer.", "the parser")
	e = w.editor()
	contains(t, e.load(id).text(), "First answer.")
	e.prompt(id, "Next.")
	contains(t, w.model.Last().Body, "THE SUMMARY")
	lacks(t, w.model.Last().Body, "First answer.")
}
