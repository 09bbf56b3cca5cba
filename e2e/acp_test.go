package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

func TestPipelinedRequestsAreAnsweredAfterEndOfInput(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	w.setenv("GEMINI_API_KEY=")
	e := w.spawn()
	hello := e.send("initialize", obj{"protocolVersion": 65535, "clientCapabilities": obj{}})
	login := e.send("authenticate", obj{"methodId": "gemini-api-key", "_meta": obj{"api-key": "KEY-OF-THE-EDITOR"}})
	created := e.send("session/new", e.where(""))
	loaded := e.send("session/load", e.where(id))
	mode := e.send("session/set_mode", obj{"sessionId": id, "modeId": "plan"})
	prompted := e.send("session/prompt", promptOf(id, "Last words."))
	e.exit()
	contains(t, string(e.await(hello).Result), `"protocolVersion":1,`)
	for _, reply := range []chan message{login, created, loaded, mode, prompted} {
		equal(t, e.await(reply).Error, nil)
	}
	equal(t, e.cmd.ProcessState.ExitCode(), 0)
	contains(t, w.read(w.log(id)), "Last words.")
	lacks(t, fmt.Sprint(w.stored()), "KEY-OF-THE-EDITOR")
}

func TestBadRequestsGetTheirErrors(t *testing.T) {
	w := newWorld(t)
	e := w.editorWith(obj{"plan": true, "terminal": "no", "session": 7}, "--debug")
	id := e.newSession()
	equal(t, e.fails("_no/such", obj{}).Code, -32601)
	for _, bad := range []struct {
		method string
		params any
	}{
		{"initialize", obj{}},
		{"authenticate", obj{"methodId": "magic"}},
		{"session/new", obj{"cwd": "relative"}},
		{"session/new", []int{1}},
		{"session/new", e.where("", obj{"systemPrompt": obj{"mode": "sideways", "content": []obj{{"type": "text", "text": "x"}}}})},
		{"session/load", e.where("")},
		{"session/list", obj{"cursor": "nonsense"}},
		{"session/prompt", obj{"sessionId": id}},
		{"session/prompt", promptOf(id, " ")},
		{"session/prompt", obj{"sessionId": id, "prompt": []obj{{"type": "hologram"}}}},
		{"session/set_mode", obj{"sessionId": id, "modeId": "reckless"}},
		{"session/set_config_option", obj{"sessionId": id, "configId": "thinking", "value": "deep"}},
		{"session/set_config_option", obj{"sessionId": id, "configId": "colour", "value": "red"}},
		{"session/set_title", obj{"sessionId": id, "title": " \n"}},
	} {
		if failure := e.fails(bad.method, bad.params); failure.Code != -32602 {
			t.Errorf("%v gave %+v", bad, failure)
		}
	}
	e.sendLine(obj{"jsonrpc": "2.0", "method": "_unknown/notification"})
	e.sendLine(obj{"jsonrpc": "2.0", "id": "text-id", "method": "auth/status"})
	eventually(t, "the answer to a string id", func() bool { return len(e.requests("")) > 0 })
	e.prompt(id, "Still here?")
	equal(t, len(e.requests("")), 1)
}

func TestAuthentication(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	w.setenv("GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL=")
	e := w.editor()
	contains(t, string(e.ok("auth/status", obj{}).Result), `"unauthenticated"`)
	e.load(id)
	for _, failure := range []rpcError{
		e.fails("session/new", e.where("")),
		e.fails("session/prompt", promptOf(id, "Hi.")),
		e.fails("authenticate", obj{"methodId": "gemini-api-key"}),
		e.fails("authenticate", obj{"methodId": "oauth-personal"}),
	} {
		equal(t, failure.Code, -32000)
		contains(t, failure.Message, "GEMINI_API_KEY")
	}
	e.ok("authenticate", obj{"methodId": "gateway", "_meta": obj{"gateway": obj{"baseUrl": w.model.URL, "headers": obj{"Authorization": "Bearer T"}}}})
	e.prompt(id, "Hi.")
	e.ok("logout", obj{})
	equal(t, e.fails("session/prompt", promptOf(id, "Hi.")).Code, -32000)
	eventually(t, "both changes", func() bool { return len(e.requests("auth/status_update")) == 2 })
	changes := e.requests("auth/status_update")
	contains(t, changes[0], `"authenticated"`)
	contains(t, changes[1], `"unauthenticated"`)
	lacks(t, changes[0], "Bearer T")
}

func TestNoUpdatePrecedesItsSession(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	var replies []chan message
	for range 500 {
		replies = append(replies, e.send("session/new", e.where("")))
	}
	for _, reply := range replies {
		m := e.await(reply)
		id := decode[struct{ SessionID string }](m.Result).SessionID
		if slices.ContainsFunc(e.shown()[:m.before], func(u update) bool { return u.SessionID == id }) {
			t.Errorf("an update for %s came before its response", id)
		}
	}
	eventually(t, "every list of commands", func() bool { return len(e.shown().of("available_commands_update")) == len(replies) })
}

