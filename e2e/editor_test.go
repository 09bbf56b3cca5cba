package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"pollux/internal/llm/llmtest"
)

// obj is JSON that a test spells out, wrong shapes included.
type obj = map[string]any

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// message is any line from the agent.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *rpcError       `json:"error"`

	before int // how many updates had arrived when this did
}

// handler answers a request from the agent. With two nils it leaves it unanswered.
type handler func(params json.RawMessage) (any, *rpcError)

// editor is an ACP client and the process that it drives.
type editor struct {
	*world
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr bytes.Buffer // read it only after exit or kill
	exited chan struct{}

	mu       sync.Mutex
	lastID   int
	protocol protocol
	waiting  map[string]chan message
	methods  map[string]string // of our requests, by id
	handlers map[string]handler
	received []message // requests and notifications other than updates, and stray responses
	updates  updates
}

// editor starts the agent with no client capabilities. It allows each call once.
func (w *world) editor(args ...string) *editor { return w.editorWith(obj{}, args...) }

func (w *world) editorWith(capabilities obj, args ...string) *editor {
	w.t.Helper()
	e := w.spawn(args...)
	e.ok("initialize", obj{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

// spawn starts the agent and sends nothing.
func (w *world) spawn(args ...string) *editor {
	e := &editor{world: w, exited: make(chan struct{}), waiting: map[string]chan message{}, methods: map[string]string{}, handlers: map[string]handler{}}
	e.answer("proceed_once")
	e.cmd = w.command(append([]string{"--acp"}, args...)...)
	e.stdin, e.cmd.Stderr = must(e.cmd.StdinPipe()), &e.stderr
	stdout := bufio.NewReaderSize(must(e.cmd.StdoutPipe()), 1<<16)
	check(e.cmd.Start())
	go func() {
		defer close(e.exited)
		for line, err := stdout.ReadBytes('\n'); err == nil; line, err = stdout.ReadBytes('\n') {
			e.receive(line)
		}
		_ = e.cmd.Wait() // tests look at ProcessState
	}()
	w.t.Cleanup(e.kill)
	return e
}

func (e *editor) receive(line []byte) {
	var m message
	if err := json.Unmarshal(line, &m); err != nil {
		e.t.Errorf("not JSON on standard output: %q", line)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	m.before = len(e.updates)
	if err := e.protocol.validate(m, e.methods[string(m.ID)]); err != nil {
		e.t.Errorf("%.500s breaks the schema: %v", line, err)
	}
	switch reply := e.waiting[string(m.ID)]; {
	case m.Method == "session/update":
		params := decode[struct {
			SessionID string
			Update    update
		}](m.Params)
		params.Update.SessionID, params.Update.raw = params.SessionID, string(m.Params)
		e.updates = append(e.updates, params.Update)
	case m.Method == "" && reply != nil:
		delete(e.waiting, string(m.ID))
		reply <- m
	default:
		e.received = append(e.received, m)
		if m.Method != "" && m.ID != nil {
			go e.serve(m, e.handlers[m.Method])
		}
	}
}

func (e *editor) serve(m message, handle handler) {
	if handle == nil {
		e.t.Errorf("the agent called %s, which was not offered", m.Method)
		return
	}
	if result, failure := handle(m.Params); failure != nil {
		e.sendLine(obj{"jsonrpc": "2.0", "id": m.ID, "error": failure})
	} else if result != nil {
		e.sendLine(obj{"jsonrpc": "2.0", "id": m.ID, "result": result})
	}
}

func (e *editor) handle(method string, h handler) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.handlers[method] = h
}

// answer picks this option in every permission request; "" leaves them unanswered.
func (e *editor) answer(optionID string) {
	e.handle("session/request_permission", func(json.RawMessage) (any, *rpcError) {
		if optionID == "" {
			return nil, nil
		}
		return obj{"outcome": obj{"outcome": "selected", "optionId": optionID}}, nil
	})
}

// requests returns the parameters of the agent's messages of one method so far.
func (e *editor) requests(method string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var params []string
	for _, m := range e.received {
		if m.Method == method {
			params = append(params, string(m.Params))
		}
	}
	return params
}

// asked returns the permission requests so far.
func (e *editor) asked() []string { return e.requests("session/request_permission") }

func (e *editor) sendLine(m obj) {
	_, _ = e.stdin.Write(append(must(json.Marshal(m)), '\n')) // a dead agent shows in await
}

func (e *editor) send(method string, params any) chan message {
	reply := make(chan message, 1)
	e.mu.Lock()
	e.lastID++
	id := e.lastID
	e.waiting[fmt.Sprint(id)], e.methods[fmt.Sprint(id)] = reply, method
	e.mu.Unlock()
	e.sendLine(obj{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	return reply
}

func (e *editor) await(reply chan message) message {
	e.t.Helper()
	select {
	case m := <-reply:
		return m
	case <-e.exited:
		if len(reply) == 0 {
			e.t.Fatalf("the agent exited without answering: %s", &e.stderr)
		}
	case <-time.After(patience):
		e.t.Fatal("the agent did not answer")
	}
	return <-reply
}

func (e *editor) call(method string, params any) message {
	e.t.Helper()
	return e.await(e.send(method, params))
}

// ok is call for a request that must succeed.
func (e *editor) ok(method string, params any) message {
	e.t.Helper()
	m := e.call(method, params)
	if m.Error != nil {
		e.t.Fatalf("%s: %+v", method, *m.Error)
	}
	return m
}

// fails is call for a request that must fail.
func (e *editor) fails(method string, params any) rpcError {
	e.t.Helper()
	m := e.call(method, params)
	if m.Error == nil {
		e.t.Fatalf("%s succeeded: %s", method, m.Result)
	}
	return *m.Error
}

// where returns the parameters that open a session, with extra ones added.
func (e *editor) where(id string, extra ...obj) obj {
	params := obj{"cwd": e.project, "mcpServers": []obj{}}
	if id != "" {
		params["sessionId"] = id
	}
	for _, more := range extra {
		maps.Copy(params, more)
	}
	return params
}

func (e *editor) newSession(extra ...obj) string {
	e.t.Helper()
	return decode[struct{ SessionID string }](e.ok("session/new", e.where("", extra...)).Result).SessionID
}

// load returns what was replayed before the response.
func (e *editor) load(id string, extra ...obj) updates {
	e.t.Helper()
	from := len(e.shown())
	to := e.ok("session/load", e.where(id, extra...)).before
	return e.shown()[from:to]
}

func promptOf(id, text string) obj {
	return obj{"sessionId": id, "prompt": []obj{{"type": "text", "text": text}}}
}

// prompt runs a turn to its normal end and returns what it showed.
func (e *editor) prompt(id, text string) updates {
	e.t.Helper()
	from := len(e.shown())
	m := e.ok("session/prompt", promptOf(id, text))
	if m.stopReason() != "end_turn" {
		e.t.Fatalf("the turn ended with %s", m.Result)
	}
	return e.shown()[from:m.before]
}

// use runs a turn in which the model makes the calls, and returns the results that it was sent.
func (e *editor) use(id string, calls ...llmtest.Call) string {
	e.t.Helper()
	e.model.Queue(llmtest.UseAll(calls...), llmtest.Say("Done."))
	e.prompt(id, "Use the tools.")
	return e.model.Last().ResultText()
}

// stall starts a turn whose answer stops after text, and returns once that is shown.
func (e *editor) stall(id, prompt, text string) chan message {
	e.t.Helper()
	e.model.Queue(llmtest.Stall(text))
	from := len(e.shown())
	reply := e.send("session/prompt", promptOf(id, prompt))
	eventually(e.t, "the answer to start", func() bool { return strings.Contains(e.shown()[from:].text(), text) })
	return reply
}

func (e *editor) cancel(id string) {
	e.sendLine(obj{"jsonrpc": "2.0", "method": "session/cancel", "params": obj{"sessionId": id}})
}

// shown returns every update so far.
func (e *editor) shown() updates {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clip(e.updates)
}

// exit closes the agent's input and waits for it to end.
func (e *editor) exit() {
	e.t.Helper()
	e.stdin.Close()
	select {
	case <-e.exited:
	case <-time.After(patience):
		e.t.Fatal("the agent did not exit")
	}
}

func (e *editor) kill() {
	_ = e.cmd.Process.Kill() // it may have exited
	<-e.exited
}

func (m message) stopReason() string { return decode[struct{ StopReason string }](m.Result).StopReason }

// decode leaves out whatever does not fit a T.
func decode[T any, D ~[]byte | ~string](data D) (v T) {
	_ = json.Unmarshal([]byte(data), &v)
	return v
}

// update is a session/update.
type update struct {
	SessionID  string
	Type       string `json:"sessionUpdate"`
	MessageID  string
	ToolCallID string
	Title      string
	Kind       string
	Status     string
	Content    json.RawMessage
	raw        string
}

type updates []update

func (us updates) of(kind string) updates {
	return slices.DeleteFunc(slices.Clone(us), func(u update) bool { return u.Type != kind })
}

// text returns the agent's answers, joined.
func (us updates) text() string {
	var text strings.Builder
	for _, u := range us.of("agent_message_chunk") {
		text.WriteString(decode[struct{ Text string }](u.Content).Text)
	}
	return text.String()
}

// json returns the updates as they were sent.
func (us updates) json() string {
	var text strings.Builder
	for _, u := range us {
		text.WriteString(u.raw + "\n")
	}
	return text.String()
}

// transcript returns what an editor would draw, such as "user: Hi", "thought:
// Hm", "call: Read a.txt (completed)" and "agent: Hello".
func (us updates) transcript() []string {
	speakers := map[string]string{"user_message_chunk": "user", "agent_message_chunk": "agent", "agent_thought_chunk": "thought"}
	var lines []string
	for i, u := range us {
		if u.Type == "tool_call" {
			for _, later := range us[i:] {
				if later.ToolCallID == u.ToolCallID && later.Status != "" {
					u.Status = later.Status
				}
			}
			lines = append(lines, fmt.Sprintf("call: %s (%s)", u.Title, u.Status))
		} else if speaker := speakers[u.Type]; speaker != "" {
			if len(lines) == 0 || !strings.HasPrefix(lines[len(lines)-1], speaker+": ") {
				lines = append(lines, speaker+": ")
			}
			lines[len(lines)-1] += decode[struct{ Text string }](u.Content).Text
		}
	}
	return lines
}
