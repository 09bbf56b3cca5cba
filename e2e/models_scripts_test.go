package e2e

import (
	"fmt"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestMalformedCallIsToldAndPaidFor(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Finish("MALFORMED_FUNCTION_CALL", ""), llmtest.Finish("STOP", ""), llmtest.Say("Done."))
	equal(t, w.ok("-p", "Go."), "Done.\n")
	sent := w.model.Requests()
	contains(t, sent[1].Body, "could not be read", "MALFORMED_FUNCTION_CALL")
	contains(t, sent[2].Body, "was empty")
	contains(t, w.ok("--resume", "latest", "-p", "/stats"), fmt.Sprintf(": %d tokens in", sent[0].Tokens+sent[1].Tokens+sent[2].Tokens))
}

func TestCancelledAnswerIsPaidFor(t *testing.T) {
	w := newWorld(t)
	w.setenv("ANTHROPIC_API_KEY=claude-key-123", "ANTHROPIC_BASE_URL="+w.model.URL)
	e := w.editor("-m", "anthropic/claude-opus-5-6")
	id := e.newSession()
	reply := e.stall(id, "Go.", "Half")
	e.cancel(id)
	e.await(reply)
	contains(t, e.prompt(id, "/stats").text(), fmt.Sprintf(": %d tokens in", w.model.Last().Tokens))
}

func TestOutputSchemaGivesAValidResultOrFails(t *testing.T) {
	w := newWorld(t)
	w.write("s.json", `{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}`)
	w.model.Queue(llmtest.Say("Seven."), llmtest.Say(`{"n": "7"}`), llmtest.Say("```json\n{\"n\":7}\n```"))
	equal(t, w.ok("--output-schema", "s.json", "-p", "Count."), "{\"n\":7}\n")

	// The earlier turn's result is not this one's.
	w.model.Queue(llmtest.UseAll(readCall("s.json")))
	w.model.Set(llmtest.Finish("STOP", ""))
	got := w.run("--resume", "latest", "--output-schema", "s.json", "-p", "Count again.")
	equal(t, []any{got.status, got.stdout}, []any{1, ""})
}

func TestLimitsStopAScriptAndTheSessionGoesOn(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "ALPHA")
	for _, limit := range []string{"--max-steps", "--token-budget"} {
		before := len(w.model.Requests())
		w.model.Queue(llmtest.UseAll(readCall("a.txt")))
		equal(t, []int{w.run(limit, "1", "-p", "Read.").status, len(w.model.Requests())}, []int{53, before + 1})
		w.ok("--resume", "latest", "--append-system-prompt", "ADDED", "-p", "On.")
		contains(t, w.model.Last().Body, "ALPHA", "ADDED")
		equal(t, w.model.Last().System, w.model.Requests()[before].System)
	}
}
