package e2e

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

func (w *world) editorV2(args ...string) *editor {
	w.t.Helper()
	e := w.spawn(args...)
	e.ok("initialize", obj{"protocolVersion": 2, "info": obj{"name": "test", "version": "1"}, "capabilities": obj{"elicitation": obj{"form": obj{}}}})
	return e
}

func keyedPrompt(id, text string, key any) obj {
	params := promptOf(id, text)
	params["idempotencyKey"] = key
	return params
}

func (m message) messageID() string { return decode[struct{ MessageID string }](m.Result).MessageID }

// states returns a session's states, each as its stop reason if it has one.
func (us updates) states(id string) (states []string) {
	for _, u := range us.of("state_update") {
		if state := decode[struct {
			Update struct{ State, StopReason string }
		}](u.raw).Update; u.SessionID == id {
			states = append(states, cmp.Or(state.StopReason, state.State))
		}
	}
	return states
}

// awaitStates waits until the session has gone through as many states, and compares them.
func (e *editor) awaitStates(id string, want ...string) {
	e.t.Helper()
	eventually(e.t, strings.Join(want, ", "), func() bool { return len(e.shown().states(id)) >= len(want) })
	equal(e.t, e.shown().states(id), want)
}

// resume returns what came before the response.
func (e *editor) resume(id string, extra ...obj) updates {
	e.t.Helper()
	from := len(e.shown())
	to := e.ok("session/resume", e.where(id, extra...)).before
	return e.shown()[from:to]
}

func fromStart() obj { return obj{"replayFrom": obj{"type": "start"}} }

func (us updates) kinds() (kinds []string) {
	for _, u := range us {
		kinds = append(kinds, u.Type)
	}
	return slices.Compact(kinds)
}

func TestInitializeChoosesTheVersion(t *testing.T) {
	w := newWorld(t)
	for want, requests := range map[int][]obj{
		1: {{"protocolVersion": 1}, {"protocolVersion": 2, "clientCapabilities": obj{}}},
		2: {{"protocolVersion": 2}, {"protocolVersion": 65535, "info": obj{"name": "test", "version": "1"}, "clientCapabilities": obj{}}},
	} {
		for _, params := range requests {
			equal(t, decode[struct{ ProtocolVersion int }](w.spawn().ok("initialize", params).Result).ProtocolVersion, want)
		}
	}
}

func TestV2TurnAndItsReplay(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "helo\n")
	todos := llmtest.Call{Name: "write_todos", Args: llmtest.Args{"todos": []obj{{"description": "Rest", "status": "cancelled"}}}}
	w.model.Queue(llmtest.Think("Hm.", llmtest.UseAll(todos, replaceCall("a.txt", "helo", "hello"))), llmtest.Say("Fixed."))
	e := w.editorV2()
	id := e.newSession()
	messageID := e.ok("session/prompt", promptOf(id, "Fix it.")).messageID()
	e.awaitStates(id, "running", "requires_action", "running", "end_turn")
	equal(t, w.read("a.txt"), "hello\n")
	contains(t, e.asked()[0], `"subject":{"type":"tool_call"`, `-helo\n+hello\n`)
	live := e.shown()
	equal(t, live[len(live)-1].Type, "state_update")
	equal(t, live.of("user_message")[0].MessageID, messageID)
	contains(t, live.of("plan_update").json(), `"content":"Rest"`, `"cancelled"`)
	contains(t, live.of("tool_call_update").json(), `"operation":"modify"`, "git_patch", `"completed"`)
	e.kill()

	e = w.editorV2()
	equal(t, e.resume(id).kinds(), []string{"state_update"})
	replay := e.resume(id, fromStart())
	equal(t, replay.kinds(), []string{
		"user_message", "agent_thought_chunk", "tool_call_update", "plan_update", "tool_call_update", "agent_message_chunk", "replay_complete", "state_update",
	})
	for _, kind := range []string{"user_message", "agent_thought_chunk", "agent_message_chunk"} {
		equal(t, replay.of(kind).json(), live.of(kind).json())
	}
	equal(t, replay.states(id), []string{"end_turn"})
}

