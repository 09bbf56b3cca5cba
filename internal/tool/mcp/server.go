package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/guard/secret"
	"pollux/internal/llm"
)

// protocolVersion is pinned because later ones open with server/discover, which
// stalls on a server that ignores methods it does not know.
const protocolVersion = "2025-11-25"

var errLost = errors.New("the connection was lost")

// server is one server of a [Set]. Its goroutine, run, alone connects, lists and
// disconnects; others ask it to with requestSync.
type server struct {
	Server
	set      *Set
	stop     context.CancelFunc
	closed   <-chan struct{}    // by stop
	ended    chan struct{}      // closed when run has returned
	jobs     chan chan struct{} // each is closed when its sync is over
	progress sync.Map           // a call's progress token, to its *progress

	// Guarded by set.mu, and written only by run, except for latest.
	latest  chan struct{}
	conn    *connection
	offer   offer
	state   State
	failure string
}

// connection is a live session with a server.
type connection struct {
	*sdk.ClientSession
	lost chan struct{} // closed when the session is over
	// close ends the session at once, and returns the server's last words.
	close func() string
}

// requestSync asks for a connection, if there is none, and fresh lists.
func (s *server) requestSync() {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	done := make(chan struct{})
	select {
	case s.jobs <- done:
		s.latest = done
	default: // one is already waiting to start
	}
}

// settle waits for the syncs that have been requested so far.
func (s *server) settle(ctx context.Context) {
	s.set.mu.Lock()
	done := s.latest
	s.set.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-s.closed:
	}
}

func (s *server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *server) run(ctx context.Context) {
	defer close(s.ended)
	var pause time.Duration
	for ctx.Err() == nil {
		var lost chan struct{}
		if s.conn != nil {
			lost = s.conn.lost
		}
		select {
		case <-ctx.Done():
		case <-lost:
			s.fail(errLost)
		case done := <-s.jobs:
			if err := s.sync(ctx); err != nil {
				s.fail(err)
			}
			close(done)
			if len(s.jobs) == 0 {
				pause = 0
				break
			}
			// Some servers announce a change whenever they are listed.
			pause = min(4*pause+time.Millisecond, 30*time.Second)
			_ = llm.Sleep(ctx, pause)
		}
	}
	s.fail(errors.New("the session is closed"))
}

func (s *server) sync(ctx context.Context) error {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	if s.conn != nil && s.conn.isLost() {
		s.fail(errLost)
	}
	if s.conn == nil {
		conn, err := s.connect(ctx)
		if err != nil {
			return err
		}
		s.set.mu.Lock()
		s.conn = conn
		s.set.mu.Unlock()
	}
	offer, err := s.list(ctx, s.conn)
	if err != nil && s.state == Connected && !s.conn.isLost() {
		offer = s.offer
		offer.faults = []string{"its tools changed and could not be listed again: " + s.explain(err)}
	} else if err != nil {
		return err
	}
	samePrompts := slices.EqualFunc(s.offer.prompts, offer.prompts, func(a, b Prompt) bool {
		return a.Name == b.Name && a.Description == b.Description && a.Hint == b.Hint
	})
	s.set.mu.Lock()
	s.offer, s.state, s.failure = offer, Connected, ""
	for _, fault := range offer.faults {
		s.report(fault)
	}
	s.set.mu.Unlock()
	if notify := s.set.options.PromptsChanged; !samePrompts && notify != nil {
		notify()
	}
	return nil
}

// fail keeps the server's tools, so that the next call to one starts it again.
func (s *server) fail(err error) {
	var lastWords string
	if s.conn != nil {
		lastWords = s.conn.close()
	}
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	s.conn, s.state, s.failure = nil, Failed, s.mask(s.explain(err)+lastWords)
	if errors.Is(err, errSignIn) {
		s.state = NeedsAuth
	}
	if !s.isClosed() {
		s.report(s.failure)
	}
}

// mask takes a server's own secrets out of what it says, since one that fails often prints its settings.
func (s Server) mask(text string) string {
	var masker secret.Masker
	masker.Add(s.Secrets...)
	return masker.Mask(text)
}

// report queues a problem for the user, once. The caller holds set.mu.
func (s *server) report(problem string) {
	problem = fmt.Sprintf("MCP server %q: %s", s.Name, problem)
	if !s.set.told[problem] {
		s.set.told[problem] = true
		s.set.problems = append(s.set.problems, problem)
	}
}

