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

var clients sync.Map // Network to *http.Client

// Client returns the process's client for n.
func (n Network) Client() (*http.Client, error) {
	if client, ok := clients.Load(n); ok {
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
	if n.extraCA != "" {
		roots, err := rootsWith(n.extraCA)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	client, _ := clients.LoadOrStore(n, &http.Client{Transport: transport, CheckRedirect: stayOnServer})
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

func rootsWith(path string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if pem, err := os.ReadFile(path); err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, Errorf(llm.Fatal, "No PEM certificate can be read from %s; correct or unset NODE_EXTRA_CA_CERTS.", path)
	}
	return roots, nil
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
