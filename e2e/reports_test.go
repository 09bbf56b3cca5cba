package e2e

// These tests pin faults that users of other agents have reported, and what
// editors and conformance suites are known to rely on.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

func TestResumingAndListingCostNoSession(t *testing.T) {
	w := newWorld(t)
	ids := []string{"first", "second"}
	asked := map[string][]string{}
	for i := range 20 {
		id, flag, prompt := ids[i%2], "--resume", fmt.Sprint("Question ", i)
		if i < len(ids) {
			flag = "--session-id"
		}
		w.ok(flag, id, "-p", prompt)
		asked[id] = append(asked[id], "user: "+prompt, "agent: OK")
		contains(t, w.ok("--list-sessions"), "["+id+"]")
		if i%5 == 0 {
			w.oneTurn()
		}
	}
	e := w.editor()
	for _, id := range ids {
		equal(t, e.load(id).transcript(), asked[id])
	}
}

func TestOldSessionsDoNotExpire(t *testing.T) {
	w := newWorld(t)
	const age = 2 * 365 * 24 * time.Hour
	then, id := time.Now().Add(-age), w.oneTurn()
	ours, theirs := w.log(id), w.geminiChat(geminiID, age).turn("Q1", "A1").path
	w.write(ours, regexp.MustCompile(`\d{4}-\d\d-\d\dT`).ReplaceAllString(w.read(ours), then.Format("2006-01-02T")))
	check(os.Chtimes(ours, then, then))
	check(os.Chtimes(theirs, then, then))
	before := []string{w.read(ours), w.read(theirs)}

	w.oneTurn()
	w.ok("-p", "Go.")
	w.ok("sessions", "list", "--all")
	w.run("doctor")
	contains(t, w.ok("--list-sessions"), "days ago) ["+id+"]", "days ago) ["+geminiID+"]")
	e := w.editor()
	equal(t, e.load(id).transcript(), []string{"user: First question.", "agent: First answer."})
	equal(t, e.load(geminiID).transcript(), []string{"user: Q1", "agent: A1"})
	equal(t, []string{w.read(ours), w.read(theirs)}, before)
}

func TestDeletedIDsAreNotListedOrHandedOutAgain(t *testing.T) {
	w := newWorld(t)
	var seen sync.Map
	w.atOnce(4, func(w *world, _ int) {
		e := w.editor()
		for i := range 250 {
			id := e.newSession()
			if _, again := seen.LoadOrStore(id, true); again {
				w.t.Errorf("%s was handed out twice", id)
			}
			if i == 0 {
				e.prompt(id, "Go.")
				contains(w.t, string(e.ok("session/list", obj{}).Result), id)
			}
			e.ok("session/delete", obj{"sessionId": id})
			equal(w.t, e.fails("session/load", e.where(id)).Code, -32002)
		}
	})
	equal(t, string(w.editor().ok("session/list", obj{}).Result), `{"sessions":[]}`)
}

// Clients start a blank session when a load fails, and most prefer resume.
func TestEmptyBusyAndDamagedSessionsOpen(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	created := e.send("session/new", e.where(""))
	e.exit()
	empty := decode[struct{ SessionID string }](e.await(created).Result).SessionID
	damaged, busy := w.oneTurn(), w.oneTurn()
	w.write(w.log(damaged), "\x00"+w.read(w.log(damaged))[1:]+`{"id":"torn`)
	owner := w.editor()
	owner.load(busy)
	owner.stall(busy, "Slow.", "Half")

	e = w.editor()
	for _, id := range []string{empty, damaged, busy} {
		e.ok("session/resume", e.where(id))
	}
	equal(t, e.shown().transcript(), nil)
	equal(t, e.load(busy).text(), "First answer.Half")
	e.prompt(empty, "Hello.")
	e.prompt(damaged, "Go on.")
	sent := w.model.Last().Transcript()
	contains(t, sent[0], "user: First question.") // the state of the project follows it
	equal(t, sent[1:], []string{"model: First answer.", "user: Go on."})
}