func (s Server) timeout() time.Duration { return cmp.Or(max(s.Timeout, 0), 10*time.Minute) }

func (s Server) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, s.timeout())
}

// explain words an error for people, without the URL, which may hold a key.
func (s Server) explain(err error) string {
	if errors.Is(err, errSignIn) {
		return fmt.Sprintf("%v: check its headers, or sign in with `pollux mcp auth %s` or `/mcp auth %[2]s`", errSignIn, s.Name)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no answer within its timeout of %v", s.timeout())
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return clip(err.Error(), 4<<10)
}

// live returns the connection, after one attempt to restore it if it is lost.
func (s *server) live(ctx context.Context) (*connection, error) {
	for attempt := 0; ; attempt++ {
		s.set.mu.Lock()
		conn, failure := s.conn, s.failure
		s.set.mu.Unlock()
		switch {
		case conn != nil && !conn.isLost():
			return conn, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case attempt > 0:
			return nil, errors.New("not connected: " + failure)
		}
		s.requestSync()
		s.settle(ctx)
	}
}

// request makes one request of a server, within its timeout.
func request[P, R any](ctx context.Context, s *server, method func(*sdk.ClientSession, context.Context, P) (R, error), params P) (result R, err error) {
	limited, cancel := s.withTimeout(ctx)
	defer cancel()
	for range 2 {
		var conn *connection
		if conn, err = s.live(limited); err != nil {
			break
		}
		result, err = method(conn.ClientSession, limited, params)
		// Only these requests are known not to have run.
		unsent := errors.Is(err, sdk.ErrSessionMissing) || errors.Is(err, sdk.ErrConnectionClosed)
		if unsent {
			select {
			case <-conn.lost:
				continue
			case <-limited.Done():
			}
		}
		break
	}
	if err == nil || ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, fmt.Errorf("MCP server %q: %s", s.Name, s.explain(err))
}

func (c *connection) isLost() bool {
	select {
	case <-c.lost:
		return true
	default:
		return false
	}
}

func (s *server) connect(ctx context.Context) (*connection, error) {
	switch {
	case s.URL != "":
		return s.connectRemote(ctx)
	case s.Command != "":
		return s.connectChild(ctx)
	}
	return nil, errors.New(`its settings have neither "command" nor "url"`)
}

// handshake opens a session. abort must make the transport fail at once; it is
// called when the handshake fails or the connection is closed.
func (s *server) handshake(ctx context.Context, transport sdk.Transport, abort func() (lastWords string)) (*connection, error) {
	abort = sync.OnceValue(abort)
	keep := context.AfterFunc(ctx, func() { abort() })
	// The SSE transport would end with the context that it connected under.
	session, err := s.newClient().Connect(context.WithoutCancel(ctx), transport, &sdk.ClientSessionOptions{ProtocolVersion: protocolVersion})
	keep()
	if err != nil {
		return nil, fmt.Errorf("%w%s", cmp.Or(ctx.Err(), err), abort())
	}
	conn := &connection{ClientSession: session, lost: make(chan struct{})}
	go func() {
		_ = session.Wait()
		close(conn.lost)
	}()
	conn.close = func() string {
		var closing sync.WaitGroup
		closing.Go(func() { _ = session.Close() })
		select {
		case <-conn.lost:
		case <-time.After(farewell):
		}
		defer closing.Wait()
		return abort()
	}
	return conn, nil
}

// farewell is the time that each step of an orderly shutdown gets.
const farewell = 25 * time.Millisecond

func (s *server) newClient() *sdk.Client {
	options := s.set.options
	client := sdk.NewClient(&sdk.Implementation{Name: "pollux", Version: options.Version}, &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { s.requestSync() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { s.requestSync() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { s.requestSync() },
		ProgressNotificationHandler: s.onProgress,
		MultiRoundTrip:              &sdk.MultiRoundTripOptions{Disabled: true}, // not in protocolVersion
	})
	client.AddSendingMiddleware(contain)
	client.AddReceivingMiddleware(contain)
	for _, dir := range append([]string{options.Dir}, options.Roots...) {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
		client.AddRoots(&sdk.Root{URI: uri.String(), Name: filepath.Base(dir)}) //nolint:staticcheck // current in protocolVersion
	}
	return client
}

// contain turns a panic into an error. The SDK panics on some nulls in a
// server's messages, which must not end every session of the process.
func contain(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (_ sdk.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("its message is malformed: %v", cause)
			}
		}()
		return next(ctx, method, req)
	}
}
