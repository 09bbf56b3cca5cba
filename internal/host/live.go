package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// live is an open session.
type live struct {
	host    *Host
	session *agent.Session
	options agent.Options // as the client that opened it gave them

	mu      sync.Mutex
	members map[*Client]*member
	events  uint64
	turn    *turn   // the latest, which may have ended
	speaker *Client // whose words are being saved for the turn
	editor  *member // whose buffers and terminal the tools of a shared host use
	idle    *time.Timer
}

// member is a client that has a session open.
type member struct {
	*Client
	subscriber Subscriber
	options    agent.Options
	drawn      []string // see [Open.Drawn]
	// subscribed ends when the client leaves or closes the session.
	subscribed  context.Context
	unsubscribe context.CancelFunc
}

func (l *live) member(c *Client) *member {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.members[c]
}

func (l *live) latestTurn() *turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turn
}

func (l *live) setSpeaker(c *Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.speaker = c
}

// working reports whether a turn runs that nobody has cancelled.
func (l *live) working() bool {
	t := l.latestTurn()
	return t != nil && t.ctx.Err() == nil
}

// running returns the turn whose last event is still to come, or nil. It needs l.mu.
func (l *live) running() *turn {
	if l.turn == nil || l.turn.over {
		return nil
	}
	return l.turn
}

// awaitTurn returns when no turn runs.
func (l *live) awaitTurn() {
	if t := l.latestTurn(); t != nil {
		<-t.ended
	}
}

// publish numbers an event and puts it in every member's outbox, whose clients it returns.
func (l *live) publish(event session.Event) []*Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.publishLocked(event)
}

func (l *live) publishLocked(event session.Event) (clients []*Client) {
	l.events++
	if t := l.running(); t != nil {
		t.note(event)
	}
	for client, m := range l.members {
		clients = append(clients, client)
		l.send(m, event)
	}
	return clients
}

// send puts an event in one member's outbox. It needs l.mu.
func (l *live) send(m *member, event session.Event) {
	t, shared := l.turn, l.host.Shared()
	numbered := Event{Number: l.events, Event: event, Own: l.owns(m, event)}
	if q, ok := event.(*Question); ok && shared {
		numbered.Event = q.during(m.subscribed)
	}
	waiting := m.outboxes.push(l.session.ID(), func() {
		if m.present.Err() != nil {
			return
		}
		if err := m.subscriber.Receive(numbered); err != nil && shared {
			m.depart()
		} else if err != nil && t != nil {
			t.cancel(agent.ErrSuspended)
		}
	})
	if shared && waiting > sharedBacklog {
		m.depart()
	}
}

// owns needs l.mu.
func (l *live) owns(m *member, event session.Event) bool {
	var id string
	switch e := event.(type) {
	case TurnEnded:
		return slices.ContainsFunc(l.turn.waiting, func(k *call) bool { return k.Client == m.Client })
	case session.Prompt:
		id = e.ID
	case session.Steered:
		id = e.ID
	default:
		return false
	}
	if l.turn.remote.said(l.session, id) {
		return false
	}
	return !l.host.Shared() || l.turn.authors[id] == m.Client ||
		slices.ContainsFunc(m.drawn, func(key string) bool { return l.session.Keyed(key) == id })
}
