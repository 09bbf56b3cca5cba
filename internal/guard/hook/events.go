package hook

import (
	"context"
	"time"

	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Outcome is what the hooks of one moment ask of the agent. Each method of
// [Runner] says which fields it may set besides Messages and Warnings. If the
// context ends while hooks run, an event that can be blocked is.
type Outcome struct {
	Blocked bool   // refuse this step; the turn may go on
	Stop    bool   // end the turn
	Ask     bool   // ask the user, even about a call that needs no approval
	Reason  string // never empty with Blocked or Stop

	Input        jsonx.Raw // if not nil, all of the call's new arguments
	Context      string    // to add for the model, already marked as coming from a hook
	ClearContext bool      // forget the conversation so far
	TailCall     *llm.Call // run this call too, and give the model its result instead

	Messages []string // from hooks to the user
	Warnings []string // about hooks that failed

	blockers []string // the labels of the hooks that set Blocked
	model    modelOutcome
}

// advice keeps what an event that cannot be blocked may say.
func (o Outcome) advice() Outcome { return Outcome{Messages: o.Messages, Warnings: o.Warnings} }

// SessionStart may set Context. The source is "startup", "resume" or "clear".
func (r *Runner) SessionStart(ctx context.Context, source string) Outcome {
	all := r.fire(ctx, sessionStart, source, input{Source: source})
	o := all.advice()
	o.Context = all.Context
	return o
}

// SessionEnd waits a few seconds at most. The reason is "exit", "clear",
// "prompt_input_exit" or "other".
func (r *Runner) SessionEnd(ctx context.Context, reason string) Outcome {
	if !r.has(sessionEnd) {
		return Outcome{}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return r.fire(ctx, sessionEnd, reason, input{Reason: reason}).advice()
}

// BeforeAgent may set Context, Blocked (discard the prompt) or Stop (keep the
// prompt, but do not answer it).
func (r *Runner) BeforeAgent(ctx context.Context, prompt string) Outcome {
	return r.fire(ctx, beforeAgent, "", input{Prompt: &prompt})
}

// AfterAgent may set ClearContext, Stop or Blocked (send Reason as a new prompt,
// and call this again with retrying set).
func (r *Runner) AfterAgent(ctx context.Context, prompt, response string, retrying bool) Outcome {
	return r.fire(ctx, afterAgent, "", input{Prompt: &prompt, Response: &response, Retrying: &retrying})
}

// BeforeTool may set Input, Ask, Blocked (fail the call with Reason) or Stop
// (fail it and end the turn). It comes before Prepare, so that the user
// approves what will run.
func (r *Runner) BeforeTool(ctx context.Context, t *tool.Tool, args jsonx.Raw) Outcome {
	return r.fire(ctx, beforeTool, t.Name, toolInput(t, args))
}

// AfterTool may set Context, TailCall, Blocked (the model gets Reason instead of
// the result) or Stop (the same, and the turn ends). err is Run's.
func (r *Runner) AfterTool(ctx context.Context, t *tool.Tool, args jsonx.Raw, result tool.Result, err error) Outcome {
	if !r.has(afterTool) {
		return Outcome{}
	}
	in := toolInput(t, args)
	in.ToolResponse = &toolResponse{Content: result.Output, Display: result.Display}
	switch {
	case err != nil:
		in.ToolResponse.Error = &toolError{Type: "execution_failed", Message: err.Error()}
	case result.Failed:
		in.ToolResponse.Error = &toolError{Type: "execution_failed", Message: result.Output}
	}
	return r.fire(ctx, afterTool, t.Name, in)
}

func toolInput(t *tool.Tool, args jsonx.Raw) input {
	in := input{ToolName: t.Name, ToolInput: args}
	if t.MCP != nil {
		in.MCP = mcpContext{Server: t.MCP.Server, Tool: t.MCP.Tool}
	}
	return in
}

// Notification announces that the user is being asked to approve a call.
func (r *Runner) Notification(ctx context.Context, t *tool.Tool, title string, action *tool.Action) Outcome {
	details := permission{Type: "info", Title: title, Command: action.Command}
	switch {
	case t.MCP != nil:
		details.Type, details.Server, details.Tool = "mcp", t.MCP.Server, t.MCP.Tool
	case action.Command != "":
		details.Type = "exec"
	case len(action.Changes) > 0:
		details.Type, details.FilePath = "edit", action.Changes[0].Path
	}
	in := input{NotificationType: "ToolPermission", Message: "Pollux needs your approval: " + title, Details: details}
	return r.fire(ctx, notification, "", in).advice()
}

// PreCompress announces a compaction. The trigger is "auto" or "manual".
func (r *Runner) PreCompress(ctx context.Context, trigger string) Outcome {
	return r.fire(ctx, preCompress, trigger, input{Trigger: trigger}).advice()
}
