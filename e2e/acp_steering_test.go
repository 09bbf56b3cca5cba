package e2e

import (
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// gated answers with then, once open is called. The model has the request when reached returns.
func (w *world) gated(then llmtest.Script) (reached, open func()) {
	gate, before := make(chan struct{}), len(w.model.Requests())
	w.model.Queue(func(r *llmtest.Request, response *llmtest.Response) {
		select {
		case <-gate:
			then(r, response)
		case <-response.Gone():
		}
	})
	reached = func() { eventually(w.t, "the request", func() bool { return len(w.model.Requests()) > before }) }
	return reached, func() { close(gate) }
}

func (e *editor) steerWith(id, text string, meta obj) string {
	e.t.Helper()
	params := promptOf(id, text)
	params["_meta"] = meta
	return decode[struct{ Outcome string }](e.ok("_session/steering", params).Result).Outcome
}

func TestSteeringJoinsTheRunningTurnOnce(t *testing.T) {
	w := newWorld(t)
	e := w.spawn()
	contains(t, string(e.ok("initialize", obj{"protocolVersion": 1}).Result), `"_meta":{"steering":{"supported":true}}`)
	id := e.newSession()
	reached, open := w.gated(llmtest.Say("One."))
	turn := e.send("session/prompt", promptOf(id, "Go."))
	reached()
	for range 2 {
		equal(t, e.steerWith(id, "Left.", obj{"idempotencyKey": "k"}), "injected")
	}
	contains(t, w.read(w.log(id)), "Left.")
	open()
	equal(t, e.await(turn).stopReason(), "end_turn")
	equal(t, w.model.Last().Transcript(), []string{"user: Go.", "model: One.", "user: Left."})
	equal(t, len(e.shown().of("user_message_chunk")), 0)
	equal(t, w.editor().load(id).transcript(), []string{"user: Go.", "agent: One.", "user: Left.", "agent: OK"})
}

func TestSteeringAnIdleSession(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	equal(t, e.steerWith(id, "Dropped.", obj{"steering": obj{"idleBehavior": "promptRequired"}}), "promptRequired")
	lacks(t, w.read(w.log(id)), "Dropped.")
	equal(t, e.fails("_session/steering", promptOf("unknown", "Hi.")).Code, -32002)
	equal(t, e.fails("_session/steering", promptOf(id, " ")).Code, -32602)

	w.model.Queue(llmtest.Fail(400, "THE MODEL REFUSES"))
	equal(t, e.steerWith(id, "Begin.", nil), "startedNewTurn")
	eventually(t, "the failure to be shown", func() bool { return strings.Contains(e.shown().json(), "THE MODEL REFUSES") })
	equal(t, e.steerWith(id, "Again.", nil), "startedNewTurn")
	eventually(t, "the answer", func() bool { return e.shown().text() == "OK" })
}
