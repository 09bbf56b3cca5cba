// Package acp serves the Agent Client Protocol: version 1, with the additions
// that Gemini CLI's clients rely on, and the preview of version 2.
package acp

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

const (
	lineLimit = 128 << 20
	// endGrace lets a client that closes its end right after its last request
	// have a real answer, and still leaves time to exit within 100 ms.
	endGrace = 40 * time.Millisecond
)

// Options are what a server needs besides its streams.
type Options struct {
	Host    *host.Host
	Client  *host.Client // nil for a new one of Host
	Auth    Auth
	Version string
	Log     io.Writer // for notices that the client cannot show
}

type server struct {
	Options
	conn        *jsonrpc.Conn
	sessions    *host.Client
	running     sync.WaitGroup // the requests that the host does not keep track of
	watchesAuth atomic.Bool
	toldDamage  sync.Map // what listings have logged, as editors list often

	mu       sync.Mutex
	stopping bool
	client   clientCapabilities
	pending  map[*jsonrpc.Request]context.CancelCauseFunc
	// deliveries holds the words that are not saved yet, by session and in order. Only the first is being tried.
	deliveries map[string][]*delivery
}

// Serve answers requests until the input or ctx ends, and then stops the turns
// that still run and answers them too. On a shared host the turns go on.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	if options.Client == nil {
		options.Client = options.Host.Connect()
	}
	s := &server{
		Options:    options,
		conn:       jsonrpc.NewConn(in, out, lineLimit),
		sessions:   options.Client,
		deliveries: map[string][]*delivery{},
		pending:    map[*jsonrpc.Request]context.CancelCauseFunc{},
	}
	// A read cannot be interrupted, so after a signal this ends with the process.
	ended := make(chan error, 1)
	go func() { ended <- s.conn.Serve(s.admit) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	if s.Host.Shared() {
		s.sessions.Leave()
	} else {
		defer time.AfterFunc(endGrace, s.Host.Suspend).Stop()
		defer context.AfterFunc(ctx, s.suspend)()
	}
	s.running.Wait() // first, since words that wait can still begin a turn
	s.sessions.Wait()
	return err
}

func (s *server) suspend() {
	s.Host.Suspend()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cancel := range s.pending {
		cancel(agent.ErrSuspended)
	}
}

// admit starts a request without waiting for anything. Those about a session go
// to the host, which keeps their order.
func (s *server) admit(r *jsonrpc.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return
	} else if r.Fault != nil {
		s.replyLater(r, nil, r.Fault)
	} else if err := s.dispatch(r); err != nil {
		s.replyLater(r, nil, err)
	}
}

// inVersion reports whether a method, if it exists at all, does so in the connection's version.
func (s *server) inVersion(method string) bool {
	switch method {
	case "authenticate", "logout", "session/load", "session/set_mode", "session/set_model", "_session/steering":
		return !s.client.v2
	case "auth/login", "auth/logout", "tool_call/cancel", "terminal/cancel":
		return s.client.v2
	}
	return true
}

func (s *server) dispatch(r *jsonrpc.Request) error {
	if !s.inVersion(r.Method) {
		return jsonrpc.Errorf(jsonrpc.MethodNotFound, "there is no method %q in the version that initialize chose", r.Method)
	}
	switch r.Method {
	case "initialize":
		return decoded(r, s.initialize)
	case "authenticate", "auth/login":
		return decoded(r, s.authenticate)
	case "logout", "auth/logout":
		return s.logout(r)
	case "auth/status":
		s.watchesAuth.Store(true)
		s.replyLater(r, s.authStatus(), nil)
		return nil
	case "session/new", "session/load", "session/resume", "session/fork":
		return decoded(r, s.open)
	case "session/list":
		return decoded(r, s.listSessions)
	case "session/close":
		return s.submitPlain(r, host.Close{})
	case "session/delete":
		return s.submitPlain(r, host.Delete{})
	case "session/cancel":
		return decoded(r, s.cancelSession)
	case "tool_call/cancel":
		return decoded(r, s.cancelCall)
	case "terminal/cancel":
		return invalid("there is no such terminal; a command is shown as its tool call")
	case "_session/steering":
		return decoded(r, s.steer)
	case "session/prompt":
		return decoded(r, s.prompt)
	case "session/set_title":
		return decoded(r, s.setTitle)
	case "session/set_mode", "session/set_model", "session/set_config_option":
		return decoded(r, s.set)
	case "$/cancel_request":
		return decoded(r, s.cancelRequest)
	}
	return jsonrpc.Errorf(jsonrpc.MethodNotFound, "there is no method %q", r.Method)
}