func TestSettingsReturnOnLoad(t *testing.T) {
	w := newWorld(t)
	extra := w.path("~/extra")
	w.write("~/extra/a.txt", "FROM THE EXTRA FOLDER")
	e := w.editor("-m", "flash-lite")
	id := e.newSession(obj{
		"additionalDirectories": []string{extra},
		"systemPrompt":          obj{"mode": "append", "content": []obj{{"type": "text", "text": "SPEAK FRENCH"}}},
	})
	e.ok("session/set_model", obj{"sessionId": id, "modelId": "pro"})
	options := e.ok("session/set_config_option", obj{"sessionId": id, "configId": "thinking", "value": "low"})
	contains(t, string(options.Result), `"id":"mode"`, `"currentValue":"pro"`, `"currentValue":"low"`)
	e.kill()

	e = w.editor("-m", "flash-lite")
	contains(t, string(e.ok("session/resume", e.where(id, obj{"additionalDirectories": []string{extra}})).Result), `"currentModelId":"pro"`, `"currentValue":"low"`)
	contains(t, e.use(id, readCall(extra+"/a.txt")), "FROM THE EXTRA FOLDER")
	contains(t, w.model.Last().System, "You are Pollux", "SPEAK FRENCH")
	contains(t, w.model.Last().Model, "pro")
	equal(t, w.model.Last().Thinking, "low")

	equal(t, len(e.asked()), 0)

	before := w.model.Last().System
	e.load(id, obj{"systemPrompt": obj{"mode": "override", "content": []obj{{"type": "text", "text": "ONLY THIS"}}}})
	e.answer("cancel")
	lacks(t, e.use(id, readCall(extra+"/a.txt")), "FROM THE EXTRA FOLDER")
	equal(t, len(e.asked()), 1)
	equal(t, w.model.Last().System, before) // requests only grow
	contains(t, fmt.Sprint(w.model.Last().Messages), "ONLY THIS")
}

func TestRoutineNoticesStayOffStandardError(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "x")
	w.model.Queue(llmtest.RateLimit(time.Millisecond))
	e := w.editor()
	id := e.newSession()
	e.prompt(id, "See @a.txt and @missing.txt")
	e.stall(id, "More.", "Half")
	e.kill()
	again := w.editor()
	again.ok("session/list", obj{})
	again.load(id)
	again.prompt(id, "Go on.")
	again.exit()
	equal(t, e.stderr.String()+again.stderr.String(), "")
}

func TestListingTitlesAndPaging(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	equal(t, string(e.ok("session/list", obj{}).Result), `{"sessions":[]}`)
	var ids []string
	for i := range 103 {
		ids = append(ids, e.newSession())
		contains(t, e.prompt(ids[i], fmt.Sprint("Task\n", i)).of("session_info_update").json(), fmt.Sprint(`"Task `, i, `"`))
	}
	e.prompt(e.newSession(obj{"cwd": w.home}), "Elsewhere.")
	equal(t, string(w.editor().ok("session/set_title", obj{"sessionId": ids[0], "title": " New\tname "}).Result), `{"title":"New name"}`)
	e.prompt(ids[0], "More.")

	var listed, titles []string
	for params := (obj{"cwd": w.project}); params["cursor"] != ""; {
		page := decode[struct {
			Sessions   []struct{ SessionID, Title string }
			NextCursor string
		}](e.ok("session/list", params).Result)
		for _, s := range page.Sessions {
			listed, titles = append(listed, s.SessionID), append(titles, s.Title)
		}
		params["cursor"] = page.NextCursor
	}
	equal(t, slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(ids)))
	equal(t, titles[0], "New name")
}

func TestFork(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	e, before := w.editor(), w.read(w.log(id))
	fork := decode[struct{ SessionID string }](e.ok("session/fork", e.where(id)).Result).SessionID
	e.prompt(fork, "Branch.")
	equal(t, w.model.Last().Transcript(), []string{"user: First question.", "model: First answer.", "user: Branch."})
	equal(t, w.read(w.log(id)), before)
}

func TestEveryWayToEndATurn(t *testing.T) {
	for name, end := range map[string]func(e *editor, id string){
		"cancel_request": func(e *editor, _ string) {
			e.sendLine(obj{"jsonrpc": "2.0", "method": "$/cancel_request", "params": obj{"requestId": e.lastID}})
		},
		"close":        func(e *editor, id string) { e.ok("session/close", obj{"sessionId": id}) },
		"end of input": func(e *editor, _ string) { e.exit() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			e := w.editor()
			id := e.newSession()
			reply := e.stall(id, "Go.", "Half")
			end(e, id)
			m := e.await(reply)
			equal(t, m.stopReason(), "cancelled")
			equal(t, e.shown()[m.before:].transcript(), nil)
			equal(t, w.editor().load(id).transcript(), []string{"user: Go.", "agent: Half"})
		})
	}
}

