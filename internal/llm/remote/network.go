package remote

import (
	"context"
	"crypto/x509"
	"io"
	"net"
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
	t, err := network.New(dial)
	if err != nil {
		return nil, Errorf(llm.Fatal, "Cannot make a secure connection: %v.", err)
	}
	t.ReadBufferSize = 16 << 10 // a server holds one for each live turn
	t.DisableCompression = true // a proxy that compresses also buffers the stream
	client, _ := clients.LoadOrStore(key, &http.Client{Transport: t, CheckRedirect: stayOnServer})
	return client.(*http.Client), nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := transport.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return wideConn{conn}, nil
}

// wideConn sends a request's body in large writes. Left alone, net/http
// allocates a buffer for each body and writes 32 KiB at a time.
type wideConn struct{ net.Conn }

var wideBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func (c wideConn) ReadFrom(r io.Reader) (int64, error) {
	buffer := wideBuffers.Get().(*[256 << 10]byte)
	defer wideBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, r, buffer[:])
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