func TestV2Methods(t *testing.T) {
	w := newWorld(t)
	e := w.editorV2()
	e.ok("auth/logout", obj{})
	contains(t, string(e.ok("auth/status", obj{}).Result), "unauthenticated")
	e.ok("auth/login", obj{"methodId": "gemini-api-key"})
	created := e.ok("session/new", obj{"cwd": w.project}).Result
	contains(t, string(created), `"configId":"mode"`, `"type":"command"`)
	lacks(t, string(created), "currentModeId", "currentModelId")
	id := decode[struct{ SessionID string }](created).SessionID
	contains(t, string(e.ok("session/set_config_option", obj{"sessionId": id, "configId": "mode", "type": "id", "value": "plan"}).Result), `"currentValue":"plan"`)
	equal(t, e.shown().kinds(), []string{"config_option_update"})

	for _, gone := range []string{"session/load", "session/set_mode", "session/set_model", "authenticate", "logout"} {
		equal(t, e.fails(gone, e.where(id)).Code, -32601)
	}
	for _, key := range []any{"", 7, strings.Repeat("k", 256)} {
		equal(t, e.fails("session/prompt", keyedPrompt(id, "Hi.", key)).Code, -32602)
	}
	for _, cursor := range []any{obj{"type": "message"}, obj{}, "start"} {
		equal(t, e.fails("session/resume", e.where(id, obj{"replayFrom": cursor})).Code, -32602)
	}
	equal(t, e.fails("terminal/cancel", obj{"sessionId": id, "terminalId": "t"}).Code, -32602)
	equal(t, e.fails("session/prompt", obj{"sessionId": id, "prompt": []obj{}}).Code, -32602)
	equal(t, e.shown().states(id), nil)

	w.model.Queue(llmtest.Fail(400, "THE MODEL REFUSES"))
	e.ok("session/prompt", keyedPrompt(id, "Hi.", strings.Repeat("é", 255)))
	e.awaitStates(id, "running", "error")
	contains(t, e.shown().of("state_update").json(), "THE MODEL REFUSES")
	e.ok("session/set_title", obj{"sessionId": id, "title": "Named"})
	contains(t, string(e.ok("session/list", obj{}).Result), "Named")
	e.ok("session/fork", e.where(id))
	e.ok("session/close", obj{"sessionId": id})
	equal(t, e.fails("session/prompt", promptOf(id, "Hi.")).Code, -32002)
	e.ok("session/delete", obj{"sessionId": id})
}

func TestV2BusySessionInsertsWordsAndHoldsCommands(t *testing.T) {
	w := newWorld(t)
	e := w.editorV2()
	id := e.newSession()
	reached, open := w.gated(llmtest.Say("One."))
	var replies []chan message
	for _, text := range []string{"Go.", "Left.", "/tmp is full."} {
		replies = append(replies, e.send("session/prompt", promptOf(id, text)))
		reached()
	}
	command := e.send("session/prompt", promptOf(id, "/stats"))
	for i, reply := range replies {
		equal(t, e.await(reply).messageID(), e.shown().of("user_message")[i].MessageID)
	}
	open()
	equal(t, e.await(command).Error, nil)
	e.awaitStates(id, "running", "end_turn", "running", "end_turn")
	equal(t, len(w.model.Requests()), 2)
	history := strings.Join(w.model.Last().Transcript(), "\n")
	contains(t, history, "Left.", "/tmp is full.")
	lacks(t, history, "/stats")
}

func TestV2CancelEndsTheTurnAndWhatIsHeld(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("made", "x")))
	e := w.editorV2()
	e.answer("")
	id := e.newSession()
	e.ok("session/prompt", promptOf(id, "Go."))
	e.awaitStates(id, "running", "requires_action")
	contains(t, string(e.ok("session/list", obj{}).Result), `"pollux/state":"waiting"`)
	held := e.send("session/prompt", promptOf(id, "/stats"))
	e.ok("session/set_title", obj{"sessionId": id, "title": "Behind the command"})
	e.cancel(id)
	equal(t, cmp.Or(e.await(held).Error, new(rpcError)).Code, -32800)
	e.awaitStates(id, "running", "requires_action", "cancelled")
	equal(t, len(e.requests("$/cancel_request")), 1)
	contains(t, e.shown().of("tool_call_update").json(), `"cancelled"`)
	lacks(t, w.read(w.log(id)), "/stats")
}

