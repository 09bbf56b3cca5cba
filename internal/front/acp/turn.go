package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
)

// turnClient is the editor as one turn sees it.
type turnClient struct {
	*chat
	begun func()
	// adopted holds the subagents' calls that were put to a client that knows
	// no subagents, and so must be seen to end.
	adopted map[string]bool
}

func (t *turnClient) Show(event session.Event) error {
	switch e := event.(type) {
	case session.Prompt:
		t.begun() // the client has already drawn its own words
		return nil
	case agent.Subagent:
		return t.showSubagent(e)
	}
	return t.update(t.session.ID(), event, t.conn.Notify)
}

type subagentUpdate struct {
	Kind      string `json:"sessionUpdate"`
	SessionID string `json:"sessionId"`
	Title     string `json:"title"`
	State     struct {
		State      string `json:"state"`
		StopReason string `json:"stopReason,omitzero"`
	} `json:"state"`
}

func (t *turnClient) showSubagent(e agent.Subagent) error {
	send := sender(t.conn.Notify)
	if !t.client.Subagents {
		if ended, ok := e.Event.(session.CallEnded); ok && t.adopted[ended.ID] {
			return t.update(t.session.ID(), ended, send)
		}
		return nil
	}
	update := &subagentUpdate{Kind: "subagent_update", SessionID: e.SessionID, Title: e.Name}
	switch inner := e.Event.(type) {
	case session.Prompt:
		update.State.State = "running"
		link := &toolCall{Update: "tool_call_update", ID: e.CallID, Content: []callContent{{Type: "session", SessionID: e.SessionID}}}
		return errors.Join(send.update(t.session.ID(), update), send.update(t.session.ID(), link), t.update(e.SessionID, inner, send))
	case agent.Finished:
		update.State.State, update.State.StopReason = "idle", string(inner.Stop)
		if inner.Stop == "" {
			update.State.StopReason = "error"
		}
		return send.update(t.session.ID(), update)
	}
	return t.update(e.SessionID, e.Event, send)
}

type permissionParams struct {
	SessionID string             `json:"sessionId"`
	ToolCall  *toolCall          `json:"toolCall"`
	Options   []permissionOption `json:"options"`
}

type permissionOption struct {
	OptionID string `json:"optionId"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
}

// callMeta names an MCP tool as Gemini CLI does.
type callMeta struct {
	GeminiCLI struct {
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		} `json:"mcp"`
	} `json:"gemini-cli"`
}

const proceedOnce = "proceed_once"

func (t *turnClient) Approve(ctx context.Context, a *agent.Approval) (agent.Decision, error) {
	params := permissionParams{SessionID: t.session.ID(), ToolCall: announce(a.Call)}
	if a.Subagent != "" && t.client.Subagents {
		params.SessionID = a.Subagent
	} else if a.Subagent != "" {
		t.adopted[a.Call.ID] = true
		if err := t.Show(a.Call); err != nil {
			return agent.Decision{}, err
		}
	}
	content := slices.Concat(markdownContent(a.Caution), markdownContent(a.Detail), diffContent(a.Diffs))
	if a.Command != a.Call.Title { // a title is one line, and may be cut
		content = append(content, outputContent(a.Command)...)
	}
	params.ToolCall.Content = content
	if a.MCP != nil {
		params.ToolCall.Meta = new(callMeta)
		params.ToolCall.Meta.GeminiCLI.MCP.Server, params.ToolCall.Meta.GeminiCLI.MCP.Tool = a.MCP.Server, a.MCP.Tool
	}
	for _, choice := range a.Always {
		params.Options = append(params.Options, permissionOption{choice.ID, choice.Label, "allow_always"})
	}
	params.Options = append(params.Options, permissionOption{proceedOnce, "Allow", "allow_once"}, permissionOption{"cancel", "Reject", "reject_once"})

	var result struct {
		Outcome struct {
			Outcome  string `json:"outcome"`
			OptionID string `json:"optionId"`
		} `json:"outcome"`
	}
	if err := t.call(ctx, "session/request_permission", params, &result); err != nil || result.Outcome.Outcome != "selected" {
		return agent.Decision{}, err
	}
	for i, choice := range a.Always {
		if choice.ID == result.Outcome.OptionID {
			return agent.Decision{Allow: true, Always: &a.Always[i]}, nil
		}
	}
	return agent.Decision{Allow: result.Outcome.OptionID == proceedOnce}, nil
}

// call makes a request of the client, and withdraws it if ctx ends first.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	call, err := s.conn.Start(method, params)
	if err == nil {
		err = call.Wait(ctx, result)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jsonrpc.ErrClosed):
		<-ctx.Done() // every turn is cancelled right after the end of input
		return ctx.Err()
	case errors.Is(err, ctx.Err()):
		_ = s.conn.Notify("$/cancel_request", struct {
			RequestID int64 `json:"requestId"`
		}{call.ID})
		return err
	}
	// The client's error code is not ours to answer with.
	return fmt.Errorf("the editor failed %s: %s", method, err.Error())
}
