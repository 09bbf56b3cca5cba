package acp

import (
	"errors"

	"pollux/internal/session"
)

type subagentUpdate struct {
	Kind      string `json:"sessionUpdate"`
	SessionID string `json:"sessionId"`
	Title     string `json:"title"`
	State     struct {
		State      string `json:"state"`
		StopReason string `json:"stopReason,omitzero"`
	} `json:"state"`
}

// subagentCall is shown to a client that knows no subagents only if it is asked
// about it, and must then be seen to end.
type subagentCall struct {
	started session.CallStarted
	shown   bool
}

func (c *chat) updateSubagent(e session.Subagent, send sender) error {
	id := c.session.ID()
	if !c.client.Subagents {
		switch inner := e.Event.(type) {
		case session.CallStarted:
			c.subagentCalls[inner.ID] = &subagentCall{started: inner}
		case session.Rewritten:
			if call := c.subagentCalls[inner.ID]; call != nil {
				call.started = session.CallStarted(inner)
			}
		case session.Asked:
			if call := c.subagentCalls[inner.CallID]; call != nil && !call.shown {
				call.shown = true
				return c.update(id, call.started, send)
			}
		case session.CallEnded:
			call := c.subagentCalls[inner.ID]
			if delete(c.subagentCalls, inner.ID); call != nil && call.shown {
				return c.update(id, inner, send)
			}
		}
		return nil
	}
	update := &subagentUpdate{Kind: "subagent_update", SessionID: e.SessionID, Title: e.Name}
	switch inner := e.Event.(type) {
	case session.Prompt:
		update.State.State = "running"
		link := &toolCall{Update: "tool_call_update", ID: e.CallID, Content: []callContent{{Type: "session", SessionID: e.SessionID}}}
		return errors.Join(send.update(id, update), send.update(id, link), c.update(e.SessionID, inner, send))
	case session.Ended:
		update.State.State, update.State.StopReason = "idle", string(inner.Stop)
		return send.update(id, update)
	}
	return c.update(e.SessionID, e.Event, send)
}