func TestV2CancelsOneCall(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(shellCall("sleep 600"), writeCall("made", "x")), llmtest.Say("Went on."))
	e := w.editorV2("--yolo")
	id := e.newSession()
	e.ok("session/prompt", promptOf(id, "Go."))
	eventually(t, "the call to run", func() bool { return strings.Contains(e.shown().json(), `"capabilities":{"cancel":{}}`) })
	call := obj{"sessionId": id, "toolCallId": e.shown().of("tool_call_update")[0].ToolCallID}
	e.ok("tool_call/cancel", call)
	e.awaitStates(id, "running", "end_turn")
	contains(t, e.shown().json(), `"status":"cancelled"`)
	equal(t, []string{e.shown().text(), w.read("made")}, []string{"Went on.", "x"})
	equal(t, e.fails("tool_call/cancel", call).Code, -32602)
}

func TestV2KeyHoldsAcrossProcesses(t *testing.T) {
	w := newWorld(t)
	first, second := w.editorV2(), w.editorV2()
	id := first.newSession()
	second.resume(id) // before the prompt, which it can then know only from the store
	reached, open := w.gated(llmtest.Say("One."))
	prompt := keyedPrompt(id, "Go.", "k")
	messageID := first.ok("session/prompt", prompt).messageID()
	reached()
	equal(t, first.ok("session/prompt", prompt).messageID(), messageID)
	equal(t, second.ok("session/prompt", prompt).messageID(), messageID)

	equal(t, w.editorV2().resume(id).states(id), []string{"unknown"})

	held := second.send("session/prompt", keyedPrompt(id, "Next.", "K"))
	open()
	equal(t, second.await(held).Error, nil)
	second.awaitStates(id, "idle", "running", "end_turn")
	first.awaitStates(id, "running", "end_turn")
	second.kill()

	third := w.editorV2()
	third.resume(id)
	equal(t, third.ok("session/prompt", prompt).messageID(), messageID)
	third.exit()
	equal(t, len(w.model.Requests()), 2)
	equal(t, w.model.Last().Transcript(), []string{"user: Go.", "model: One.", "user: Next."})
}

func TestV2KeyOfAnInterruptedTurn(t *testing.T) {
	w := newWorld(t)
	e := w.editorV2()
	id := e.newSession()
	reached, _ := w.gated(llmtest.Say("Never."))
	messageID := e.ok("session/prompt", keyedPrompt(id, "Go.", "k")).messageID()
	reached()
	e.kill()

	e = w.editorV2()
	contains(t, string(e.ok("session/list", obj{}).Result), `"pollux/state":"interrupted"`)
	equal(t, e.resume(id).states(id), []string{"idle"})
	equal(t, e.ok("session/prompt", keyedPrompt(id, "Go.", "k")).messageID(), messageID)
	equal(t, len(e.resume(id, fromStart()).of("user_message")), 1)
}

func TestV2SubagentAndQuestion(t *testing.T) {
	w := newWorld(t)
	ask := llmtest.Use("ask_user", llmtest.Args{"questions": []obj{{"question": "Which?", "header": "Choice", "type": "text"}}})
	w.model.Queue(delegate("generalist"), llmtest.UseAll(writeCall("made", "x")), llmtest.Say("THE REPORT"), ask)
	e := w.editorV2()
	e.handle("elicitation/create", func(json.RawMessage) (any, *rpcError) {
		return obj{"action": "accept", "content": obj{"q1": "THIS ONE"}}, nil
	})
	id := e.newSession()
	e.ok("session/prompt", promptOf(id, "Go."))
	e.awaitStates(id, "running", "requires_action", "running", "requires_action", "running", "end_turn")
	contains(t, w.model.Last().ResultText(), "THIS ONE")
	for _, shown := range []updates{e.shown(), w.editorV2().resume(id, fromStart())} {
		task := shown.of("session_message")[0]
		contains(t, task.raw, "THE TASK", `"senderSessionId":"`+id)
		equal(t, shown.states(task.SessionID), []string{"running", "end_turn"})
		contains(t, shown.of("subagent_update")[1].raw, task.SessionID, "end_turn")
		contains(t, e.asked()[0], `"sessionId":"`+task.SessionID)
	}
}
