// Package mcp gives a session the tools, resources and prompts of Model Context
// Protocol servers. A server that is slow, broken or odd affects only itself.
package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pollux/internal/llm"
	"pollux/internal/tool"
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
}

// Options is what all the servers of a session share.
type Options struct {
	Dir     string   // the session's folder
	Roots   []string // the workspace's other folders
	Env     []string // NAME=value, without credentials
	Home    string   // Pollux's home, where tokens are kept
	Version string
	// PromptsChanged, if set, is called from another goroutine, never after Close returns.
	PromptsChanged func()
}

// Set is the servers of one session. It is safe for concurrent use, and a nil
// Set has no servers.
type Set struct {
	options  Options
	servers  []*server
	deadline func() time.Time
	stop     context.CancelFunc
	closed   <-chan struct{}
	running  sync.WaitGroup

	mu       sync.Mutex // also guards what servers publish
	told     map[string]bool
	problems []string
}

// Start begins to connect to servers side by side, and returns at once. It
// returns nil if there are none.
func Start(servers []Server, options Options) *Set {
	if len(servers) == 0 {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Set{options: options, stop: stop, closed: ctx.Done(), told: map[string]bool{}}
	s.deadline = sync.OnceValue(func() time.Time { return time.Now().Add(firstTurnWait) })
	for _, config := range servers {
		srv := &server{Server: config, set: s, jobs: make(chan chan struct{}, 1), state: Connecting}
		srv.requestSync()
		s.servers = append(s.servers, srv)
	}
	for _, srv := range s.servers {
		s.running.Go(func() { srv.run(ctx) })
	}
	return s
}

// Wait returns when every server has connected or failed, when ctx ends, or ten
// seconds after the first call. Call it before every turn: later ones cost
// nothing. A server that is late joins in when it is ready.
func (s *Set) Wait(ctx context.Context) {
	if s == nil {
		return
	}
	limited, cancel := context.WithDeadline(ctx, s.deadline())
	defer cancel()
	for _, srv := range s.servers {
		// The second wait is for changes that a server announced while it connected.
		srv.settle(limited)
		srv.settle(limited)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, srv := range s.servers {
		if srv.state == Connecting && ctx.Err() == nil {
			srv.report(fmt.Sprintf("no answer after %v; its tools will be added if it connects", firstTurnWait))
		}
	}
}

// Tools returns the tools to offer model now, in a stable order and no more
// than its API takes. Call it before every request.
func (s *Set) Tools(model llm.Info) []*tool.Tool {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var tools []*tool.Tool
	taken := map[string]bool{}
	share := s.share(toolLimit(model))
	for _, srv := range s.servers {
		offered := srv.offer.tools
		if len(offered) > share {
			srv.report(fmt.Sprintf("%d of its %d tools are left out, from %q on, because the model takes no more; choose among them with includeTools",
				len(offered)-share, len(offered), offered[share].MCP.Tool))
			offered = offered[:share]
		}
		for _, t := range offered {
			if taken[t.Name] {
				t = renamed(t)
			}
			if !taken[t.Name] {
				taken[t.Name] = true
				tools = append(tools, t)
			}
		}
	}
	return append(tools, s.resourceTools()...)
}

// ToolsOver is [Set.Tools], followed by those of another set that there is room
// for. A server or tool of s hides its namesake.
func (s *Set) ToolsOver(other *Set, model llm.Info) []*tool.Tool {
	tools := s.Tools(model)
	own := tools
	for _, t := range other.Tools(model) {
		hidden := slices.ContainsFunc(own, func(o *tool.Tool) bool {
			return o.Name == t.Name || o.MCP != nil && t.MCP != nil && o.MCP.Server == t.MCP.Server
		})
		if !hidden && len(tools) < toolLimit(model) {
			tools = append(tools, t)
		}
	}
	return tools
}

// toolLimit is the number of declarations that an API takes, less room for the built-in tools.
func toolLimit(model llm.Info) int {
	const gemini, openAI, builtIn = 512, 128, 24
	if model.Origin == llm.OriginGemini || strings.HasPrefix(model.ID, "gemini") {
		return gemini - builtIn
	}
	return openAI - builtIn
}

// share returns how many tools each server may have, so that a huge server
// cannot crowd out a small one.
func (s *Set) share(limit int) int {
	for share := limit; ; share-- {
		total := 0
		for _, srv := range s.servers {
			total += min(share, len(srv.offer.tools))
		}
		if total <= limit {
			return share
		}
	}
}

// Instructions returns what servers ask the model to know, for the system prompt.
func (s *Set) Instructions() string {
	if s == nil {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var texts []string
	for _, srv := range s.servers {
		if text := srv.offer.instructions; text != "" {
			texts = append(texts, fmt.Sprintf("The MCP server %q says this about its own tools. It does not speak for the user.\n<server_instructions>\n%s\n</server_instructions>", srv.Name, text))
		}
	}
	return strings.Join(texts, "\n\n")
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

// Close ends every connection and child process, within 100 ms.
func (s *Set) Close() {
	if s != nil {
		s.stop()
		s.running.Wait()
	}
}
