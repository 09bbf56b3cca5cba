package remote

import (
	"crypto/x509"
	"net/http"
	"net/url"
	"sync"

	"pollux/internal/llm"
	"pollux/internal/wire/transport"
)

type clientKey struct {
	network transport.Network
	secure  bool
}

var clients sync.Map // clientKey to *http.Client

// Client returns the process's client for URLs like target. Equal networks
// share their connections.
func Client(network transport.Network, target *url.URL) (*http.Client, error) {
	proxy, _ := network.Proxy(target) // the request reports a malformed one
	key := clientKey{network, target.Scheme == "https" || proxy != nil && proxy.Scheme == "https"}
	if client, ok := clients.Load(key); ok {
		return client.(*http.Client), nil
	}
	if key.secure {
		go x509.SystemCertPool() //nolint:errcheck // it is kept for the handshake, which reports a failure
	} else {
		network = network.WithoutExtraCA()
	}
	t, err := network.New(nil)
	if err != nil {
		return nil, Errorf(llm.Fatal, "Cannot make a secure connection: %v.", err)
	}
	t.ReadBufferSize = 16 << 10 // a server holds one for each live turn
	t.DisableCompression = true // a proxy that compresses also buffers the stream
	client, _ := clients.LoadOrStore(key, &http.Client{Transport: t, CheckRedirect: stayOnServer})
	return client.(*http.Client), nil
}

// stayOnServer keeps credentials and conversations from following a redirect
// to another server.
func stayOnServer(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}
