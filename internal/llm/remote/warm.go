package remote

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync"

	"pollux/internal/wire/transport"
)

// Warm gets a token and a connection ready, unless a request has done so.
func (e *Endpoint) Warm(ctx context.Context) {
	if e.Tokens != nil {
		defer e.Tokens.Header(ctx) //nolint:errcheck // Stream reports a failure
	}
	if e.URL.Scheme != "https" {
		return // there is no handshake to save
	}
	first, connected := e.firstContact()
	defer connected()
	// net/http pools a connection only for a request. This one carries no credential.
	req, err := http.NewRequestWithContext(whenConnected(ctx, connected), http.MethodHead, "https://"+e.URL.Host+"/", nil)
	client, clientErr := Client(e.Network, e.URL)
	if first != nil || err != nil || clientErr != nil {
		return
	}
	req.Header.Set("User-Agent", userAgent)
	if res, err := client.Do(req); err == nil {
		res.Body.Close()
	}
}

type host struct {
	network transport.Network
	name    string
}

var contacts sync.Map // host to chan struct{}

// firstContact lets requests share the process's first TLS handshake with a
// host, where net/http would start one for each. The first caller gets a nil
// channel, and calls connected once it has a connection or has failed. That
// closes the channel that later callers get.
func (e *Endpoint) firstContact() (first <-chan struct{}, connected func()) {
	if e.URL.Scheme != "https" {
		return nil, func() {}
	}
	done := make(chan struct{})
	if earlier, ok := contacts.LoadOrStore(host{e.Network, e.URL.Host}, done); ok {
		return earlier.(chan struct{}), func() {}
	}
	return nil, sync.OnceFunc(func() { close(done) })
}

func whenConnected(ctx context.Context, f func()) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { f() }})
}
