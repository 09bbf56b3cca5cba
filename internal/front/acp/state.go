package acp

import (
	"context"

	"pollux/internal/host"
	"pollux/internal/host/follow"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
)

// The states of a session's work.
const (
	idle           = "idle"
	running        = "running"
	requiresAction = "requires_action"
	unknown        = "unknown"
)

// stateUpdate is an update of version 2, and in both versions the state of a subagent.
type stateUpdate struct {
	Kind       string         `json:"sessionUpdate,omitzero"`
	State      string         `json:"state"`
	StopReason session.Stop   `json:"stopReason,omitzero"`
	Error      *jsonrpc.Error `json:"error,omitzero"`
}

// enter notes the session's state, and reports it where the protocol can.
func (c *chat) enter(state stateUpdate) error {
	c.busy.Store(state.State == running || state.State == requiresAction)
	return c.reportState(c.session.ID(), state, c.conn.Notify)
}

func (c *chat) reportState(id string, state stateUpdate, send sender) error {
	if !c.client.v2 {
		return nil
	}
	state.Kind = "state_update"
	return send.update(id, &state)
}

// runsElsewhere reports whether another process is running the session's turn.
func (c *chat) runsElsewhere() bool {
	store, followable := c.Host.Agent.Store.(interface{ Relay() session.Relay })
	if !followable || !c.session.Unfinished() || store.Relay() == nil {
		return false
	}
	turn, err := follow.Join(context.Background(), store.Relay(), session.Ref{ID: c.session.ID()})
	return err == nil && turn.Live()
}

// noticeAnswer reports that the work goes on, if the question that held it is settled.
func (c *chat) noticeAnswer(next session.Event) error {
	if c.question == nil || c.question.Open.Err() == nil {
		return nil
	}
	switch e := next.(type) {
	case host.TurnEnded:
		c.question = nil
		return nil
	case session.CallEnded:
		if e.Status == session.Interrupted {
			return nil // the turn is being cancelled
		}
	}
	c.question = nil
	return c.enter(stateUpdate{State: running})
}

// endTurn says all that must precede the response to a prompt of version 1.
func (c *chat) endTurn(e host.TurnEnded, own bool) error {
	c.questions.Wait() // a question is withdrawn before its turn ends
	c.announceCommands()
	if !c.busy.Load() {
		return nil // it never began
	}
	if e.Err == nil || !own && !c.client.v2 { // otherwise the response or the state has the error
		if err := c.update(c.session.ID(), e.Outcome.Ended, c.conn.Notify); err != nil {
			return err
		}
	}
	state := stateUpdate{State: idle, StopReason: e.Outcome.Stop}
	if e.Err != nil {
		state.StopReason, state.Error = session.Errored, rpcError(e.Err)
	}
	return c.enter(state)
}
