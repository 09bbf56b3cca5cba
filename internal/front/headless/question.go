package headless

import (
	"context"
	"errors"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// onlooker says who can answer the questions of a followed turn, and leaves them open.
type onlooker struct{ *Report }

var errNobody = errors.New("nobody is here to ask")

func (o onlooker) Approve(_ context.Context, approval *agent.Approval) (agent.Decision, error) {
	return agent.Decision{}, o.pass(waitingFor(approval, nil))
}

func (o onlooker) Ask(_ context.Context, _ string, questions []agent.Question) ([]string, error) {
	return nil, o.pass(waitingFor(nil, questions))
}

func (o onlooker) pass(what string) error {
	o.warn(what + "; to answer on a terminal: pollux attach " + o.sessionID)
	return errNobody
}

func waitingFor(approval *agent.Approval, questions []agent.Question) string {
	if approval != nil {
		return "the turn waits for approval (" + approval.Call.Title + ")"
	}
	return "the turn waits for an answer (" + session.CleanTitle(questions[0].Question) + ")"
}
