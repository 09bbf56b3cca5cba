package host

import (
	"errors"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// Operation is something that a client asks of a session. Operations are taken
// in order, but a [Cancel], an [Answer] and the cancel that a [Close] or [Delete]
// implies take effect at once.
type Operation interface{ apply(*call) }

// Opening is a way to open a session.
type Opening int

const (
	Create Opening = iota
	Load
	Fork // the id is the original's
)

// Open opens a session and subscribes to it. Opening one again waits for its turn, and starts it afresh.
type Open struct {
	How     Opening
	Options agent.Options
	Records []*session.Record // what a created session starts with
	// Subscribe is called before any event.
	Subscribe func(*agent.Session) Subscriber
}

func (o Open) apply(k *call) {
	var s *agent.Session
	var err error
	switch a := k.host.Agent; o.How {
	case Create:
		s, err = a.New(k.ctx, o.Options, o.Records...)
	case Fork:
		s, err = a.Fork(k.ctx, k.id, o.Options)
	case Load:
		if earlier := k.host.find(k.id); earlier != nil {
			earlier.awaitTurn()
		}
		s, err = a.Load(k.ctx, k.id, o.Options)
	}
	if err != nil {
		k.finish(Result{}, err)
		return
	}
	subscriber := o.Subscribe(s)
	k.host.replace(s.ID(), &live{session: s, subscribers: map[*Client]Subscriber{k.Client: subscriber}})
	k.finish(Result{Session: s, Subscriber: subscriber, Transcript: s.Transcript(k.ctx)}, nil)
}

// Run runs a turn: a prompt, a command, a rewind, a compaction or the rest of an
// interrupted one. Later operations wait only until its input is saved.
type Run struct{ agent.Work }

func (r Run) apply(k *call) {
	l, result, err := k.opened()
	if err != nil {
		k.finish(result, err)
		return
	}
	if earlier := l.latestTurn(); earlier != nil && earlier.ctx.Err() == nil {
		k.finish(result, session.ErrBusy)
		return
	}
	l.awaitTurn() // it was cancelled
	accepted := make(chan struct{})
	t := &turn{call: k, live: l, accept: sync.OnceFunc(func() { close(accepted) }), steerable: make(chan struct{}), ended: make(chan struct{})}
	_, t.isPrompt = r.Work.(agent.Prompt)
	l.mu.Lock()
	l.turn = t
	l.mu.Unlock()
	k.host.turns.Go(func() {
		defer t.accept()
		defer close(t.ended)
		result.Outcome, err = l.session.Run(k.ctx, r.Work, t)
		k.cancel(nil) // the client's next prompt may arrive as soon as it has this result
		k.finish(result, err)
	})
	<-accepted
}

// Steer gives words to the running turn, or fails with [agent.ErrNotSteerable] once none runs.
type Steer agent.Prompt

func (s Steer) apply(k *call) {
	l, result, err := k.opened()
	if err != nil {
		k.finish(result, err)
		return
	}
	if t := l.latestTurn(); t != nil {
		select {
		case <-t.steerable:
		case <-t.ended:
		}
	}
	if result.MessageID, err = l.session.Steer(agent.Prompt(s)); errors.Is(err, agent.ErrNotSteerable) {
		l.awaitTurn() // so that the words can begin the next
	}
	k.finish(result, err)
}

// Cancel ends the session's turn and those that were submitted before it.
type Cancel struct{}

func (Cancel) ahead(k *call) { k.host.cancelTurns(k.id) }
func (Cancel) apply(k *call) { k.finish(Result{}, nil) }

// Answer answers a question. The first to do so wins.
type Answer struct {
	Question *Question
	Decision agent.Decision // on an approval
	Answers  []string       // one for each of the model's questions, or nil to decline
	Err      error          // the user could not be asked
}

func (a Answer) ahead(*call) {
	select {
	case a.Question.answers <- a:
	default:
	}
}

func (Answer) apply(k *call) { k.finish(Result{}, nil) }

// Set changes settings. A title can also be given to a session that is not open.
type Set agent.Settings

func (s Set) apply(k *call) {
	l, result, err := k.opened()
	switch {
	case err != nil && s.Title != "":
		err = session.Annotate(k.ctx, k.host.Agent.Store, session.Ref{ID: k.id}, session.Note{Title: session.CleanTitle(s.Title)})
	case err == nil:
		if err = l.session.Set(k.ctx, agent.Settings(s)); err == nil && s.Title != "" {
			l.publish(agent.Titled{Title: session.CleanTitle(s.Title)})
		} else if err == nil {
			l.publish(agent.SettingsChanged{})
		}
	}
	k.finish(result, err)
}

// Close cancels the session's turn and ends its child processes.
type Close struct{}

func (Close) ahead(k *call) { k.host.cancelTurns(k.id) }

func (Close) apply(k *call) {
	l, _, err := k.opened()
	if err == nil {
		l.awaitTurn()
		k.host.replace(k.id, nil)
	}
	k.finish(Result{}, err)
}

// Delete closes a session and removes it from the store. An unknown id is no error.
type Delete struct{}

func (Delete) ahead(k *call) { k.host.cancelTurns(k.id) }

func (Delete) apply(k *call) {
	if l := k.host.find(k.id); l != nil {
		l.awaitTurn()
	}
	err := k.host.Agent.Store.Delete(k.ctx, session.Ref{ID: k.id})
	if err == nil || errors.Is(err, session.ErrNotFound) {
		k.host.replace(k.id, nil)
		err = nil
	}
	k.finish(Result{}, err)
}
