// Package serve carries the Agent Client Protocol over WebSocket: a server for
// a shared host, and a bridge to one for editors that speak only on stdio.
package serve

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"pollux/internal/host"
)

// Path is the one endpoint.
const Path = "/acp"

const (
	maxClients = 1024
	// maxStrangers bounds the connections that have not shown the token yet, and authPatience their time.
	maxStrangers = 256
	authPatience = 10 * time.Second
	maxHeader    = 16 << 10
)

// Server serves a shared host to those who have its token.
type Server struct {
	Host  *host.Host
	Token string
	// Speak serves one client, with one message on each line, until in ends.
	Speak func(client *host.Client, in io.Reader, out io.Writer)

	mu        sync.Mutex
	strangers []net.Conn // the oldest first
	clients   int
	stopped   bool
	speaking  sync.WaitGroup
}

// Listen listens at address, with TLS if a certificate is named. Only loopback can do without.
func Listen(address, tokenFile, certFile, keyFile string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; --listen takes HOST:PORT", err)
	case (certFile == "") != (keyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	case certFile == "" && !resolved.IP.IsLoopback():
		return nil, fmt.Errorf("%s can be reached from other machines, so it needs TLS: give --tls-cert and --tls-key, or listen on 127.0.0.1 and use SSH", address)
	case certFile == "":
		return listenSealable(resolved.String(), tokenFile)
	}
	// It is read for each client, so that a renewed certificate needs no restart.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		return &certificate, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("the TLS certificate cannot be used: %w", err)
	}
	return tls.Listen("tcp", resolved.String(), &tls.Config{GetCertificate: load, MinVersion: tls.VersionTLS12})
}

// Serve finishes the turns of the process before it, and serves until ctx ends.
// The turns that still run then are left for the next.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	recovered := s.Host.Recover()
	web := &http.Server{
		Handler:     http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handle(ctx, w, r) }),
		ReadTimeout: authPatience, WriteTimeout: authPatience, MaxHeaderBytes: maxHeader, ConnState: s.track,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	web.SetKeepAlivesEnabled(false)
	context.AfterFunc(ctx, func() { _ = web.Close() })
	err := web.Serve(listener)
	cancel()
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	// Clients go first, or they would be told that their turns were cancelled.
	s.speaking.Wait()
	s.Host.Suspend()
	recovered()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// track makes room for a new connection at the cost of the oldest stranger, so that silent ones lock nobody out.
func (s *Server) track(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state {
	case http.StateNew:
		if s.strangers = append(s.strangers, conn); len(s.strangers) > maxStrangers {
			_ = s.strangers[0].SetDeadline(time.Now())
			s.strangers = s.strangers[1:]
		}
	case http.StateHijacked, http.StateClosed:
		s.strangers = slices.DeleteFunc(s.strangers, func(c net.Conn) bool { return c == conn })
	}
}

func (s *Server) handle(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != Path {
		http.Error(w, "the endpoint is "+Path, http.StatusNotFound)
		return
	} else if !s.hasToken(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the server's token in the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return
	} else if !s.enter() {
		http.Error(w, fmt.Sprintf("the server is stopping, or has its limit of %d clients", maxClients), http.StatusServiceUnavailable)
		return
	}
	defer s.exit()
	w.Header().Set("Acp-Connection-Id", rand.Text())
	socket, err := websocket.Accept(w, r, nil) // which refuses pages of other origins
	if err != nil {
		return // and has said why
	}
	client := s.Host.Connect()
	lines := newLines(socket, client.Leave)
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-client.Gone():
		case <-ctx.Done():
		}
		lines.close()
	})
	s.Speak(client, bufio.NewReader(lines), whilePresent{client, lines})
	client.Leave()
	watching.Wait()
}

// whilePresent writes until a client leaves. Leaving cancels its prompts and questions, and
// word of that must not beat the socket's closing: they go on, and a bridge comes back for them.
type whilePresent struct {
	client *host.Client
	out    io.Writer
}

func (w whilePresent) Write(p []byte) (int, error) {
	select {
	case <-w.client.Gone():
		return 0, net.ErrClosed
	default:
		return w.out.Write(p)
	}
}

func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped || s.clients == maxClients {
		return false
	}
	s.clients++
	s.speaking.Add(1)
	return true
}

func (s *Server) exit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients--
	s.speaking.Done()
}
