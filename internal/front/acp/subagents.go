package acp

import (
	"errors"

	"pollux/internal/session"
)

type subagentUpdate struct {
	Kind      string      `json:"sessionUpdate"`
	SessionID string      `json:"sessionId"`
	Title     string      `json:"title"`
	State     stateUpdate `json:"state"`
}

// subagentCall is shown to a client that knows no subagents only if it is asked
// about it, and must then be seen to end.
type subagentCall struct {
	started session.CallStarted
	shown   bool
}

func (c *chat) updateSubagent(e session.Subagent, send sender) error {
	if !c.client.Subagents {
		return c.updateSubagentCall(e.Event, send)
	}
	if !c.children[e.SessionID] { // not only at its prompt, which a client that joined late has missed
		c.children[e.SessionID] = true
		link := &toolCall{Update: "tool_call_update", ID: e.CallID, Content: []callContent{{Type: "session", SessionID: e.SessionID}}}
		if err := errors.Join(c.reportSubagent(e, stateUpdate{State: running}, send), send.update(c.session.ID(), link)); err != nil {
			return err
		}
	}
	if ended, ok := e.Event.(session.Ended); ok {
		delete(c.children, e.SessionID)
		return c.reportSubagent(e, stateUpdate{State: idle, StopReason: ended.Stop}, send)
	}
	return c.update(e.SessionID, e.Event, send)
}

func (c *chat) reportSubagent(e session.Subagent, state stateUpdate, send sender) error {
	if err := send.update(c.session.ID(), &subagentUpdate{"subagent_update", e.SessionID, e.Name, state}); err != nil {
		return err
	}
	return c.reportState(e.SessionID, state, send)
}

func (c *chat) updateSubagentCall(event session.Event, send sender) error {
	switch e := event.(type) {
	case session.CallStarted:
		c.subagentCalls[e.ID] = &subagentCall{started: e}
	case session.Rewritten:
		if call := c.subagentCalls[e.ID]; call != nil {
			call.started = session.CallStarted(e)
		}
	case session.Asked:
		if call := c.subagentCalls[e.CallID]; call != nil && !call.shown {
			call.shown = true
			return c.update(c.session.ID(), call.started, send)
		}
	case session.CallEnded:
		call := c.subagentCalls[e.ID]
		if delete(c.subagentCalls, e.ID); call != nil && call.shown {
			return c.update(c.session.ID(), e, send)
		}
	}
	return nil
}
