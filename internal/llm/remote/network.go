package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"pollux/internal/llm"
)

// Network says how to reach servers. Equal values share their connections.
type Network struct {
	proxy   httpproxy.Config
	extraCA string
}

// NetworkFrom reads the usual proxy variables, and the extra certificate
// authorities that users of Gemini CLI have set up for theirs.
func NetworkFrom(getenv func(string) string) Network {
	all := cmp.Or(getenv("ALL_PROXY"), getenv("all_proxy"))
	return Network{
		proxy: httpproxy.Config{
			HTTPProxy:  cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy"), all),
			HTTPSProxy: cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy"), all),
			NoProxy:    cmp.Or(getenv("NO_PROXY"), getenv("no_proxy")),
		},
		extraCA: getenv("NODE_EXTRA_CA_CERTS"),
	}
}

type clientKey struct {
	network Network
	secure  bool
}

var clients sync.Map // clientKey to *http.Client

// Client returns the process's client for the URLs of a scheme.
func (n Network) Client(scheme string) (*http.Client, error) {
	key := clientKey{n, scheme == "https" || strings.HasPrefix(n.proxy.HTTPProxy, "https:")}
	if client, ok := clients.Load(key); ok {
		return client.(*http.Client), nil
	}
	proxy := n.proxy.ProxyFunc()
	transport := &http.Transport{
		Proxy:               func(req *http.Request) (*url.URL, error) { return proxy(req.URL) },
		DialContext:         dial,
		TLSHandshakeTimeout: 15 * time.Second,
		IdleConnTimeout:     4 * time.Minute,
		MaxIdleConnsPerHost: 16,
		ReadBufferSize:      64 << 10,
		DisableCompression:  true, // a proxy that compresses also buffers the stream
		ForceAttemptHTTP2:   true,
		// Pings find a connection that died silently long before the stall limit does.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
	if key.secure {
		if err := trust(transport, n.extraCA); err != nil {
			return nil, err
		}
	}
	client, _ := clients.LoadOrStore(key, &http.Client{Transport: transport, CheckRedirect: stayOnServer})
	return client.(*http.Client), nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 15 * time.Second}).DialContext(ctx, network, address)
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

// trust gives a transport the certificate authorities of the system and of a
// PEM file, if one is named. Reading the system's takes about as long as a round
// trip, so it is done while the first connection is made.
func trust(transport *http.Transport, path string) error {
	if path == "" {
		go x509.SystemCertPool() //nolint:errcheck // it is kept for the handshake, which reports a failure
		return nil
	}
	roots := x509.NewCertPool()
	pem, err := os.ReadFile(path)
	if err != nil || !roots.AppendCertsFromPEM(pem) {
		return Errorf(llm.Fatal, "No PEM certificate can be read from %s; correct or unset NODE_EXTRA_CA_CERTS.", path)
	}
	addSystem := sync.OnceFunc(func() {
		if all, err := x509.SystemCertPool(); err == nil && all.AppendCertsFromPEM(pem) {
			*roots = *all
		}
	})
	go addSystem()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		defer addSystem() // no handshake starts before the pool is whole
		return dial(ctx, network, address)
	}
	return nil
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
