// Package host owns live sessions. A front end submits operations and receives
// numbered events; turns run on the host's goroutines and contexts, so a client
// that stalls can slow a turn but cannot keep it from being cancelled.
//
// Each session has an inbox, which takes its operations in the order of their
// arrival. Each client has an outbox for each session, which delivers events and
// results in the order in which they came about.
//
// A host serves one client for each session, unless it is shared: see [Host.Share].
package host

import (
	"context"
	"errors"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// ErrNotOpen is the error of an operation on a session that its client has not opened.
var ErrNotOpen = errors.New("the session is not open")

// Host holds the sessions of one process.
type Host struct {
	Agent *agent.Agent

	sharing *Sharing // nil unless the host is shared
	relay   session.Relay
	inboxes queues
	turns   sync.WaitGroup
	// life is the parent of every turn's context.
	life    context.Context
	suspend context.CancelCauseFunc

	mu   sync.Mutex
	live map[string]*live
	// prompts holds the turns that wait or run, by session, for a cancel to find.
	prompts map[string][]*call
}

// New returns a host with no session open.
func New(a *agent.Agent) *Host {
	h := &Host{Agent: a, relay: session.RelayOf(a.Store), live: map[string]*live{}, prompts: map[string][]*call{}}
	h.life, h.suspend = context.WithCancelCause(context.Background())
	return h
}

// Suspend stops every turn, now and later, in a way that another process can finish.
func (h *Host) Suspend() { h.suspend(agent.ErrSuspended) }

// Close suspends what still runs and closes every session. Nothing may be submitted after it.
func (h *Host) Close() {
	h.mu.Lock() // orders this with the timers of idle sessions
	h.Suspend()
	h.mu.Unlock()
	h.inboxes.running.Wait()
	h.turns.Wait()
	var closing sync.WaitGroup
	for _, l := range h.live {
		closing.Go(l.session.Close)
	}
	closing.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.live)
}

func (h *Host) find(id string) *live {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.live[id]
}

// replace makes l the opening of a session, or none, and closes the one before.
func (h *Host) replace(id string, l *live) {
	h.mu.Lock()
	earlier := h.live[id]
	if h.live[id] = l; l == nil {
		delete(h.live, id)
	}
	h.mu.Unlock()
	if earlier != nil {
		earlier.session.Close()
	}
}

func (h *Host) cancelTurns(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.prompts[id] {
		c.cancel(context.Canceled)
	}
}
