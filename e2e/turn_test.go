package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

func TestCancelAtEveryPointKeepsFinishedWork(t *testing.T) {
	needsShell(t)
	for name, c := range map[string]struct {
		script  llmtest.Script
		reached func(*editor) bool
	}{
		"waiting for the model": {llmtest.Stall(), func(e *editor) bool { return len(e.model.Requests()) == 2 }},
		"streaming":             {llmtest.Stall("Half"), func(e *editor) bool { return e.shown().text() == "Half" }},
		"backing off":           {llmtest.RateLimit(time.Minute), func(e *editor) bool { return len(e.shown().of("notice")) > 0 }},
		"asking":                {llmtest.UseAll(readCall("kept.txt"), shellCall("touch never"), writeCall("never", "x")), func(e *editor) bool { return len(e.asked()) > 0 }},
		"running":               {llmtest.UseAll(shellCall("sleep 60"), writeCall("never", "x")), func(e *editor) bool { return strings.Count(e.shown().json(), "in_progress") == 2 }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Queue(llmtest.UseAll(writeCall("kept.txt", "KEPT")), c.script)
			e := w.editorWith(obj{"session": obj{"notices": obj{}}}, "--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command(sleep)")
			e.answer("")
			id := e.newSession()
			reply := e.send("session/prompt", promptOf(id, "Go."))
			eventually(t, name, func() bool { return c.reached(e) })
			e.cancel(id)
			next := e.send("session/prompt", promptOf(id, "Go on.")) // without waiting for the cancel
			cancelled := e.await(reply)
			equal(t, string(cancelled.Result), `{"stopReason":"cancelled"}`)
			lacks(t, strings.Join(e.shown()[:cancelled.before].transcript(), "\n"), "(pending)", "(in_progress)")
			equal(t, e.await(next).stopReason(), "end_turn")
			contains(t, w.model.Last().Body, "KEPT")
			equal(t, []string{w.read("kept.txt"), w.read("never")}, []string{"KEPT", ""})
		})
	}
}

func TestCutAnswerIsContinuedAndNeverShownTwice(t *testing.T) {
	for name, retry := range map[string]llmtest.Script{
		"continues":              llmtest.Say("brown ", "fox."),
		"starts at the last cut": llmtest.Say("quick brown fox."),
		"starts over":            llmtest.Say("The ", "quick br", "own fox."),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Queue(llmtest.Cut("The "), llmtest.Cut("quick "), llmtest.Say("The"), retry)
			e := w.editor()
			id := e.newSession()
			equal(t, e.prompt(id, "Go.").text(), "The quick brown fox.")
			equal(t, w.editor().load(id).text(), "The quick brown fox.")
		})
	}
}

func TestReplyWithoutAnAnswerIsNoSuccess(t *testing.T) {
	for name, script := range map[string]llmtest.Script{
		"empty":         llmtest.Finish("STOP", ""),
		"thoughts only": llmtest.Think("Hm.", llmtest.Finish("STOP", "")),
		"unknown end":   llmtest.Finish("OTHER", "Text."),
		"daily quota":   llmtest.DailyQuota(),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Set(script)
			e := w.editor()
			id := e.newSession()
			e.fails("session/prompt", promptOf(id, "Go."))
			if n := len(w.model.Requests()); n > 3 || name == "daily quota" && n > 1 {
				t.Errorf("it took %d requests to give up", n)
			}
			w.model.Set(llmtest.Say("Fine."))
			e.prompt(id, "Again.")
		})
	}
}

func TestBlockedPromptDoesNotBlockTheNext(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Raw(200, `data: {"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`+"\n\n"))
	e := w.editor()
	id := e.newSession()
	equal(t, e.ok("session/prompt", promptOf(id, "FORBIDDEN")).stopReason(), "refusal")
	e = w.editor()
	equal(t, e.load(id).transcript(), []string{"user: FORBIDDEN", "thought: Pollux: The model refused to answer (PROHIBITED_CONTENT).\n"})
	e.prompt(id, "Something else.")
	lacks(t, w.model.Last().Body, "FORBIDDEN")
}

func TestRejectedImageDoesNotPoisonTheSession(t *testing.T) {
	for _, complaint := range []string{"Provided image is not valid.", "Request contains an invalid argument."} {
		t.Run(complaint, func(t *testing.T) {
			w := newWorld(t)
			w.model.Set(rejecting(complaint, func(body string) bool { return strings.Contains(body, "iVBORw0KGgo=") }))
			e := w.editor()
			id := e.newSession()
			image := obj{"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="}
			failure := e.fails("session/prompt", obj{"sessionId": id, "prompt": []obj{{"type": "text", "text": "WORDS"}, image}})
			contains(t, failure.Message, complaint)
			e = w.editor()
			contains(t, e.load(id).json(), "iVBORw0KGgo=")
			e.prompt(id, "Never mind.")
			contains(t, w.model.Last().Body, "WORDS")
			lacks(t, w.model.Last().Body, "iVBORw0KGgo=")
		})
	}
}

func TestRepeatingModelIsStopped(t *testing.T) {
	w := newWorld(t)
	w.model.Set(llmtest.UseAll(readCall("missing.txt")))
	e := w.editor()
	equal(t, e.ok("session/prompt", promptOf(e.newSession(), "Go.")).stopReason(), "max_turn_requests")
	equal(t, len(w.model.Requests()), 5)
}

