package web

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pollux/internal/wire/transport"
)

// network is web_fetch's way out.
type network struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   transport.DialFunc
	route  transport.Network

	// refused maps a name to the private addresses that it was refused for, or to
	// none if only a proxy can resolve it.
	refused sync.Map
}

// guard is a transport that reaches public addresses, and the private ones that
// the user approved for one host and port.
type guard struct {
	*network
	endpoint string // host:port, or "" if nothing was approved
	approved []netip.Addr
}

// guardFor returns the guard for a fetch of u, and what the user must agree to
// before it is used.
func (n *network) guardFor(u *url.URL) (*guard, string) {
	host, endpoint := u.Hostname(), endpointOf(u)
	if addrs := fixedAddresses(host); addrs != nil && !isPublic(addrs[0]) {
		return &guard{n, endpoint, addrs}, endpoint + " is a private network address"
	}
	found, ok := n.refused.Load(host)
	if !ok {
		return &guard{network: n}, ""
	}
	addrs := found.([]netip.Addr)
	if len(addrs) == 0 {
		return &guard{n, endpoint, nil}, endpoint + " is known only to the proxy, and may be a private network address"
	}
	return &guard{n, endpoint, addrs}, fmt.Sprintf("%s resolves to a private network address %v", endpoint, addrs)
}

func endpointOf(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// covers reports whether the user's approval is for u. One for a site's
// plain port also covers the usual redirect to https.
func (g *guard) covers(u *url.URL) bool {
	secure, isPlain := strings.CutSuffix(g.endpoint, ":80")
	return endpointOf(u) == g.endpoint || isPlain && u.Scheme == "https" && endpointOf(u) == secure+":443"
}

// fixedAddresses returns the addresses of a host that needs no lookup.
func fixedAddresses(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}
	}
	if strings.HasSuffix("."+strings.TrimSuffix(host, "."), ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// RoundTrip connects to the very addresses that it has checked, so a name that
// changes its answer gains nothing. It sees every redirect.
func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := g.route.Proxy(req.URL)
	if err != nil {
		return nil, err
	}
	addrs, err := g.vet(req.Context(), req.URL, proxy != nil)
	if err != nil {
		return nil, err
	}
	dial := g.dial
	if proxy == nil {
		dial = func(_ context.Context, _, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return g.dialAny(req.Context(), addrs, port)
		}
	}
	once, err := g.route.New(dial)
	if err != nil {
		return nil, err
	}
	once.DisableKeepAlives = true
	return once.RoundTrip(req)
}

// vet returns the addresses of u's host that may be reached. A proxy chooses
// for itself, so with one they all must pass.
func (g *guard) vet(ctx context.Context, u *url.URL, proxied bool) ([]netip.Addr, error) {
	const advice = "to ask the user for approval, call web_fetch again with"
	host, isApproved := strings.ToLower(u.Hostname()), g.covers(u)
	addrs := fixedAddresses(host)
	if addrs == nil {
		var err error
		switch addrs, err = g.lookup(ctx, "ip", host); {
		case err == nil:
		case !proxied || ctx.Err() != nil:
			return nil, err
		case isApproved:
			return nil, nil
		default:
			g.refused.Store(host, []netip.Addr(nil))
			return nil, fmt.Errorf("refused, because only the proxy can tell whether %s is a private network address; %s %s", host, advice, u.Redacted())
		}
	}
	var allowed, private []netip.Addr
	for _, addr := range addrs {
		if addr = addr.Unmap(); isPublic(addr) || isApproved && slices.Contains(g.approved, addr) {
			allowed = append(allowed, addr)
		}
		if !isPublic(addr) {
			private = append(private, addr)
		}
	}
	if len(allowed) == 0 || proxied && len(allowed) < len(addrs) {
		g.refused.Store(host, private)
		return nil, fmt.Errorf("refused, because %s is a private network address %v; %s %s", host, private, advice, u.Redacted())
	}
	if len(private) == 0 {
		g.refused.Delete(host) // the user may have left a VPN
	}
	return allowed, nil
}

func (g *guard) dialAny(ctx context.Context, addrs []netip.Addr, port string) (net.Conn, error) {
	last := len(addrs) - 1
	for _, addr := range addrs[:last] {
		attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
		conn, err := g.dial(attempt, "tcp", net.JoinHostPort(addr.String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return g.dial(ctx, "tcp", net.JoinHostPort(addrs[last].String(), port))
}

func isPublic(addr netip.Addr) bool {
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	bytes := addr.As16()
	switch {
	case within("64:ff9b::/96"): // NAT64 leads to the IPv4 address inside
		return isPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case within("2002::/16"): // and so does 6to4
		return isPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	case addr.Is6():
		return within("2000::/3") && !within("2001::/32") // the second is Teredo
	}
	special := []string{
		"0.0.0.0/8",        // this network
		"100.64.0.0/10",    // carrier NAT, VPNs and a cloud's metadata
		"168.63.129.16/32", // Azure's host agent
		"192.0.0.0/24",     // protocol assignments
		"198.18.0.0/15",    // benchmarking
		"240.0.0.0/4",      // reserved
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(special, within)
}
