package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// messageLimit bounds one message from a server.
const messageLimit = 64 << 20

var errSignIn = errors.New("it asks for credentials")

func (s *server) connectRemote(ctx context.Context) (*connection, error) {
	if s.AuthProvider != "" && s.AuthProvider != "dynamic_discovery" {
		return nil, fmt.Errorf("authProviderType %q is not supported; use oauth, or an Authorization header", s.AuthProvider)
	}
	switch strings.ToLower(s.Transport) {
	case "sse":
		return s.connectHTTP(ctx, true)
	case "http", "streamable-http":
		return s.connectHTTP(ctx, false)
	case "":
		conn, err := s.connectHTTP(ctx, false)
		if err == nil || errors.Is(err, errSignIn) {
			return conn, err
		}
		conn, sseErr := s.connectHTTP(ctx, true)
		if sseErr == nil || errors.Is(sseErr, errSignIn) {
			return conn, sseErr
		}
		return nil, err
	}
	return nil, fmt.Errorf("its type is %q, not http or sse", s.Transport)
}

func (s *server) connectHTTP(ctx context.Context, sse bool) (*connection, error) {
	base, err := s.set.transport()
	if err != nil {
		return nil, err
	}
	gate, err := newGate(s.Server, base)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	client := &http.Client{Transport: &link{gate: gate, life: life, tokens: newTokens(s.set.options.Home, s.URL, base), optionalGET: !sse}}
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: messageLimit}
	if sse {
		transport = &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: messageLimit}
	}
	return s.handshake(ctx, transport, func() string {
		end()
		base.CloseIdleConnections()
		return ""
	})
}

// gate adds a server's headers to the requests that go to it. It is a transport
// so that it also sees redirects, and an SSE server's choice of endpoint.
type gate struct {
	base    http.RoundTripper
	home    *url.URL
	headers map[string]string
}

func newGate(s Server, base http.RoundTripper) (gate, error) {
	home, err := url.Parse(s.URL)
	if err != nil || home.Host == "" || home.Scheme != "http" && home.Scheme != "https" {
		return gate{}, errors.New("its url must be a URL that starts with http:// or https://")
	}
	return gate{base, home, s.Headers}, nil
}

func (g gate) owns(u *url.URL) bool {
	return u.Scheme == g.home.Scheme && strings.EqualFold(u.Host, g.home.Host)
}

func (g gate) RoundTrip(req *http.Request) (*http.Response, error) { return g.send(req, "") }

// send uses token, if there is one, in place of any other authorization.
func (g gate) send(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Del("Referer") // after a redirect it holds the URL, and any key in that
	if !g.owns(req.URL) {
		return g.base.RoundTrip(req)
	}
	for name, value := range g.headers {
		req.Header.Set(name, value)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return g.base.RoundTrip(req)
}

// link carries one connection's requests. They all end when life does.
type link struct {
	gate        gate
	life        context.Context
	tokens      *tokens
	optionalGET bool // the transport works without a stream of notifications
}

func (l *link) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(l.life, cancel)
	release := func() { stop(); cancel() }

	// The SDK connects only once the stream is open, and some servers hold back
	// its headers until they have something to say.
	optional := l.optionalGET && req.Method == http.MethodGet && req.Header.Get("Last-Event-Id") == ""
	if optional {
		defer time.AfterFunc(2*time.Second, cancel).Stop()
	}
	resp, err := l.authorized(req.WithContext(ctx))
	if err != nil {
		release()
		// An error would make the SDK try again after a pause, even when closing.
		if optional || l.life.Err() != nil {
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Header: http.Header{}, Body: http.NoBody}, nil
		}
		return nil, err
	}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, messageLimit)
	}
	resp.Body = releasingBody{resp.Body, release}
	return resp, nil
}

// authorized sends req with the user's token, and once more if a refusal leads to a new one.
func (l *link) authorized(req *http.Request) (*http.Response, error) {
	if !l.gate.owns(req.URL) {
		return l.gate.RoundTrip(req)
	}
	var refused string
	for attempt := range 2 {
		token, err := l.tokens.current(req.Context(), refused)
		if err != nil {
			return nil, err
		}
		if attempt > 0 && token == refused {
			break
		}
		if attempt > 0 && req.GetBody != nil {
			req.Body, _ = req.GetBody() // from memory
		}
		resp, err := l.gate.send(req, token)
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			return resp, err
		}
		resp.Body.Close()
		refused = token
	}
	return nil, errSignIn
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
