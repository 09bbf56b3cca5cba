// Package acp serves the Agent Client Protocol, version 1, with the additions
// that Gemini CLI's clients rely on.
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
	Auth    Auth
	Version string
	Log     io.Writer // for notices that the client cannot show
}

type server struct {
	Options
	conn        *jsonrpc.Conn
	sessions    *host.Client
	running     sync.WaitGroup // the requests that concern no one session
	watchesAuth atomic.Bool

	mu       sync.Mutex
	stopping bool
	client   clientCapabilities
	pending  map[*jsonrpc.Request]context.CancelCauseFunc
}

// Serve answers requests until the input or ctx ends, and then stops the turns
// that still run and answers them too.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{
		Options:  options,
		conn:     jsonrpc.NewConn(in, out, lineLimit),
		sessions: options.Host.Connect(),
		pending:  map[*jsonrpc.Request]context.CancelCauseFunc{},
	}
	// A read cannot be interrupted, so after a signal this ends with the process.
	ended := make(chan error, 1)
	go func() { ended <- s.conn.Serve(s.admit) }()
	var err error
	select {
	case err = <-ended:
		defer time.AfterFunc(endGrace, s.Host.Suspend).Stop()
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		s.Host.Suspend()
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, cancel := range s.pending {
			cancel(agent.ErrSuspended)
		}
	})()
	s.sessions.Wait()
	s.running.Wait()
	return err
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

func (s *server) dispatch(r *jsonrpc.Request) error {
	switch r.Method {
	case "initialize":
		return decoded(r, s.initialize)
	case "authenticate":
		return decoded(r, s.authenticate)
	case "logout":
		s.Auth.Logout()
		s.replyAndAnnounceAuth(r)
		return nil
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
		return s.submitPlain(r, host.Cancel{})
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
		return invalid("the request needs a sessionId")
	}
	s.pending[r] = s.sessions.Submit(id, op, func(result host.Result, err error) {
		if errors.Is(err, host.ErrNotOpen) {
			err = jsonrpc.Errorf(codeNotFound, "no session %q is open on this connection; create, load or resume it first", id)
		}
		reply(result, err)
	})
	return nil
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
	case errors.Is(err, context.Canceled):
		code = codeCancelled
	case llm.ClassOf(err) == llm.Auth:
		code = codeAuthRequired
	case api != nil && api.Status >= 400:
		code = api.Status // as Gemini CLI does
	}
	return &jsonrpc.Error{Code: code, Message: err.Error()}
}
