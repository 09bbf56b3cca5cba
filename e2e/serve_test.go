//go:build unix

package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"pollux/internal/llm/llmtest"
)

const helloLine = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}` + "\n"

// countInHalves has the next answer wait between "One, " and "two." for resume.
func (w *world) countInHalves() (resume func()) {
	resumed := make(chan struct{})
	w.model.Queue(func(_ *llmtest.Request, response *llmtest.Response) {
		response.Text("One, ")
		select {
		case <-resumed:
			response.Say("two.")
		case <-response.Gone():
		}
	})
	return func() { close(resumed) }
}

func (e *editor) awaitText(text string) {
	e.t.Helper()
	eventually(e.t, text, func() bool { return strings.Contains(e.shown().text(), text) })
}

func (e *editor) awaitQuestion() {
	e.t.Helper()
	eventually(e.t, "a question", func() bool { return len(e.asked()) > 0 })
}

func TestServeHandshake(t *testing.T) {
	s := newWorld(t).serve()
	bearer := []string{"Bearer " + s.token()}
	dial := func(url string, header http.Header) (*websocket.Conn, int, http.Header) {
		socket, response, _ := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial has closed it
		return socket, response.StatusCode, response.Header
	}
	status := func(url string, header http.Header) int {
		_, status, _ := dial(url, header)
		return status
	}
	equal(t, []int{
		status(s.url, nil), status(s.url+"?token="+s.token(), nil), status(s.url, http.Header{"Authorization": {"Bearer wrong"}}),
		status(s.url, http.Header{"Authorization": bearer, "Origin": {"https://example.com"}}), status(s.url+"x", http.Header{"Authorization": bearer}),
	}, []int{401, 401, 401, 403, 404})

	socket, code, header := dial(s.url, http.Header{"Authorization": bearer})
	defer func() { _ = socket.CloseNow() }()
	equal(t, []any{code, header.Get("Acp-Connection-Id") != ""}, []any{101, true})
	exchange := func(text string) string {
		check(socket.Write(t.Context(), websocket.MessageText, []byte(text)))
		_, answer, err := socket.Read(t.Context())
		check(err)
		return string(answer)
	}
	check(socket.Write(t.Context(), websocket.MessageBinary, []byte("ignored")))
	contains(t, exchange(strings.ReplaceAll(helloLine, ",", ",\r\n  ")), `"protocolVersion":1`)
	contains(t, exchange("[]"), "-32600")
}

func TestServeRefusesUnsafeSetups(t *testing.T) {
	w := newWorld(t)
	refused := func(why string, args ...string) {
		t.Helper()
		got := w.pipe(helloLine, args...)
		equal(t, got.status != 0, true)
		contains(t, got.stderr, why)
		lacks(t, got.stdout+got.stderr, `"result"`, "hunter2")
	}
	s := w.serve()
	refused("needs TLS", "serve", "--listen", "0.0.0.0:0")
	refused("--worktree does not go with", "serve", "--listen", "127.0.0.1:0", "--worktree", "apart")
	refused("--connect does not go with", "attach", "--connect", s.url)
	refused("no user, query", "--acp", "--connect", s.url+"?token=hunter2")
	refused("give them to `pollux serve`", "--acp", "--connect", s.url, "--approval-mode", "plan")
	check(os.Chmod(w.path("~/.pollux/serve/credentials.json"), 0o644))
	refused("other users can read", "serve", "--listen", "127.0.0.1:0")
	w.setenv("POLLUX_SERVE_TOKEN=hunter2")
	refused("at least 16", "serve", "--listen", "127.0.0.1:0")
	w.setenv("POLLUX_SERVE_TOKEN=hunter2-hunter2-hunter2")
	refused("refused the token", "--acp", "--connect", s.url)
}

func TestBridgeTellsNothingToWhoeverHoldsThePort(t *testing.T) {
	s := newWorld(t).serve()
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		other := start(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the bridge sent its request") }))
		got := s.pipe(helloLine, "--acp", "--connect", "ws://"+other.Listener.Addr().String())
		other.Close()
		equal(t, got.status, 1)
		contains(t, got.stderr, "did not prove that it has the token")
	}

	// Passing everything on to the real server gains nothing either.
	var seen sharedText
	s.mu.Lock()
	s.tap = &seen
	s.mu.Unlock()
	e := s.bridged()
	equal(t, e.prompt(e.newSession(), "Hi.").text(), "OK")
	equal(t, seen.String() != "", true)
	lacks(t, seen.String(), s.token(), "jsonrpc")
}

func TestServeWithTLS(t *testing.T) {
	w := newWorld(t)
	source := httptest.NewTLSServer(nil)
	source.Close()
	certificate := source.TLS.Certificates[0]
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})))
	url := strings.Replace(w.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem").url, "ws:", "wss:", 1)
	contains(t, w.pipe(helloLine, "--acp", "--connect", url).stderr, "is not trusted")
	if runtime.GOOS != "darwin" { // where the system decides what is trusted
		w.setenv("SSL_CERT_FILE=" + w.path("cert.pem"))
		e := w.editor("--connect", url)
		equal(t, e.prompt(e.newSession(), "Hi.").text(), "OK")
	}
}

func TestServeKeepsItsTokenFromTheModel(t *testing.T) {
	s := newWorld(t).serve()
	e, file := s.bridged(), s.path("~/.pollux/serve/credentials.json")
	s.write("notes.txt", "pasted "+s.token())
	results := e.use(e.newSession(), shellCall("env"), shellCall("cat notes.txt"), readCall(file))
	contains(t, results, "PATH=", "pasted ")
	equal(t, s.stop(syscall.SIGTERM), 0)
	lacks(t, results+e.shown().json()+<-s.stderr, s.token(), "POLLUX_SERVE_TOKEN")
}

func TestServeKeepsItsOwnCredentials(t *testing.T) {
	s := newWorld(t).serve()
	a, b := s.bridged(), s.bridged()
	a.ok("authenticate", obj{"methodId": "gemini-api-key"})
	contains(t, a.fails("authenticate", obj{"methodId": "gemini-api-key", "_meta": obj{"api-key": "another-key"}}).Message, "its own credentials")
	a.fails("logout", obj{})
	equal(t, b.prompt(b.newSession(), "Hi.").text(), "OK")
}

func TestServeSharesATurn(t *testing.T) {
	s := newWorld(t).serve()
	a, b := s.bridged(), s.bridged()
	a.answer("")
	id := a.newSession()
	s.model.Queue(llmtest.UseAll(shellCall("echo ran >> n")), llmtest.Say("Done."), llmtest.Say("Again."))
	reply := a.send("session/prompt", promptOf(id, "Work."))
	a.awaitQuestion()
	b.load(id)
	equal(t, a.await(reply).stopReason(), "end_turn")
	equal(t, len(a.requests("$/cancel_request")), 1)
	b.prompt(id, "More.")
	a.awaitText("Again.")
	equal(t, a.shown().transcript(), []string{"call: echo ran >> n (completed)", "agent: Done.", "user: More.", "agent: Again."})
	equal(t, b.shown().transcript(), []string{"user: Work.", "call: echo ran >> n (completed)", "agent: Done.Again."})
	equal(t, s.read("n"), "ran\n")
}

func TestBridgeHidesALostConnection(t *testing.T) {
	s := newWorld(t).serve()
	for _, method := range []string{"session/load", "session/resume", "session/fork"} {
		first := s.bridged()
		id := first.newSession()
		first.prompt(id, "Earlier.")
		first.exit()
		e := s.bridged()
		if fork := decode[struct{ SessionID string }](e.ok(method, e.where(id)).Result).SessionID; fork != "" {
			id = fork
		}
		from, resume := len(e.shown()), s.countInHalves()
		reply := e.send("session/prompt", promptOf(id, "Count."))
		e.awaitText("One, ")
		s.unplugged(func() {
			resume()
			eventually(t, "the turn to end", func() bool { return strings.Contains(s.read(s.log(id)), "two.") })
		})
		equal(t, e.await(reply).stopReason(), "end_turn")
		equal(t, e.shown()[from:].transcript(), []string{"agent: One, two."})
		equal(t, len(e.shown()[:from].transcript()) > 0, method == "session/load")
		equal(t, s.model.Last().Transcript(), []string{"user: Earlier.", "model: OK", "user: Count."})
	}
}

func TestBridgeDoesNotEchoAPromptWithTheEditorsOwnKey(t *testing.T) {
	s := newWorld(t).serve()
	e, resume := s.bridged(), s.countInHalves()
	params := promptOf(e.newSession(), "Count.")
	params["_meta"] = obj{"idempotencyKey": "mine"}
	reply := e.send("session/prompt", params)
	e.awaitText("One, ")
	s.unplugged(resume)
	equal(t, e.await(reply).stopReason(), "end_turn")
	equal(t, e.shown().transcript(), []string{"agent: One, two."})
}

func TestBridgeRepeatsNoRewind(t *testing.T) {
	s := newWorld(t).serve()
	e := s.bridged()
	id := e.newSession()
	for _, text := range []string{"One.", "Two.", "/rewind 2"} {
		e.prompt(id, text)
	}
	from := len(e.shown())
	s.restart(syscall.SIGKILL)
	e.prompt(id, "Three.")
	equal(t, e.shown()[from:].transcript(), []string{"agent: OK"})
	equal(t, s.model.Last().Transcript()[:2], []string{"user: One.", "model: OK"})
}

// A database's lock outlives a dead server for a while, as this process's lock does.
func TestBridgeOutwaitsALockAfterARestart(t *testing.T) {
	s := newWorld(t).serve()
	e := s.bridged()
	id := e.newSession()
	reply := e.stall(id, "Count.", "One, ")
	s.stop(syscall.SIGKILL)
	s.model.Queue(llmtest.Stall("two, "), llmtest.Say("three."))
	holder := s.background("--resume", id, "--finish")
	holder.says("two, ")
	s.start()
	e.ok("session/list", obj{})
	e.call("session/set_mode", obj{"sessionId": id, "modeId": "default"}) // answered after the prompt has met the lock
	holder.kill()
	equal(t, e.await(reply).stopReason(), "end_turn")
	equal(t, e.shown().text(), "One, two, three.")
}

func TestBridgeKeepsACancelForTheNextConnection(t *testing.T) {
	s := newWorld(t).serve()
	e := s.bridged()
	id := e.newSession()
	reply := e.stall(id, "Count.", "One")
	s.unplugged(func() { e.cancel(id) })
	equal(t, e.await(reply).stopReason(), "cancelled")
}

func TestQuestionSurvivesRestartsAndIsShownOnce(t *testing.T) {
	s := newWorld(t).serve()
	e, decided := s.bridged(), make(chan struct{})
	e.handle("session/request_permission", func(json.RawMessage) (any, *rpcError) {
		<-decided
		return obj{"outcome": obj{"outcome": "selected", "optionId": "proceed_once"}}, nil
	})
	s.model.Queue(llmtest.UseAll(shellCall("echo ran >> n")), llmtest.Say("Done."))
	reply := e.send("session/prompt", promptOf(e.newSession(), "Work."))
	e.awaitQuestion()
	equal(t, s.stop(syscall.SIGTERM), 0)
	s.start()
	s.stop(syscall.SIGKILL)
	close(decided)
	s.start()
	equal(t, e.await(reply).stopReason(), "end_turn")
	equal(t, e.shown().transcript(), []string{"call: echo ran >> n (completed)", "agent: Done."})
	equal(t, []any{len(e.asked()), s.read("n")}, []any{1, "ran\n"})
	lacks(t, e.shown().json(), `"failed"`)
}

func TestServeGivesUpATurnThatKeepsCrashingIt(t *testing.T) {
	s := newWorld(t).serve()
	s.model.Set(llmtest.Stall())
	e := s.bridged()
	id := e.newSession()
	reply := e.send("session/prompt", promptOf(id, "Work."))
	crashAt := func(request int, signal syscall.Signal) {
		eventually(t, fmt.Sprint("request ", request), func() bool { return len(s.model.Requests()) == request })
		s.restart(signal)
	}
	for i := range 7 {
		crashAt(i+1, syscall.SIGTERM) // which is no crash
	}
	s.unplugged(func() {
		for i := range 5 {
			crashAt(i+8, syscall.SIGKILL)
		}
	})
	contains(t, e.await(reply).Error.Message, "given it up")
	equal(t, len(s.model.Requests()), 12)
	s.model.Set(llmtest.Say("Fine."))
	equal(t, e.prompt(id, "Try something else.").text(), "Fine.")
}

func TestBridgeHidesARestartInVersion2(t *testing.T) {
	s := newWorld(t).serve()
	e := s.editorV2("--connect", s.url)
	id := e.newSession()
	s.model.Queue(llmtest.UseAll(shellCall("echo ran >> n")), llmtest.Stall("One, "), llmtest.Say("two."))
	e.ok("session/prompt", promptOf(id, "Work."))
	e.awaitText("One, ")
	s.unplugged(func() {
		s.restart(syscall.SIGKILL)
		s.awaitState(id, "")
	})
	eventually(t, "the turn to end", func() bool { return strings.Contains(e.shown().json(), "end_turn") })
	s.cut()
	e.ok("session/list", obj{})
	shown := e.shown()
	equal(t, []any{shown.text(), len(shown.of("user_message")), len(shown.of("replay_complete")), len(e.asked()), s.read("n")}, []any{"One, two.", 1, 0, 1, "ran\n"})
	equal(t, []int{strings.Count(shown.json(), `"completed"`), strings.Count(shown.json(), `"idle"`)}, []int{1, 1})

	s.unplugged(func() { s.ok("--resume", id, "-p", "Meanwhile.") })
	eventually(t, "that turn's end", func() bool { return strings.Count(e.shown().json(), "end_turn") == 2 })
}
