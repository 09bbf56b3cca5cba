// Package remote is what every model client shares: connections, the reading
// of a streamed reply, and the classing of failures.
package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"pollux/internal/llm"
	"pollux/internal/wire/transport"
)

// A call arrives whole, so a model that writes a long file is silent for minutes.
const defaultStall = 5 * time.Minute

// Endpoint is one server and the credentials that were given for it.
type Endpoint struct {
	Name    string // for messages, such as "the Gemini API"
	URL     *url.URL
	Header  http.Header // its values are secret
	Plain   http.Header // more headers, which are not
	Tokens  Tokens      // nil if Header is enough
	Network transport.Network
	Advice  Advice

	Stall       time.Duration // the longest silence; 0 means five minutes
	HeaderStall time.Duration // the same before the response begins; 0 means Stall

	reached atomic.Bool
}

// Tokens supplies bearer tokens that expire.
type Tokens interface {
	// Header returns the headers that carry a current token.
	Header(context.Context) (http.Header, error)
	// Forget drops a token that the server refused.
	Forget()
}

// Advice names what the user should check after each kind of failure.
type Advice struct {
	Address    string // such as "OPENAI_BASE_URL"
	Credential string
	Model      string
}

// Address returns the URL without the parts that can hold a secret.
func (e *Endpoint) Address() string { return address(e.URL) }

func address(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Call is one request for a streamed reply.
type Call struct {
	Path  string // escaped, below the endpoint's URL
	Query string
	Body  Body
	// TextCalls looks for calls that the model wrote as text.
	TextCalls bool
	Request   *llm.Request // what Body encodes
	Decoder   Decoder
	OnText    func([]llm.Part) error
}

func (e *Endpoint) stream(ctx context.Context, call Call) (*llm.Reply, error) {
	a := &attempt{Endpoint: e, Call: call}
	if e.Tokens != nil {
		var err error
		if a.token, err = e.Tokens.Header(ctx); err != nil {
			return nil, err
		}
	}
	reply, err := a.run(ctx)
	if err != nil && ctx.Err() != nil && a.consumerErr == nil {
		return nil, ctx.Err()
	}
	return reply, err
}

const userAgent = "pollux"

// attempt is the state of one request.
type attempt struct {
	*Endpoint
	Call
	token       http.Header
	connected   atomic.Bool
	consumerErr error
}

func (a *attempt) run(ctx context.Context) (*llm.Reply, error) {
	client, err := Client(a.Network, a.URL)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := cmp.Or(a.Stall, defaultStall)
	headerStall := cmp.Or(a.HeaderStall, stall)
	watchdog := time.AfterFunc(headerStall, cancel)
	defer watchdog.Stop()

	first, connected := a.firstContact()
	if first != nil {
		select {
		case <-first:
		case <-ctx.Done():
		}
	}
	res, err := client.Do(a.request(whenConnected(ctx, func() { a.connected.Store(true); connected() })))
	connected()
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, a.stalled(headerStall)
	case err != nil:
		return nil, a.unreachable(err)
	}
	defer res.Body.Close()
	a.reached.Store(true)
	if res.StatusCode != http.StatusOK || isPage(res) {
		if res.StatusCode == http.StatusUnauthorized && a.Tokens != nil {
			a.Tokens.Forget()
		}
		return nil, a.refused(res)
	}
	s := &stream{attempt: a, body: res.Body, mediaType: res.Header.Get("Content-Type"), watchdog: watchdog, stall: stall}
	return s.read(ctx)
}

func (a *attempt) target() *url.URL {
	target := a.URL.JoinPath(a.Path)
	if target.Path[0] != '/' {
		target.Path, target.RawPath = "/"+target.Path, "/"+target.EscapedPath()
	}
	if target.RawQuery != "" && a.Query != "" {
		target.RawQuery += "&"
	}
	target.RawQuery += a.Query
	return target
}

func (a *attempt) request(ctx context.Context) *http.Request {
	req := &http.Request{
		Method: http.MethodPost, URL: a.target(), ContentLength: a.Body.size(), GetBody: a.Body.open,
		Header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {userAgent}},
	}
	req.Body, _ = a.Body.open()
	maps.Copy(req.Header, a.Plain)
	maps.Copy(req.Header, a.token)
	maps.Copy(req.Header, a.Header)
	return req.WithContext(ctx)
}

func (a *attempt) stalled(limit time.Duration) error {
	return Errorf(llm.Transient, "No answer came from %s for %s.", a.Name, limit)
}

// Errorf returns a failure of the given class.
func Errorf(class llm.Class, format string, args ...any) error {
	return &llm.Error{Class: class, Message: fmt.Sprintf(format, args...)}
}
