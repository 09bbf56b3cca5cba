package host

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// Client is one front end's connection to a host.
type Client struct {
	host     *Host
	outboxes queues
	calls    sync.WaitGroup
	// present ends when the client leaves.
	present context.Context
	depart  context.CancelFunc
}

// Connect returns a new client.
func (h *Host) Connect() *Client {
	c := &Client{host: h}
	c.present, c.depart = context.WithCancel(context.Background())
	return c
}

// Subscriber is a client's view of one session.
type Subscriber interface {
	// Receive gets the session's events, one at a time and in order. Blocking
	// slows the turn. An error means that nobody is watching, and suspends it.
	// On a shared host, an error or a long backlog makes the client leave instead.
	Receive(Event) error
}

// Event is an event of packages session and agent, a [*Question] or [TurnEnded].
type Event struct {
	Number uint64 // counts from 1 while the session is open
	session.Event
	// Own says that this client sent the words of a prompt, or waits for the turn that has ended.
	Own bool
}

// TurnEnded is a turn's last event.
type TurnEnded struct {
	Outcome agent.Outcome
	Err     error
}

func (TurnEnded) IsEvent() {}

// Result is what an operation gave. Which fields are set depends on the operation.
type Result struct {
	Session    *agent.Session // for reading; changes go through operations
	Subscriber Subscriber     // the client's own

	// Transcript is what came before the first event, after [Open].
	Transcript iter.Seq[session.Event]
	// Running says that the transcript ends in a turn that goes on.
	Running bool
	// Outcome is how the turn of a [Run] ended, or the last one before an [Open].
	Outcome agent.Outcome
	// MessageID names the words of a [Steer].
	MessageID string
}

// call is an operation on its way to a result.
type call struct {
	*Client
	id     string // of the session
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   atomic.Pointer[func(Result, error)] // nil once the result is on its way
}

// Submit hands an operation to a session and never blocks. Done is called once,
// after the events that came before the result. The returned function cancels the operation.
func (c *Client) Submit(id string, op Operation, done func(Result, error)) (cancel context.CancelCauseFunc) {
	h, parent := c.host, context.Background()
	isTurn := false
	switch op.(type) {
	case Run, resumption:
		isTurn, parent = true, h.life
	}
	k := &call{Client: c, id: cmp.Or(id, session.NewRecordID())}
	k.done.Store(&done)
	k.ctx, k.cancel = context.WithCancelCause(parent)
	c.calls.Add(1)
	if isTurn {
		h.mu.Lock()
		h.prompts[k.id] = append(h.prompts[k.id], k)
		h.mu.Unlock()
	}
	if urgent, ok := op.(interface{ ahead(*call) }); ok {
		urgent.ahead(k)
	}
	h.inboxes.push(k.id, func() { op.apply(k) })
	return k.cancel
}

// Do submits an operation and waits for its result. The end of ctx cancels it, with the same cause.
func (c *Client) Do(ctx context.Context, id string, op Operation) (result Result, err error) {
	done := make(chan struct{})
	cancel := c.Submit(id, op, func(r Result, e error) {
		result, err = r, e
		close(done)
	})
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	<-done
	return result, err
}

// Wait returns when every operation so far has its result.
func (c *Client) Wait() { c.calls.Wait() }

// finish puts the result in the client's outbox.
func (k *call) finish(result Result, err error) {
	h := k.host
	h.mu.Lock()
	if h.prompts[k.id] = slices.DeleteFunc(h.prompts[k.id], func(other *call) bool { return other == k }); len(h.prompts[k.id]) == 0 {
		delete(h.prompts, k.id)
	}
	h.mu.Unlock()
	k.deliver(result, err)
	k.outboxes.push(k.id, func() { k.cancel(nil) }) // a transcript is read under k.ctx
}

// deliver gives the client a result, unless it has had one.
func (k *call) deliver(result Result, err error) {
	if done := k.done.Swap(nil); done != nil {
		k.outboxes.push(k.id, func() {
			defer k.calls.Done()
			(*done)(result, err)
		})
	}
}

// opened returns the session if the client has it open, and a result that names it.
func (k *call) opened() (*live, Result, error) {
	if l := k.host.find(k.id); l != nil {
		if m := l.member(k.Client); m != nil {
			return l, Result{Session: l.session, Subscriber: m.subscriber}, nil
		}
	}
	return nil, Result{}, ErrNotOpen
}