func decoded[P any](r *jsonrpc.Request, handle func(*jsonrpc.Request, P) error) error {
	var params P
	if r.Params != nil {
		if err := jsonx.Unmarshal(r.Params, &params); err != nil {
			return invalid("bad parameters for %s: %v", r.Method, err)
		}
		r.Params = nil // a prompt's may be large, and its turn long
	}
	return handle(r, params)
}

// submit has the host do an operation for a request, and calls reply with its result. It needs s.mu.
func (s *server) submit(r *jsonrpc.Request, id string, op host.Operation, reply func(host.Result, error)) error {
	if id == "" && r.Method != "session/new" {
		return errNoSessionID()
	}
	s.pending[r] = s.sessions.Submit(id, op, func(result host.Result, err error) { reply(result, explained(err, id)) })
	return nil
}

func errNoSessionID() error { return invalid("the request needs a sessionId") }

func explained(err error, sessionID string) error {
	if errors.Is(err, host.ErrNotOpen) {
		return jsonrpc.Errorf(codeNotFound, "no session %q is open on this connection; create, load or resume it first", sessionID)
	}
	return err
}

type sessionParams struct {
	SessionID string `json:"sessionId"`
}

func (s *server) submitPlain(r *jsonrpc.Request, op host.Operation) error {
	return decoded(r, func(r *jsonrpc.Request, p sessionParams) error {
		return s.submit(r, p.SessionID, op, func(_ host.Result, err error) { s.reply(r, empty{}, err) })
	})
}

func (s *server) reply(r *jsonrpc.Request, result any, err error) {
	_ = s.conn.Reply(r, result, rpcError(err)) // nobody is left to tell
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending, r)
}

// replyLater keeps the reader free while the client does not read.
func (s *server) replyLater(r *jsonrpc.Request, result any, err error) {
	s.running.Go(func() { s.reply(r, result, err) })
}

type cancelParams struct {
	RequestID jsonx.Raw `json:"requestId"`
}

func (s *server) cancelRequest(r *jsonrpc.Request, p cancelParams) error {
	for pending, cancel := range s.pending {
		if pending.ID != nil && string(pending.ID) == string(p.RequestID) {
			cancel(context.Canceled)
		}
	}
	s.replyLater(r, empty{}, nil)
	return nil
}

type callParams struct {
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
}

func (s *server) cancelCall(r *jsonrpc.Request, p callParams) error {
	return s.submit(r, p.SessionID, host.CancelCall{ID: p.ToolCallID}, func(_ host.Result, err error) { s.reply(r, empty{}, err) })
}

type empty struct{}

func invalid(format string, args ...any) error {
	return jsonrpc.Errorf(jsonrpc.InvalidParams, format, args...)
}

const (
	codeAuthRequired = -32000
	codeNotFound     = -32002
	codeCancelled    = -32800
	// Ours. Clients answer -32001, -32002 and -32601 to -32603 by starting a
	// blank session, so a session that exists never fails with those.
	codeBusy   = -32010
	codeFailed = -32011
)

func rpcError(err error) *jsonrpc.Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return e
	}
	code := codeFailed
	api, _ := errors.AsType[*llm.Error](err)
	switch {
	case errors.Is(err, session.ErrNotFound):
		code = codeNotFound
	case errors.Is(err, session.ErrBusy):
		code = codeBusy
	case errors.Is(err, agent.ErrInvalid):
		code = jsonrpc.InvalidParams
	case errors.Is(err, context.Canceled), errors.Is(err, host.ErrLeft):
		code = codeCancelled
	case llm.ClassOf(err) == llm.Auth:
		code = codeAuthRequired
	case api != nil && api.Status >= 400:
		code = api.Status // as Gemini CLI does
	}
	return &jsonrpc.Error{Code: code, Message: err.Error()}
}
