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
	Agent   *agent.Agent
	Auth    Auth
	Version string
	Log     io.Writer // for notices that the client cannot show
}

type server struct {
	Options
	conn        *jsonrpc.Conn
	running     sync.WaitGroup
	watchesAuth atomic.Bool

	mu       sync.Mutex
	stopping bool
	client   clientCapabilities
	chats    map[string]*chat
	pending  map[*request]struct{}
	// lanes holds, for each session id, a channel that is closed when its latest
	// request has been taken. Requests about the connection use the empty id.
	lanes map[string]chan struct{}
}

// request is an admitted message.
type request struct {
	*jsonrpc.Request
	ctx       context.Context
	cancel    context.CancelFunc
	sessionID string
	// yield lets the session's next request begin before this one is answered.
	yield func()
	// afterReply, if a handler sets it, runs once the response has been sent.
	afterReply func()
}

// Serve answers requests until the input or ctx ends, and then cancels those
// that still run and answers them too.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{
		Options: options,
		conn:    jsonrpc.NewConn(in, out, lineLimit),
		chats:   map[string]*chat{},
		pending: map[*request]struct{}{},
		lanes:   map[string]chan struct{}{},
	}
	turns, cancelTurns := context.WithCancel(ctx)
	defer cancelTurns()
	// A read cannot be interrupted, so after a signal this ends with the process.
	ended := make(chan error, 1)
	go func() { ended <- s.conn.Serve(func(r *jsonrpc.Request) { s.admit(ctx, turns, r) }) }()

	var err error
	select {
	case err = <-ended:
		defer time.AfterFunc(endGrace, cancelTurns).Stop()
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	s.running.Wait()
	for _, c := range s.chats {
		s.running.Go(c.session.Close)
	}
	s.running.Wait()
	return err
}

// admit fixes a request's place in the order and starts it. Cancellation takes
// effect here, ahead of everything that waits.
func (s *server) admit(ctx, turns context.Context, message *jsonrpc.Request) {
	var target struct {
		SessionID string    `json:"sessionId"`
		RequestID jsonx.Raw `json:"requestId"`
	}
	_ = jsonx.Unmarshal(message.Params, &target) // the handler reports bad parameters
	r := &request{Request: message, sessionID: target.SessionID}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return
	}
	switch r.Method {
	case "$/cancel_request":
		s.cancelIf(func(p *request) bool { return p.ID != nil && string(p.ID) == string(target.RequestID) })
	case "session/cancel", "session/close", "session/delete":
		s.cancelIf(func(p *request) bool { return p.Method == "session/prompt" && p.sessionID == r.sessionID })
	case "session/prompt":
		ctx = turns
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	s.pending[r] = struct{}{}
	before := []chan struct{}{s.lanes[""]}
	r.yield = func() {}
	if r.sessionID != "" || r.Method == "initialize" || r.Method == "authenticate" || r.Method == "logout" {
		before = append(before, s.lanes[r.sessionID])
		r.yield = s.enterLane(r.sessionID)
	}
	s.running.Go(func() {
		for _, taken := range before {
			if taken != nil {
				<-taken
			}
		}
		s.answer(r)
	})
}

// enterLane holds back later requests for id until the result is called. The
// caller holds s.mu.
func (s *server) enterLane(id string) (leave func()) {
	taken := make(chan struct{})
	s.lanes[id] = taken
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		close(taken)
		if s.lanes[id] == taken {
			delete(s.lanes, id)
		}
	})
}

func (s *server) cancelIf(matches func(*request) bool) {
	for r := range s.pending {
		if matches(r) {
			r.cancel()
		}
	}
}

func (s *server) answer(r *request) {
	var result any
	failure := r.Fault
	if failure == nil {
		var err error
		result, err = s.dispatch(r)
		failure = rpcError(err)
	}
	_ = s.conn.Reply(r.Request, result, failure) // nobody is left to tell
	if r.afterReply != nil {
		r.afterReply()
	}
	r.yield()
	r.cancel()
	s.mu.Lock()
	delete(s.pending, r)
	s.mu.Unlock()
}

type empty struct{}

func (s *server) dispatch(r *request) (any, error) {
	switch r.Method {
	case "initialize":
		return decoded(r, s.initialize)
	case "authenticate":
		return decoded(r, s.authenticate)
	case "logout":
		s.logout(r)
		return empty{}, nil
	case "auth/status":
		s.watchesAuth.Store(true)
		return s.authStatus(), nil
	case "session/new":
		return decoded(r, s.newSession)
	case "session/load", "session/resume":
		return decoded(r, s.loadSession)
	case "session/fork":
		return decoded(r, s.forkSession)
	case "session/list":
		return decoded(r, s.listSessions)
	case "session/close":
		return decoded(r, s.closeSession)
	case "session/delete":
		return decoded(r, s.deleteSession)
	case "session/set_title":
		return decoded(r, s.setTitle)
	case "session/prompt":
		return decoded(r, s.prompt)
	case "session/set_mode":
		return decoded(r, s.setMode)
	case "session/set_model":
		return decoded(r, s.setModel)
	case "session/set_config_option":
		return decoded(r, s.setConfigOption)
	case "session/cancel", "$/cancel_request":
		return empty{}, nil
	}
	return nil, jsonrpc.Errorf(jsonrpc.MethodNotFound, "there is no method %q", r.Method)
}

func decoded[P, R any](r *request, handle func(*request, P) (R, error)) (any, error) {
	var params P
	if r.Params != nil {
		if err := jsonx.Unmarshal(r.Params, &params); err != nil {
			return nil, invalid("bad parameters for %s: %v", r.Method, err)
		}
		r.Params = nil // a prompt's may be large, and its turn long
	}
	return handle(r, params)
}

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
