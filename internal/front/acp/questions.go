package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

type permissionParams struct {
	SessionID string             `json:"sessionId"`
	ToolCall  *toolCall          `json:"toolCall,omitzero"`
	Options   []permissionOption `json:"options"`
	// Version 2 has these in place of ToolCall.
	Title       string             `json:"title,omitzero"`
	Description string             `json:"description,omitzero"`
	Subject     *permissionSubject `json:"subject,omitzero"`
}

type permissionSubject struct {
	Type     string    `json:"type"`
	ToolCall *toolCall `json:"toolCall"`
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

// ask sends a question in its place among the events, and awaits the answer apart from them.
func (c *chat) ask(q *host.Question) error {
	if q.Open.Err() != nil {
		return nil
	}
	c.question = q
	if err := c.enter(stateUpdate{State: requiresAction}); err != nil {
		return err
	}
	if q.Approval == nil && !c.client.Elicitation.Form {
		return nil // it is for another client of the session
	}
	method, params, read := "elicitation/create", any(nil), formAnswer
	if q.Approval != nil {
		method, params, read = "session/request_permission", c.permissionRequest(q.Approval), permissionAnswer
	} else {
		params = c.formRequest(q)
	}
	call, err := c.conn.Start(method, params)
	if err != nil {
		return err
	}
	c.questions.Go(func() {
		var result jsonx.Raw
		answer := host.Answer{Question: q}
		if answer.Err = c.await(q.Open, method, call, &result); answer.Err == nil {
			answer.Err = read(result, &answer)
		}
		if q.Open.Err() == nil {
			c.sessions.Submit(c.session.ID(), answer, func(host.Result, error) {})
		}
	})
	return nil
}

func (c *chat) permissionRequest(a *agent.Approval) permissionParams {
	params := permissionParams{SessionID: c.session.ID(), ToolCall: announce(a.Call)}
	if a.Subagent != "" && c.client.Subagents {
		params.SessionID = a.Subagent
	}
	content := slices.Concat(markdownContent(a.Caution), markdownContent(a.Detail), c.diffContent(a.Diffs))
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
	if c.client.v2 {
		params.Title, params.Description = a.Call.Title, a.Caution
		params.Subject, params.ToolCall = &permissionSubject{"tool_call", params.ToolCall}, nil
	}
	return params
}

func permissionAnswer(raw jsonx.Raw, answer *host.Answer) error {
	var result struct {
		Outcome struct {
			Outcome  string `json:"outcome"`
			OptionID string `json:"optionId"`
		} `json:"outcome"`
	}
	if err := jsonx.Unmarshal(raw, &result); err != nil || result.Outcome.Outcome != "selected" {
		return err
	}
	answer.Decision.Allow = result.Outcome.OptionID == proceedOnce
	for _, choice := range answer.Question.Approval.Always {
		if choice.ID == result.Outcome.OptionID {
			answer.Decision = agent.Decision{Allow: true, Always: &choice}
		}
	}
	return nil
}

// call makes a request of the client, and withdraws it if ctx ends first.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	call, err := s.conn.Start(method, params)
	if errors.Is(err, jsonrpc.ErrClosed) {
		<-ctx.Done()
		return ctx.Err()
	} else if err != nil {
		return err
	}
	return s.await(ctx, method, call, result)
}

func (s *server) await(ctx context.Context, method string, call *jsonrpc.Call, result any) error {
	err := call.Wait(ctx, result)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jsonrpc.ErrClosed):
		<-ctx.Done() // the end of input stops the turn, or our part in it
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
