package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// backlog is how many events a turn may be ahead of its client, unless the host is shared.
const backlog = 32

// turn is a [Run] in progress, and the [agent.Client] of its work.
type turn struct {
	*call
	live      *live
	key       string // of its prompt
	isPrompt  bool
	accept    func() // lets the inbox go on
	steerable chan struct{}
	ended     chan struct{}
	remote    remote

	// These need live.mu.
	over     bool
	waiting  []*call // for its result
	question *Question
	authors  map[string]*Client // by the id of their words
	// These are set on a shared host once the turn has begun.
	shown *backstory
	entry *entry
}

// run starts a turn, and returns when its input is saved. No other may be running.
// If the turn cannot begin, unbegun, if set, makes its error.
func (l *live) run(k *call, work agent.Work, key string, unbegun func(error) error) {
	accepted := make(chan struct{})
	t := &turn{
		call: k, live: l, key: key, accept: sync.OnceFunc(func() { close(accepted) }),
		steerable: make(chan struct{}), ended: make(chan struct{}), waiting: []*call{k}, authors: map[string]*Client{},
	}
	_, t.isPrompt = work.(agent.Prompt)
	l.mu.Lock()
	l.turn = t
	if m := l.members[k.Client]; m != nil {
		l.editor = m
	} else if k.present.Err() != nil {
		k.deliver(Result{}, ErrLeft)
	}
	l.mu.Unlock()
	k.host.turns.Go(func() {
		defer t.accept()
		defer close(t.ended)
		outcome, err := l.session.Run(k.ctx, work, t)
		if err != nil && t.entry == nil && unbegun != nil {
			err = unbegun(err)
		}
		t.entry.close(errors.Is(context.Cause(k.ctx), agent.ErrSuspended) && outcome.Stop == session.Cancelled || errors.Is(err, agent.ErrSuspended))
		k.cancel(nil) // the client's next prompt may arrive as soon as it has this result
		t.remote.close()
		t.end(TurnEnded{outcome, err})
	})
	<-accepted
}

func (t *turn) end(ended TurnEnded) {
	l := t.live
	l.mu.Lock()
	defer l.mu.Unlock()
	t.over, t.shown, t.authors = true, nil, nil
	l.publishLocked(ended)
	for _, k := range t.waiting {
		result := Result{Session: l.session, Outcome: ended.Outcome}
		if m := l.members[k.Client]; m != nil {
			result.Subscriber = m.subscriber
		}
		k.finish(result, ended.Err)
	}
	t.waiting = nil
	l.watchIdle()
}

// follow has k wait for the running turn, if that began with this key.
func (l *live) follow(k *call, key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	t, m := l.running(), l.members[k.Client]
	if t == nil || m == nil || key == "" || key != t.key {
		return false
	}
	t.waiting, l.editor = append(t.waiting, k), m
	l.send(m, agent.Repeated{ID: l.session.Keyed(key)})
	context.AfterFunc(k.ctx, func() { t.cancel(context.Cause(k.ctx)) })
	return true
}

// note keeps what later events and later members need to know of an event. It needs live.mu.
func (t *turn) note(event session.Event) {
	switch e := event.(type) {
	case *Question:
		t.question = e
	case session.Steered:
		t.authors[e.ID] = t.live.speaker
	case session.Prompt:
		if !e.Steers && t.isPrompt {
			t.authors[e.ID] = t.Client
		}
	case agent.Began:
		if t.host.Shared() {
			t.shown = newBackstory(t.host.life, t.live.session)
		}
	}
	t.shown.add(event)
}

// Show implements [agent.Client].
func (t *turn) Show(event session.Event) error {
	limit := backlog
	switch event.(type) {
	case agent.Steerable:
		close(t.steerable)
		t.accept()
		return nil
	case agent.Began:
		if !t.isPrompt {
			defer t.accept()
		}
		t.remote.open(t, t.host.relay)
		if err := t.register(); err != nil {
			return err
		}
	case agent.SettingsChanged:
		if err := t.live.registerMode(); err != nil {
			return err
		}
	case session.Prompt:
		defer t.accept()
	case agent.CallRunning, session.Subagent:
		limit = 0 // a tool may call on the editor, which must know of the call by then
	}
	for _, client := range t.live.publish(event) {
		if !t.host.Shared() {
			client.outboxes.await(t.ctx, t.id, limit)
		}
	}
	return nil
}

// Question is an event that wants an [Answer]: an approval, or else the model's questions.
type Question struct {
	Approval  *agent.Approval
	CallID    string
	Questions []agent.Question
	// Open ends when the question has been answered or withdrawn.
	Open context.Context

	answers  chan Answer
	answered *atomic.Bool // shared with its copies
}

// settle reports whether a was the first answer.
func (q *Question) settle(a Answer) bool {
	first := q.answered.CompareAndSwap(false, true)
	if first {
		q.answers <- a
	}
	return first
}

func (*Question) IsEvent() {}

// during returns a copy that is also withdrawn when ctx ends.
func (q *Question) during(ctx context.Context) *Question {
	own := *q
	open, withdraw := context.WithCancel(q.Open)
	stop := context.AfterFunc(ctx, withdraw)
	context.AfterFunc(open, func() { stop() })
	own.Open = open
	return &own
}

// Approve implements [agent.Client].
func (t *turn) Approve(ctx context.Context, approval *agent.Approval) (agent.Decision, error) {
	answer := t.ask(ctx, &Question{Approval: approval, CallID: approval.Call.ID})
	return answer.Decision, answer.Err
}

// Ask implements [agent.Client].
func (t *turn) Ask(ctx context.Context, callID string, questions []agent.Question) ([]string, error) {
	answer := t.ask(ctx, &Question{CallID: callID, Questions: questions})
	if answer.Answers != nil && len(answer.Answers) != len(questions) {
		return nil, errors.New("the answers do not match the questions")
	}
	return answer.Answers, answer.Err
}

func (t *turn) ask(ctx context.Context, q *Question) Answer {
	open, settle := context.WithCancel(ctx)
	defer settle()
	q.Open, q.answers, q.answered = open, make(chan Answer, 1), new(atomic.Bool)
	t.live.publish(q)
	select {
	case answer := <-q.answers:
		return answer
	case <-ctx.Done():
		return Answer{Err: ctx.Err()}
	}
}
