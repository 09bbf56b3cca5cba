package host

import (
	"context"
	"errors"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// backlog is how many events a turn may be ahead of a subscriber.
const backlog = 32

// live is an open session.
type live struct {
	session *agent.Session

	mu          sync.Mutex
	subscribers map[*Client]Subscriber
	events      uint64
	turn        *turn // the latest, which may have ended
}

func (l *live) subscriber(c *Client) Subscriber {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.subscribers[c]
}

func (l *live) latestTurn() *turn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turn
}

// awaitTurn returns when no turn runs.
func (l *live) awaitTurn() {
	if t := l.latestTurn(); t != nil {
		<-t.ended
	}
}

// publish numbers an event and puts it in every subscriber's outbox, whose clients it returns.
func (l *live) publish(event session.Event) (clients []*Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events++
	numbered, t := Event{l.events, event}, l.turn
	for client, subscriber := range l.subscribers {
		clients = append(clients, client)
		client.outboxes.push(l.session.ID(), func() {
			if err := subscriber.Receive(numbered); err != nil && t != nil {
				t.cancel(agent.ErrSuspended)
			}
		})
	}
	return clients
}

// turn is a [Run] in progress, and the [agent.Client] of its work.
type turn struct {
	*call
	live      *live
	isPrompt  bool
	accept    func() // lets the inbox go on
	steerable chan struct{}
	ended     chan struct{}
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
	case session.Prompt:
		defer t.accept()
	case agent.CallRunning, session.Subagent:
		limit = 0 // a tool may call on the editor, which must know of the call by then
	}
	for _, client := range t.live.publish(event) {
		client.outboxes.await(t.ctx, t.id, limit)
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

	answers chan Answer
}

func (*Question) IsEvent() {}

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
	q.Open, q.answers = open, make(chan Answer, 1)
	t.live.publish(q)
	select {
	case answer := <-q.answers:
		return answer
	case <-ctx.Done():
		return Answer{Err: ctx.Err()}
	}
}
