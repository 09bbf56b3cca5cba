package host

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// sharedBacklog is how many events of a session a client may lag behind before it is dropped.
const sharedBacklog = 8192

// ErrLeft is the result of a [Run] whose client has left. The turn goes on.
var ErrLeft = errors.New("the client has left the session, whose turn goes on")

// Sharing is how a shared host works.
type Sharing struct {
	// Idle is how long a session stays in memory with no client, turn or background command.
	Idle time.Duration
	// Patience is how long an editor may take to give the text of a file.
	Patience time.Duration
	// Register is the private folder that lists the running turns, for [Host.Recover].
	Register string
	// Warn tells whoever runs the host of what no client is there to see.
	Warn func(text string)
}

// Share lets any number of clients watch, steer and answer a session, whose
// turns need none of them. It must come before the first operation.
func (h *Host) Share(sharing Sharing) { h.sharing = &sharing }

// Shared reports whether [Host.Share] was called.
func (h *Host) Shared() bool { return h.sharing != nil }

// Leave ends a client's subscriptions on a shared host, and its waits for turns.
func (c *Client) Leave() { c.depart() }

// Gone is closed when the client has left, or was dropped for not keeping up.
func (c *Client) Gone() <-chan struct{} { return c.present.Done() }

// join makes k's client a member, and finishes k. A session that was already
// open may be behind its log, to which other processes can append between turns.
func (l *live) join(k *call, o Open, wasOpen bool) {
	m := &member{Client: k.Client, subscriber: o.Subscribe(l.session), options: o.Options, drawn: o.Drawn}
	m.subscribed, m.unsubscribe = context.WithCancel(k.present)
	result, records := Result{Session: l.session, Subscriber: m.subscriber}, l.session.Records()
	// No turn can begin meanwhile, since this holds the inbox.
	if wasOpen && !l.hasTurn() {
		stored, err := l.session.Latest(k.ctx)
		if err != nil {
			k.finish(Result{}, err)
			return
		}
		result.Transcript, records = stored.Replay(k.ctx, l.host.Agent.Store), stored.Records()
	}
	result.Outcome.Ended = lastEnding(records)

	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier := l.members[k.Client]; earlier != nil {
		earlier.unsubscribe()
	}
	l.members[k.Client] = m
	t := l.running()
	if result.Running = t != nil && t.shown != nil; result.Running {
		result.Transcript = t.shown.replay()
	} else if result.Transcript == nil {
		result.Transcript = l.session.Transcript(k.ctx)
	}
	if len(o.Drawn) > 0 {
		result.Transcript = l.withoutPrompts(result.Transcript, o.Drawn)
	}
	k.finish(result, nil)
	if t != nil && t.question != nil && t.question.Open.Err() == nil {
		l.send(m, t.question)
	}
	if l.host.Shared() {
		if l.editor == nil {
			l.editor = m
		}
		context.AfterFunc(m.subscribed, func() { l.remove(m) })
	}
}

// lastEnding is zero while the latest turn is open.
func lastEnding(records []*session.Record) session.Ended {
	for _, r := range slices.Backward(records) {
		if r.Note != nil && r.Note.Ended != nil {
			return *r.Note.Ended
		} else if _, known := session.StateAfter(r); known {
			break
		}
	}
	return session.Ended{}
}

// withoutPrompts goes by id, since delivered steering and the echo of a rewind have no key.
func (l *live) withoutPrompts(events iter.Seq[session.Event], keys []string) iter.Seq[session.Event] {
	ids := map[string]bool{}
	for _, key := range keys {
		ids[l.session.Keyed(key)] = true
	}
	return func(yield func(session.Event) bool) {
		for event := range events {
			if prompt, ok := event.(session.Prompt); (!ok || !ids[prompt.ID]) && !yield(event) {
				return
			}
		}
	}
}

// part ends a client's subscription.
func (l *live) part(c *Client) {
	if m := l.member(c); m != nil {
		l.remove(m)
	}
}

func (l *live) remove(m *member) {
	m.unsubscribe()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.editor == m {
		l.editor = nil
	}
	if l.members[m.Client] != m {
		return // the client has opened the session again
	}
	delete(l.members, m.Client)
	if t := l.running(); t != nil {
		for _, k := range t.waiting {
			if k.Client == m.Client {
				k.deliver(Result{}, ErrLeft)
			}
		}
	}
	l.watchIdle()
}

func (l *live) hasTurn() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.running() != nil
}

func (l *live) hasOthers(c *Client) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other := range l.members {
		if other != c && other.present.Err() == nil {
			return true
		}
	}
	return false
}

// inUse reports whether closing the session would take anything from others than c.
func (l *live) inUse(c *Client) bool {
	return l.hasTurn() || l.hasOthers(c) || slices.ContainsFunc(l.session.Jobs(), func(j agent.Job) bool { return j.Running })
}

// watchIdle has the session closed if nobody uses it for a while. It needs l.mu.
func (l *live) watchIdle() {
	h, id := l.host, l.session.ID()
	if !h.Shared() || len(l.members) > 0 || l.running() != nil {
		return
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	check := func() {
		if h.find(id) != l {
			return
		} else if !l.inUse(nil) {
			h.replace(id, nil)
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.watchIdle()
	}
	l.idle = time.AfterFunc(h.sharing.Idle, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.life.Err() == nil {
			h.inboxes.push(id, check)
		}
	})
}
