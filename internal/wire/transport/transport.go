// Package transport builds the HTTP transport of everything that Pollux sends,
// so that the user's proxy and certificate authorities hold for all of it.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Network says how to reach servers. It is comparable, and its zero value
// connects directly and trusts the system's certificate authorities.
type Network struct {
	proxy   httpproxy.Config
	extraCA string
}

// From reads the usual proxy variables, and the extra certificate authorities
// that users of Gemini CLI have set up for theirs. It opens no file.
func From(getenv func(string) string) Network {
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

// Proxy returns the proxy that a request for target goes through, or nil.
func (n Network) Proxy(target *url.URL) (*url.URL, error) { return n.proxy.ProxyFunc()(target) }

// WithoutExtraCA suits a client that will make no TLS connection, and so
// spares it the reading of certificates.
func (n Network) WithoutExtraCA() Network { return Network{proxy: n.proxy} }

// DialFunc opens a TCP connection, to a server or to a proxy.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Dial is the default [DialFunc].
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: 15 * time.Second}).DialContext(ctx, network, address)
}

// New returns a transport that connects with dial, or with [Dial] if that is
// nil. The caller may change any field but DialContext and TLSClientConfig.
func (n Network) New(dial DialFunc) (*http.Transport, error) {
	if dial == nil {
		dial = Dial
	}
	proxy := n.proxy.ProxyFunc()
	t := &http.Transport{
		Proxy:               func(req *http.Request) (*url.URL, error) { return proxy(req.URL) },
		DialContext:         dial,
		TLSHandshakeTimeout: 15 * time.Second,
		IdleConnTimeout:     4 * time.Minute,
		MaxIdleConnsPerHost: 16,
		ForceAttemptHTTP2:   true,
		// Pings find a connection that died silently.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
	if n.extraCA == "" {
		return t, nil
	}
	roots := x509.NewCertPool()
	pem, err := os.ReadFile(n.extraCA)
	if err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("no PEM certificate can be read from %s; correct or unset NODE_EXTRA_CA_CERTS", n.extraCA)
	}
	// Reading the system's authorities takes about as long as a round trip, so
	// it is done while the first connection is made.
	addSystem := sync.OnceFunc(func() {
		if all, err := x509.SystemCertPool(); err == nil && all.AppendCertsFromPEM(pem) {
			*roots = *all
		}
	})
	go addSystem()
	t.TLSClientConfig = &tls.Config{RootCAs: roots}
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		defer addSystem() // no handshake starts before the pool is whole
		return dial(ctx, network, address)
	}
	return t, nil
}
