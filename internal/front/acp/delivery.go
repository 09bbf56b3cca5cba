package acp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
)

const (
	// holdInterval is how often held words try again. Nothing tells us when another process frees a session.
	holdInterval = 100 * time.Millisecond
	// rereadEvery is how many tries lie between two searches of the whole log for their key.
	rereadEvery = 20
)

// delivery is a request that is answered once its words are saved, and not at the
// end of their turn: a prompt in version 2, or steering in version 1. The words begin
// a turn, or else join the running one, or else are held until they can do either.
type delivery struct {
	*server
	request   *jsonrpc.Request
	sessionID string
	prompt    agent.Prompt
	// onlySteers keeps the words from beginning a turn.
	onlySteers bool
	// result makes the response.
	result func(messageID string, beganTurn bool) any
	holds  int

	// These need mu.
	cancelled error
	cancelRun context.CancelCauseFunc
}

// deliver puts words behind those of their session that are not saved yet. It needs s.mu.
func (s *server) deliver(d *delivery) error {
	if d.sessionID == "" {
		return errNoSessionID()
	}
	d.server = s
	if d.prompt.Key == "" {
		d.prompt.Key = session.NewRecordID() // tells its event from those of others
	}
	s.running.Add(1)
	s.pending[d.request] = d.cancel
	s.deliveries[d.sessionID] = append(s.deliveries[d.sessionID], d)
	if len(s.deliveries[d.sessionID]) == 1 {
		d.try()
	}
	return nil
}

// cancel needs mu.
func (d *delivery) cancel(cause error) {
	d.cancelled = cause
	if d.cancelRun != nil {
		d.cancelRun(cause)
	}
}

// try needs mu.
func (d *delivery) try() {
	switch {
	case d.cancelled != nil:
		cause := d.cancelled
		d.running.Go(func() { d.settle(nil, cause) })
	case d.onlySteers:
		d.sessions.Submit(d.sessionID, host.Steer(d.prompt), d.afterSteer)
	default:
		d.cancelRun = d.sessions.Submit(d.sessionID, host.Run{Work: d.prompt}, d.afterRun)
	}
}

// afterRun mostly comes at the end of a turn, whose first events have settled d.
func (d *delivery) afterRun(result host.Result, err error) {
	if !errors.Is(err, session.ErrBusy) {
		settled := d.settle(nil, cmp.Or(err, errNotSaved()))
		if c, open := result.Subscriber.(*chat); open && !settled && err != nil && !c.client.v2 {
			c.notice(d.sessionID, agent.Notice{Text: err.Error(), Warning: true}, true) // no response is left to carry it
		}
		return
	}
	if result.Session.IsCommand(d.prompt.Blocks) { // which would reach the model as mere words
		d.hold(result.Subscriber.(*chat))
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cancelled != nil {
		d.try()
		return
	}
	d.sessions.Submit(d.sessionID, host.Steer(d.prompt), d.afterSteer)
}

func errNotSaved() error {
	return jsonrpc.Errorf(codeCancelled, "the prompt was cancelled before it was saved")
}

func (d *delivery) afterSteer(result host.Result, err error) {
	switch {
	case !errors.Is(err, agent.ErrNotSteerable):
		d.settle(d.result(result.MessageID, false), err)
	case d.onlySteers:
		d.settle(steeringResult{"promptRequired"}, nil)
	default:
		d.hold(result.Subscriber.(*chat))
	}
}

// hold tries again later, unless the process that has the session has saved these very words.
func (d *delivery) hold(c *chat) {
	if d.holds%rereadEvery == 0 {
		if stored, err := c.session.Latest(context.Background()); err == nil { // the next try reports a store that is down
			if id := stored.Keyed(d.prompt.Key); id != "" {
				d.settle(d.result(id, false), nil)
				return
			}
		}
	}
	wait := holdInterval
	if d.holds++; d.holds == 1 {
		wait = 0 // the turn may have ended just now
	}
	time.AfterFunc(wait, func() { d.retry(c) })
}

func (d *delivery) retry(c *chat) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopping && (d.holds > 1 || c.busy.Load()) {
		d.cancelled = errNotSaved()
	}
	// A try that a cancel overtakes is still saved, so a command does not try while it sees a turn.
	// Now and then it does, as c hears no more once its session is closed.
	if d.cancelled == nil && c.busy.Load() && d.holds%rereadEvery != 0 && c.session.IsCommand(d.prompt.Blocks) {
		d.holds++
		time.AfterFunc(holdInterval, func() { d.retry(c) })
		return
	}
	d.try()
}

// settle answers the request and lets the next words go. It reports false if that was done before.
func (d *delivery) settle(result any, err error) bool {
	d.mu.Lock()
	queue := d.deliveries[d.sessionID]
	if len(queue) == 0 || queue[0] != d {
		d.mu.Unlock()
		return false
	}
	if len(queue) == 1 {
		delete(d.deliveries, d.sessionID)
	} else {
		d.deliveries[d.sessionID] = queue[1:]
		queue[1].try()
	}
	d.cancelRun = nil // the turn is no longer this request's to cancel
	d.mu.Unlock()
	d.reply(d.request, result, explained(err, d.sessionID))
	d.running.Done()
	return true
}

// acknowledge settles the delivery, if any, whose words were saved as this message.
func (c *chat) acknowledge(messageID string, beganTurn bool) {
	c.mu.Lock()
	queue := c.deliveries[c.session.ID()]
	c.mu.Unlock()
	if len(queue) > 0 && c.session.Keyed(queue[0].prompt.Key) == messageID {
		queue[0].settle(queue[0].result(messageID, beganTurn), nil)
	}
}

// cancelSession ends the turn, and the words that were sent before and are not saved yet.
func (s *server) cancelSession(r *jsonrpc.Request, p sessionParams) error {
	for _, d := range s.deliveries[p.SessionID] {
		d.cancel(context.Canceled)
	}
	return s.submit(r, p.SessionID, host.Cancel{}, func(_ host.Result, err error) { s.reply(r, empty{}, err) })
}
