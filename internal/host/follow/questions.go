package follow

import (
	"context"
	"slices"
	"sync"
	"time"

	"pollux/internal/agent"
	"pollux/internal/guard/policy"
	"pollux/internal/host"
	"pollux/internal/session"
)

// Asker puts a turn's questions to a person, as an [agent.Client] does. After
// an error the question stays open for others.
type Asker interface {
	Approve(ctx context.Context, approval *agent.Approval) (agent.Decision, error)
	Ask(ctx context.Context, callID string, questions []agent.Question) ([]string, error)
}

// questions keeps the question that the log has open in front of an asker.
type questions struct {
	turn  *Turn
	asker Asker
	show  func(...session.Event)

	open   *session.Asked
	cancel context.CancelFunc
	asking sync.WaitGroup
}

func (q *questions) follow(ctx context.Context, asked *session.Asked) {
	if asked == q.open || q.asker == nil {
		return
	}
	if q.withdraw(); asked == nil {
		return
	}
	ctx, q.cancel = context.WithCancel(ctx)
	q.open = asked
	q.asking.Go(func() {
		if err := q.put(ctx); err != nil && ctx.Err() == nil {
			q.show(agent.Notice{Text: "The turn's question cannot be answered from here: " + err.Error(), Warning: true})
		}
	})
}

func (q *questions) withdraw() {
	if q.open != nil {
		q.cancel()
		q.asking.Wait()
		q.open = nil
	}
}

func (q *questions) put(ctx context.Context) error {
	question, err := q.fetch(ctx)
	if err != nil {
		return err
	}
	answer := &host.RemoteAnswer{Token: question.Token}
	if approval := question.Approval; approval != nil {
		var decision agent.Decision
		decision, err = q.asker.Approve(ctx, approval)
		answer.Allow, answer.Feedback = decision.Allow, decision.Feedback
		answer.Always = 1 + slices.IndexFunc(approval.Always, func(c policy.Choice) bool {
			return decision.Always != nil && c.ID == decision.Always.ID && c.Label == decision.Always.Label
		})
	} else {
		answer.Answers, err = q.asker.Ask(ctx, question.CallID, question.Questions)
	}
	if err != nil {
		return nil //nolint:nilerr // see [Asker]
	}
	reply, err := q.turn.send(ctx, host.RemoteRequest{Answer: answer})
	if reply.TooLate {
		q.show(agent.Notice{Text: "Your answer came too late, and was not used.", Warning: true})
	}
	return err
}

// fetch gets the whole question, of which the log has only the title, and has that first.
func (q *questions) fetch(ctx context.Context) (*host.RemoteQuestion, error) {
	for wait := pause; ; wait = min(2*wait, time.Second) {
		if reply, err := q.turn.send(ctx, host.RemoteRequest{}); err != nil || reply.Question != nil {
			return reply.Question, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