func TestCallsAndResultsPairUpWhereverABatchEnds(t *testing.T) {
	for _, ending := range []string{"deny", "cancel", "kill"} {
		for point := range 3 {
			t.Run(fmt.Sprint(ending, " at call ", point+1), func(t *testing.T) {
				w := newWorld(t)
				id := endBatch(w, ending, point)
				e := w.editor()
				e.load(id)
				e.prompt(id, "Go on.")
				results := w.model.Last().Messages[2].Results()
				equal(t, len(results), 3)
				for i, result := range results {
					ran := i < point || ending == "deny" && i > point // after a rejection the user is asked about the rest
					equal(t, []bool{result.Error == "", w.read(fmt.Sprint("file", i)) == "x"}, []bool{ran, ran})
				}
				e.prompt(id, "/compress")
				contains(t, e.use(id, readCall("missing")), "missing")
			})
		}
	}
}

// endBatch has the model ask for three edits, and approves those before point.
func endBatch(w *world, ending string, point int) (id string) {
	w.model.Queue(llmtest.UseAll(writeCall("file0", "x"), writeCall("file1", "x"), writeCall("file2", "x")))
	e := w.editor()
	e.handle("session/request_permission", func(json.RawMessage) (any, *rpcError) {
		option := "proceed_once"
		if len(e.asked()) == point+1 {
			if ending != "deny" {
				return nil, nil
			}
			option = "cancel"
		}
		return obj{"outcome": obj{"outcome": "selected", "optionId": option}}, nil
	})
	id = e.newSession()
	reply := e.send("session/prompt", promptOf(id, "Go."))
	eventually(w.t, "the question", func() bool { return len(e.asked()) > point })
	if ending == "cancel" {
		e.cancel(id)
	}
	if ending != "kill" {
		e.await(reply)
	}
	e.kill()
	return id
}

func TestImageFromAToolThatTheAPIRejectsIsLeftOut(t *testing.T) {
	w := newWorld(t)
	w.write("a.png", filesPNG())
	w.model.Set(func(request *llmtest.Request, response *llmtest.Response) {
		if strings.Contains(request.Body, "inlineData") {
			response.Fail(400, "Unable to process input image.")
		} else {
			response.Say("Fine.")
		}
	})
	w.model.Queue(llmtest.UseAll(readCall("a.png")))
	got := w.run("-p", "Look.")
	equal(t, got.stdout, "Fine.\n")
	contains(t, got.stderr, "Unable to process input image")
	equal(t, w.run("--resume", "-p", "Go on."), exit{stdout: "Fine.\n"})
}

func TestOnlyAWholeAnswerExitsZero(t *testing.T) {
	for name, broken := range map[string]llmtest.Script{
		"thoughts only": llmtest.Think("Hm.", llmtest.Finish("STOP", "")),
		"cut":           llmtest.Cut("The "),
		"error in the stream": func(_ *llmtest.Request, response *llmtest.Response) {
			response.Text("The ")
			response.Fail(503, "Overloaded.")
		},
		"429 without details": llmtest.Fail(429, "Slow down."),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.settings(`{"general": {"maxAttempts": 2}}`)
			w.model.Queue(broken, llmtest.Say("The answer."))
			equal(t, w.ok("-p", "Go."), "The answer.\n")
			w.model.Set(broken)
			got := w.run("-p", "Go.", "-o", "stream-json")
			equal(t, []int{got.status, len(failures(t, "stream-json", got.stdout)), len(w.model.Requests())}, []int{1, 1, 4})
		})
	}
}

func TestRefusedKeyEndsInOneResult(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Key: "the-right-key"})
	w.allowRejections = true
	w.setenv("GEMINI_API_KEY=a-wrong-key")
	for _, format := range []string{"json", "stream-json"} {
		got := w.run("-p", "Go.", "-o", format)
		results := failures(t, format, got.stdout)
		equal(t, []int{got.status, len(results)}, []int{1, 1})
		contains(t, strings.Join(results, ""), "GEMINI_API_KEY")
	}
	equal(t, len(w.model.Rejected()), 2)
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	w := newWorld(t)
	const wait = time.Second // well above the first back-off
	w.model.Queue(llmtest.RateLimit(wait))
	started := time.Now()
	equal(t, w.ok("-p", "Go."), "OK\n")
	if took := time.Since(started); took < wait {
		t.Errorf("it tried again within %v", took)
	}
}