func TestSessionsDoNotBlockEachOther(t *testing.T) {
	w := newWorld(t)
	w.write("~/other/.gemini/settings.json", `{"model": {"name": "gemini-2.5-pro"}}`)
	e := w.editor()
	e.stall(e.newSession(), "Slow.", "Half")
	e.prompt(e.newSession(obj{"cwd": w.path("~/other")}), "Quick.")
	equal(t, []string{w.model.Requests()[0].Model, w.model.Last().Model}, []string{"gemini-3.8-flash", "gemini-2.5-pro"})
}

func TestPlanAndUsage(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Use("write_todos", llmtest.Args{"todos": []obj{{"description": "Fix", "status": "in_progress"}, {"description": "Skip", "status": "cancelled"}}}))
	e := w.editor()
	id := e.newSession()
	result := decode[struct {
		Usage struct{ InputTokens int }
		Meta  struct {
			Quota struct {
				TokenCount struct {
					Input int `json:"input_tokens"`
				} `json:"token_count"`
			}
		} `json:"_meta"`
	}](e.ok("session/prompt", promptOf(id, "Go.")).Result)
	sent := w.model.Requests()[0].Tokens + w.model.Last().Tokens
	equal(t, []int{result.Usage.InputTokens, result.Meta.Quota.TokenCount.Input}, []int{sent, sent})
	contains(t, e.shown().of("usage_update").json(), `"size":1048576`)
	contains(t, w.editor().load(id).of("plan").json(), `"content":"Fix","priority":"medium","status":"in_progress"`, "Skip (cancelled)")
}

func TestAskUser(t *testing.T) {
	w := newWorld(t)
	ask := llmtest.Call{Name: "ask_user", Args: llmtest.Args{"questions": []obj{
		{"question": "Which?", "header": "DB", "type": "choice", "multiSelect": true, "options": []obj{{"label": "pg"}, {"label": "lite"}}},
		{"question": "Sure?", "header": "Go", "type": "yesno"},
	}}}
	plain := w.editor()
	contains(t, plain.use(plain.newSession(), ask), "no tool")

	e := w.editorWith(obj{"elicitation": obj{"form": obj{}}})
	e.handle("elicitation/create", func(json.RawMessage) (any, *rpcError) {
		return obj{"action": "accept", "content": obj{"q1": []string{"pg", "lite"}, "q2": "No"}}, nil
	})
	equal(t, e.use(e.newSession(), ask), "Which?\n> pg, lite\nSure?\n> No")
}

func TestFailedPermissionRequestIsARefusal(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	e.answer("no_such_option")
	e.use(id, writeCall("made", "x"))
	e.handle("session/request_permission", func(json.RawMessage) (any, *rpcError) { return nil, &rpcError{-32603, "broken"} })
	contains(t, e.use(id, writeCall("made", "x")), "could not be asked")
	equal(t, w.read("made"), "")
}

func TestSlowReaderLosesNothing(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	var chunks []string
	for i := range 3000 {
		chunks = append(chunks, fmt.Sprintf("%0200d", i))
	}
	sent := make(chan struct{})
	w.model.Queue(func(_ *llmtest.Request, r *llmtest.Response) {
		r.Text(chunks[:400]...) // more than a pipe holds
		close(sent)
		r.Say(chunks[400:]...)
	})
	cmd := w.command("--acp")
	in, out := json.NewEncoder(must(cmd.StdinPipe())), bufio.NewScanner(must(cmd.StdoutPipe()))
	out.Buffer(nil, 1<<20)
	check(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	check(in.Encode(obj{"jsonrpc": "2.0", "id": 1, "method": "session/resume", "params": obj{"sessionId": id, "cwd": w.project}}))
	check(in.Encode(obj{"jsonrpc": "2.0", "id": 2, "method": "session/prompt", "params": promptOf(id, "Go.")}))
	<-sent
	var shown updates
	for out.Scan() && !strings.Contains(out.Text(), "stopReason") {
		shown = append(shown, decode[struct{ Params struct{ Update update } }](out.Bytes()).Params.Update)
	}
	equal(t, shown.text() == strings.Join(chunks, ""), true)
}

func TestModeChangedElsewhereIsAnnounced(t *testing.T) {
	w := newWorld(t)
	first, second := w.editor(), w.editor()
	id := first.newSession()
	second.load(id)
	second.ok("session/set_mode", obj{"sessionId": id, "modeId": "yolo"})
	contains(t, first.prompt(id, "Go.").of("current_mode_update").json(), "yolo")
	contains(t, w.run("--resume", id, "-p", "Go.").stderr, "yolo")
}
