package agent

import (
	"cmp"
	"context"

	"pollux/internal/guard/hook"
	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
)

// tell shows what hooks have to say to the user.
func (t *Turn) tell(outcome hook.Outcome) hook.Outcome {
	for _, text := range append(outcome.Messages, outcome.Warnings...) {
		_ = t.show(Notice{Text: text, Warning: true})
	}
	return outcome
}

// beforeTurn adds hooks' context to a prompt, or returns why they refuse it.
// The start hooks wait for a first prompt, so that a load runs nothing.
func (t *Turn) beforeTurn(ctx context.Context, prompt *session.Record) (refusal string) {
	if t.setup.Hooks == nil {
		return ""
	}
	if !t.greeted {
		source := "startup"
		if t.resumed {
			source = "resume"
		}
		t.greeted, t.greeting = true, t.tell(t.setup.Hooks.SessionStart(ctx, source)).Context
	}
	outcome := t.tell(t.setup.Hooks.BeforeAgent(ctx, llm.Text(prompt.Content)))
	if outcome.Blocked || outcome.Stop {
		return "A hook refused the prompt: " + outcome.Reason
	}
	for _, text := range []string{t.greeting, outcome.Context} {
		if text != "" {
			prompt.AddContext(llm.Part{Text: "\n\n" + text})
		}
	}
	t.greeting = ""
	return ""
}

// afterTurn reports whether a hook has sent the model back to work.
func (t *Turn) afterTurn(ctx context.Context, prompt *session.Record, retrying bool) (again bool, err error) {
	if t.setup.Hooks == nil || t.spec != nil {
		return false, nil
	}
	outcome := t.tell(t.setup.Hooks.AfterAgent(ctx, llm.Text(prompt.Content), lastAnswer(t.Records()), retrying))
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if outcome.ClearContext {
		cleared := &session.Compaction{ID: session.NewRecordID(), Summary: "A hook cleared the conversation."}
		err = t.commit(session.NewNote(session.Note{Compaction: cleared}))
	}
	switch {
	case err != nil:
		return false, err
	case outcome.Stop:
		return false, t.show(Notice{Text: outcome.Reason, Warning: true})
	case outcome.Blocked:
		return true, t.commit(session.NewHidden(outcome.Reason))
	}
	return false, nil
}

// beforeTool returns the least strict verdict that hooks will accept.
func (t *Turn) beforeTool(ctx context.Context, j *job) (policy.Verdict, error) {
	outcome := t.tell(t.setup.Hooks.BeforeTool(ctx, j.tool, j.started.Args))
	if outcome.Stop {
		j.stop = stopError(outcome.Reason)
	}
	if outcome.Blocked || outcome.Stop {
		return policy.Deny, &refusal{session.Denied, "A hook blocked this call: " + outcome.Reason}
	}
	if outcome.Input != nil {
		summary := j.tool.Describe(outcome.Input)
		j.started.Args, j.started.Locations = outcome.Input, summary.Locations
		j.started.Title = cmp.Or(summary.Title, j.tool.Name)
	}
	if outcome.Ask {
		return policy.Ask, nil
	}
	return policy.Allow, nil
}

// afterTool lets hooks replace what the model is told of a call, and returns what they add.
func (t *Turn) afterTool(ctx context.Context, j *job, response *llm.Response, media *[]llm.Media) string {
	outcome := t.tell(t.setup.Hooks.AfterTool(ctx, j.tool, j.started.Args, j.output, j.err))
	if outcome.Stop {
		j.stop = stopError(outcome.Reason)
	}
	switch {
	case outcome.Blocked || outcome.Stop:
		*response, *media = llm.Response{Error: "The call ran, and a hook withheld its result: " + outcome.Reason}, nil
	case outcome.TailCall != nil:
		*response, *media = t.tailCall(ctx, j, outcome.TailCall)
	}
	return outcome.Context
}

// tailCall runs a hook's call under the identity of the one that it follows.
func (t *Turn) tailCall(ctx context.Context, after *job, call *llm.Call) (llm.Response, []llm.Media) {
	tools := t.allTools()
	call = completeCall(*call)
	j := &job{call: call, tool: findTool(tools, call.Name), kind: after.kind, done: make(chan struct{})}
	j.started = session.CallStarted{ID: after.started.ID, Name: call.Name, Args: call.Args, Summary: describe(tools, call)}
	t.start(ctx, j, false)
	<-j.done
	after.stop = cmp.Or(after.stop, j.stop)
	if j.result != nil {
		return j.result.Result().Response, nil
	}
	response, media, _ := j.conclude()
	return response, media
}