func TestBackgroundOutputSendsNothingAfterTheResponse(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	w.model.Queue(llmtest.UseAll(shellCall("while echo tick; do echo >>ticks; sleep 0.02; done & echo started")))
	answered := e.ok("session/prompt", promptOf(id, "Go.")).before
	ticks := len(w.read("ticks"))
	eventually(t, "the job to go on printing", func() bool { return len(w.read("ticks")) > ticks+20 })
	e.exit()
	equal(t, e.shown()[answered:].json(), "")
}

func TestPlainClientGetsOnlyWhatEveryClientKnows(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write(".gemini/commands/broken.toml", "prompt = ")
	w.model.Queue(
		llmtest.Fail(503, "Overloaded."),
		llmtest.Think("Hm.", llmtest.UseAll(writeCall("a.txt", "x"), readCall("a.txt"), shellCall("echo hi"))),
		llmtest.Use("write_todos", llmtest.Args{"todos": []obj{{"description": "Fix", "status": "pending"}}}),
		delegate("generalist"), llmtest.UseAll(replaceCall("a.txt", "x", "y")))
	e := w.editor()
	id := e.newSession()
	e.prompt(id, "Go.")
	e.prompt(id, "/compress")
	e.ok("session/set_mode", obj{"sessionId": id, "modeId": "plan"})
	e.ok("logout", obj{})
	e.load(id)
	e.exit()

	equal(t, w.read("a.txt"), "y")
	ungated := strings.Fields(`user_message_chunk agent_message_chunk agent_thought_chunk tool_call tool_call_update plan
		available_commands_update current_mode_update config_option_update session_info_update usage_update`)
	for _, u := range e.shown() {
		if !slices.Contains(ungated, u.Type) || u.SessionID != id {
			t.Errorf("the client did not ask for %s", u.raw)
		}
	}
	for _, m := range e.received {
		equal(t, m.Method, "session/request_permission")
	}
	sent := e.shown().json() + strings.Join(e.asked(), "")
	lacks(t, sent, `"type":"terminal"`, `"type":"session"`, `"type":"boolean"`)
	paths := regexp.MustCompile(`"path":("[^"]*")`).FindAllStringSubmatch(sent, -1)
	equal(t, len(paths) > 0, true)
	for _, path := range paths {
		equal(t, decode[string](path[1]), w.path("a.txt"))
	}
}

func TestHandshakeNeedsNoSetUp(t *testing.T) {
	w := newWorld(t)
	w.setenv("GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL=")
	for _, flag := range []string{"--acp", "--experimental-acp"} {
		hello := `{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":2,"clientCapabilities":{}}}`
		got := decode[struct {
			ID     string
			Result struct {
				ProtocolVersion int
				AuthMethods     []struct{ ID, Type string }
			}
		}](w.pipe(hello+"\n", flag).stdout)
		equal(t, []any{got.ID, got.Result.ProtocolVersion}, []any{"a", 1})
		// CodeCompanion stops without the last, and a terminal method needs a capability.
		equal(t, got.Result.AuthMethods, []struct{ ID, Type string }{
			{ID: "gemini-api-key"}, {ID: "vertex-ai"}, {ID: "gateway"},
			{ID: "anthropic-api-key"}, {ID: "openai-api-key"}, {ID: "oauth-personal"},
		})
	}
	equal(t, w.stored(), nil)
}

func TestEditorsStdioServerWorksInAnUntrustedFolderAndDelaysNoSession(t *testing.T) {
	w := newWorld(t)
	w.setenv("GEMINI_CLI_TRUST_WORKSPACE=false")
	script := w.mcpScript("ide", []obj{{"name": "t"}})["args"].([]string)
	gate := filepath.Join(w.home, "gate")
	args := append([]string{"-c", `until [ -e "$0" ]; do sleep 0.02; done; exec sh "$@"`, gate}, script...)
	servers := obj{"mcpServers": []obj{{"name": "ide", "command": "/bin/sh", "args": args, "env": []obj{{"name": "OWN", "value": "mine"}}}}}
	loaded, e := w.oneTurn(), w.editor()
	created := e.newSession(servers)
	e.load(loaded, servers)
	w.write(gate, "")
	for _, id := range []string{created, loaded} {
		equal(t, e.use(id, llmtest.Call{Name: "mcp_ide_t"}), "key=[] own=[mine]")
	}
	// Had either request waited, it would have given up on the server and said so.
	e.exit()
	lacks(t, e.shown().json()+e.stderr.String(), "no answer")
}
