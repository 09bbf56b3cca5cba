// Package mcp gives a session the tools, resources and prompts of Model Context
// Protocol servers. A server that is slow, broken or odd affects only itself.
package mcp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"pollux/internal/tool"
	"pollux/internal/wire/transport"
)

// firstTurnWait is how long a session waits for its servers, in all.
const firstTurnWait = 10 * time.Second

// Server says how to reach a server: by Command or by URL.
type Server struct {
	Name        string
	Description string

	Command string
	Args    []string
	Env     map[string]string // added to [Options.Env]
	Dir     string            // relative to [Options.Dir]

	URL          string
	Transport    string // "http", "sse", or "" to try both
	Headers      map[string]string
	OAuth        OAuth
	AuthProvider string // the setting authProviderType

	Timeout      time.Duration // for each request; 0 means ten minutes
	Trust        bool
	IncludeTools []string // nil means all
	ExcludeTools []string
	Secrets      []string // the credentials among all of the above
}

// Options is what all the servers of a session share.
type Options struct {
	Dir     string          // the session's folder
	Roots   []string        // the workspace's other folders
	Env     func() []string // NAME=value, without secrets
	Network transport.Network
	Home    string // Pollux's home, where tokens are kept
	Version string
	// PromptsChanged, if set, is called from another goroutine, never after Close returns.
	PromptsChanged func()
}

// Set is the servers of one session. It is safe for concurrent use, and a nil
// Set has no servers.
type Set struct {
	options   Options
	transport func() (*http.Transport, error)
	signingIn sync.WaitGroup

	mu       sync.Mutex // also guards what servers publish
	servers  []*server  // replaced, never changed
	deadline func() time.Time
	declared []*tool.Tool // nil until they are fixed
	told     map[string]bool
	problems []string
}

// Start begins to connect to servers side by side, and returns at once.
func Start(servers []Server, options Options) *Set {
	s := &Set{options: options}
	s.transport = sync.OnceValues(func() (*http.Transport, error) { return options.Network.New(nil) })
	s.start(servers)
	return s
}

func (s *Set) start(configs []Server) {
	var servers []*server
	var runs []func()
	for _, config := range configs {
		ctx, stop := context.WithCancel(context.Background())
		srv := &server{Server: config, set: s, stop: stop, closed: ctx.Done(), ended: make(chan struct{}), jobs: make(chan chan struct{}, 1), state: Connecting}
		srv.requestSync()
		servers, runs = append(servers, srv), append(runs, func() { srv.run(ctx) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers, s.told = servers, map[string]bool{}
	s.deadline = sync.OnceValue(func() time.Time { return time.Now().Add(firstTurnWait) })
	for _, run := range runs {
		go run()
	}
}

// Restart closes the servers and starts others in their place. It must not run
// beside Close or itself.
func (s *Set) Restart(servers []Server) {
	s.Close()
	s.start(servers)
	if notify := s.options.PromptsChanged; notify != nil {
		notify()
	}
}

func (s *Set) current() []*server {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.servers
}

// Wait returns when every server has connected or failed, when ctx ends, or ten
// seconds after the first call. Call it before every turn: later ones cost
// nothing. A server that is late joins in when it is ready.
func (s *Set) Wait(ctx context.Context) {
	servers := s.current()
	if len(servers) == 0 {
		return
	}
	s.mu.Lock()
	limited, cancel := context.WithDeadline(ctx, s.deadline())
	s.mu.Unlock()
	defer cancel()
	for _, srv := range servers {
		// The second wait is for changes that a server announced while it connected.
		srv.settle(limited)
		srv.settle(limited)
	}
	if ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, srv := range servers {
		if srv.state == Connecting {
			srv.report(fmt.Sprintf("no answer after %v; its tools will be added if it connects", firstTurnWait))
		}
	}
	s.declared = s.declarations()
}

// Secrets returns the credentials of the servers, with the tokens that signing in has stored.
func (s *Set) Secrets() []string {
	var secrets []string
	for _, srv := range s.current() {
		secrets = append(secrets, srv.Secrets...)
		if srv.URL != "" {
			g := newTokens(s.options.Home, srv.URL, nil).load()
			secrets = append(secrets, g.AccessToken, g.RefreshToken, g.ClientSecret)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// Problems returns what the user should be told and has not been yet.
func (s *Set) Problems() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	problems := s.problems
	s.problems = nil
	return problems
}

// Close ends every connection within 100 ms. A child process that is still
// running then has a few seconds more, which nobody waits for.
func (s *Set) Close() {
	servers := s.current()
	for _, srv := range servers {
		srv.stop()
	}
	for _, srv := range servers {
		<-srv.ended
	}
	if len(servers) > 0 {
		s.signingIn.Wait()
	}
}
