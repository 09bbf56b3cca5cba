package agent

import (
	"cmp"
	"context"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// afterTool lets hooks replace what the model is told of a call, and returns what they add.
func (r *runner) afterTool(ctx context.Context, j *job, response *llm.Response, media *[]llm.Media) string {
	outcome := r.log.tell(r.setup.Hooks.AfterTool(ctx, j.tool, j.started.Args, j.output, j.err))
	if outcome.Stop {
		j.stop = hookStop(outcome.Reason)
	}
	switch {
	case outcome.Blocked || outcome.Stop:
		*response, *media = llm.Response{Error: "The call ran, and a hook withheld its result: " + outcome.Reason}, nil
	case outcome.TailCall != nil:
		*response, *media = r.tailCall(ctx, j, outcome.TailCall)
	}
	return outcome.Context
}

// beforeTool returns the least strict verdict that hooks will accept, and
// records the call if it is not to run as the model made it.
func (r *runner) beforeTool(ctx context.Context, j *job) (policy.Verdict, error) {
	outcome := r.log.tell(r.setup.Hooks.BeforeTool(ctx, j.tool, j.started.Args))
	if outcome.Stop {
		j.stop = hookStop(outcome.Reason)
	}
	if outcome.Blocked || outcome.Stop {
		return policy.Deny, denied("A hook blocked this call: "+outcome.Reason, "")
	}
	if outcome.Input != nil {
		j.started.Args = outcome.Input
	}
	if outcome.Input != nil || j.tool.Name != j.started.Name {
		summary := describe([]*tool.Tool{j.tool}, &llm.Call{Name: j.tool.Name, Args: j.started.Args})
		summary.Title = cmp.Or(summary.Title, j.tool.Name)
		j.started.Name, j.started.Summary = j.tool.Name, summary
		rewritten := session.Rewritten{ID: j.started.ID, Name: j.tool.Name, Args: j.started.Args, Summary: summary}
		if err := r.log.note(session.Note{Rewritten: &rewritten}); err != nil {
			return policy.Deny, err
		}
	}
	if outcome.Ask {
		return policy.Ask, nil
	}
	return policy.Allow, nil
}

// tailCall runs a hook's call under the identity of the one that it follows.
func (r *runner) tailCall(ctx context.Context, after *job, call *llm.Call) (llm.Response, []llm.Media) {
	tools := r.tools.all()
	call = completeCall(*call)
	j := newJob(call, session.CallStarted{ID: after.started.ID, Name: call.Name, Summary: describe(tools, call)}, after.kind, tools)
	r.start(ctx, j, false)
	<-j.done
	if j.ran && j.changes() {
		j.stop = cmp.Or(j.stop, r.turn.afterChange(ctx, j))
	}
	after.stop = cmp.Or(after.stop, j.stop)
	if j.result != nil {
		return j.result.Result().Response, nil
	}
	response, media, _ := j.conclude()
	return response, media
}
