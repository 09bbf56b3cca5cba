// Package pgtest runs a real PostgreSQL and PgBouncer on loopback for tests.
package pgtest

import (
	"encoding/binary"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pollux/internal/session/storetest"
)

// Fault is what a [Proxy] does to a connection when its client next sends something.
type Fault int32

const (
	None Fault = iota
	// LoseRequest cuts the connection before the server hears the request.
	LoseRequest
	// LoseAnswer cuts it when the server answers.
	LoseAnswer
	// Vanish passes nothing more either way and leaves both ends open, as a host
	// that lost power would.
	Vanish
	// VanishMidRequest does so after all but the request's last bytes.
	VanishMidRequest
)

// Proxy is an unreliable network in front of a server.
type Proxy struct {
	Address string
	// Down makes it close new connections at once.
	Down atomic.Bool
	// Frozen holds back all requests, as a paused server would.
	Frozen atomic.Bool
	// Connections and Requests count what it has passed on.
	Connections, Requests atomic.Int64
	// Statements counts those that clients without TLS have run.
	Statements atomic.Int64

	fault, spared atomic.Int32
}

// NewProxy returns a proxy for the server at an address.
func NewProxy(t testing.TB, server string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Must(t, err)
	p := &Proxy{Address: listener.Addr().String()}
	var relays sync.WaitGroup
	var open []net.Conn
	accepting := make(chan struct{})
	t.Cleanup(func() {
		listener.Close()
		p.Frozen.Store(false)
		<-accepting
		for _, conn := range open {
			conn.Close()
		}
		relays.Wait()
	})
	go func() {
		defer close(accepting)
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if p.Down.Load() {
				client.Close()
			} else if upstream, err := net.Dial("tcp", server); err != nil {
				client.Close()
			} else {
				p.Connections.Add(1)
				open = append(open, client, upstream)
				l := &link{proxy: p, client: client, server: upstream, head: []byte{0}} // the first message has no type
				relays.Go(l.relayRequests)
				relays.Go(l.relayAnswers)
			}
		}
	}()
	return p
}

// Inject arranges one fault.
func (p *Proxy) Inject(fault Fault) { p.InjectAfter(0, fault) }

// InjectAfter arranges one fault that spares a number of requests first.
func (p *Proxy) InjectAfter(requests int32, fault Fault) {
	p.spared.Store(requests)
	p.fault.Store(int32(fault))
}

type link struct {
	proxy          *Proxy
	client, server net.Conn
	fault          atomic.Int32
	answered       atomic.Bool
	head           []byte // of the client's current message
	unread         int    // of its body
}

func (l *link) relayRequests() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := l.client.Read(buffer)
		for l.proxy.Frozen.Load() {
			time.Sleep(time.Millisecond)
		}
		if err == nil && l.answered.Swap(false) {
			l.proxy.Requests.Add(1)
			if l.proxy.spared.Add(-1) < 0 {
				l.fault.CompareAndSwap(int32(None), l.proxy.fault.Swap(int32(None)))
			}
		}
		switch fault := Fault(l.fault.Load()); {
		case fault == VanishMidRequest:
			_, _ = l.server.Write(buffer[:max(n-2, 0)])
			return
		case fault == Vanish:
			return
		case fault == LoseRequest || err != nil:
			l.cut()
			return
		}
		l.countStatements(buffer[:n])
		_, _ = l.server.Write(buffer[:n])
	}
}

// countStatements follows the protocol's messages: a type, and a length that includes its own four bytes.
func (l *link) countStatements(data []byte) {
	for len(data) > 0 {
		skipped := min(l.unread, len(data))
		if l.unread, data = l.unread-skipped, data[skipped:]; len(data) == 0 {
			return
		}
		if l.head, data = append(l.head, data[0]), data[1:]; len(l.head) == 5 {
			if l.head[0] == 'E' {
				l.proxy.Statements.Add(1)
			}
			l.unread, l.head = max(int(binary.BigEndian.Uint32(l.head[1:]))-4, 0), l.head[:0]
		}
	}
}

func (l *link) relayAnswers() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := l.server.Read(buffer)
		switch fault := Fault(l.fault.Load()); {
		case fault == Vanish || fault == VanishMidRequest:
			return
		case fault == LoseAnswer || err != nil:
			l.cut()
			return
		}
		l.answered.Store(true)
		_, _ = l.client.Write(buffer[:n])
	}
}

func (l *link) cut() {
	l.client.Close()
	l.server.Close()
}