func TestStepsAreLimited(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"model": {"maxSessionTurns": 7}}`)
	var n atomic.Int32
	w.model.Set(func(_ *llmtest.Request, r *llmtest.Response) { r.Use(readCall(fmt.Sprint(n.Add(1)))) })
	equal(t, w.run("-p", "Go.").status, 53)
	equal(t, n.Load(), 7)
}

func TestBadCallsGetErrorsAndTheTurnGoesOn(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	results := e.use(e.newSession(),
		llmtest.Call{Name: "teleport"},
		llmtest.Call{Name: "read_file", Args: llmtest.Args{"file_path": 7}},
		llmtest.Call{Name: "write_todos", Args: llmtest.Args{"todos": []obj{{"description": "x", "status": "maybe"}}}})
	contains(t, results, `no tool "teleport"`, "file_path", "in_progress")
}

func TestModes(t *testing.T) {
	needsShell(t)
	for mode, want := range map[string]struct {
		asked       int
		edited, ran string
	}{"default": {2, "", ""}, "autoEdit": {1, "x", ""}, "yolo": {0, "x", "y\n"}, "plan": {0, "", ""}} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			e := w.editor()
			id := e.newSession()
			e.ok("session/set_mode", obj{"sessionId": id, "modeId": mode})
			e = w.editor()
			e.answer("cancel")
			e.load(id)
			e.use(id, writeCall("edited", "x"), shellCall("echo y > ran"))
			equal(t, []any{len(e.asked()), w.read("edited"), w.read("ran")}, []any{want.asked, want.edited, want.ran})
		})
	}
}

func TestYoloFlagDoesNotOutliveItsRun(t *testing.T) {
	w := newWorld(t)
	w.ok("--yolo", "-p", "Go.")
	w.model.Queue(llmtest.UseAll(writeCall("made", "x")))
	w.ok("--resume", "-p", "Again.")
	equal(t, w.read("made"), "")
}

func TestPlanModeEndsOnlyWithApproval(t *testing.T) {
	w := newWorld(t)
	e := w.editor("--approval-mode", "auto_edit")
	id := e.newSession()
	leave := llmtest.Call{Name: "exit_plan_mode", Args: llmtest.Args{"plan": "THE PLAN"}}
	e.answer("cancel")
	e.use(id, llmtest.Call{Name: "enter_plan_mode"}, leave, writeCall("made", "x"))
	contains(t, e.asked()[0], "THE PLAN")
	equal(t, w.read("made"), "")

	e.answer("proceed_once")
	e.use(id, leave, writeCall("made", "x"))
	contains(t, w.model.Last().Messages[2].Results()[0].Output, "Plan mode is on")
	contains(t, w.model.Last().Results()[0].Output, "Edits run without approval")
	equal(t, []any{w.read("made"), len(e.asked())}, []any{"x", 2})
	modes := e.shown().of("current_mode_update")
	contains(t, modes[0].raw, "plan")
	contains(t, modes[1].raw, "autoEdit")
}

func rejecting(complaint string, refuses func(body string) bool) llmtest.Script {
	return func(request *llmtest.Request, response *llmtest.Response) {
		if refuses(request.Body) {
			response.Fail(400, complaint)
		} else {
			response.Say("OK")
		}
	}
}

func TestRejectedTextIsDroppedOnlyIfThatHelps(t *testing.T) {
	w := newWorld(t)
	const complaint = "Request contains an invalid argument."
	w.model.Set(llmtest.Fail(400, complaint))
	equal(t, []int{w.run("-p", "INNOCENT").status, w.run("-r", "-p", "Again.").status}, []int{1, 1})
	w.model.Set(rejecting(complaint, func(body string) bool { return strings.Contains(body, "POISON") }))
	w.ok("-r", "-p", "Once more.")
	equal(t, w.run("-r", "-p", "POISON").status, 1)
	contains(t, w.run("-r", "-p", "Hello?").stderr, "left out", complaint)
	equal(t, w.run("-r", "-p", "Still there?"), exit{stdout: "OK\n"})
	contains(t, w.model.Last().Body, "INNOCENT")
}

func TestOldImagesMakeRoomForNew(t *testing.T) {
	w := newWorld(t)
	w.model.Set(rejecting("Request payload size exceeds the limit: 1048576 bytes.", func(body string) bool { return strings.Count(body, "image/png\",") > 2 }))
	e := w.editor()
	id := e.newSession()
	for i := range 5 {
		data := fmt.Sprintf("iVBORw0KGgo%d", i)
		e.ok("session/prompt", obj{"sessionId": id, "prompt": []obj{{"type": "image", "mimeType": "image/png", "data": data}}})
		contains(t, w.model.Last().Body, data)
	}
	lacks(t, w.model.Last().Body, "iVBORw0KGgo0")
}

func TestApprovingAPlanRestoresNoOlderMode(t *testing.T) {
	w := newWorld(t)
	e := w.editor("--yolo")
	id := e.newSession()
	e.use(id, llmtest.Call{Name: "enter_plan_mode"})
	e.ok("session/set_mode", obj{"sessionId": id, "modeId": "default"})
	e.ok("session/set_mode", obj{"sessionId": id, "modeId": "plan"})
	e.use(id, llmtest.Call{Name: "exit_plan_mode", Args: llmtest.Args{"plan": "P"}}, writeCall("made", "x"))
	equal(t, len(e.asked()), 2)
}
