package agent

import (
	"context"
	"fmt"
	"strings"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
)

// refusal is why a call does not run. The model is told, and the turn goes on.
type refusal struct {
	status session.Status
	reason string
}

func (r *refusal) Error() string { return r.reason }

// admit prepares a call and decides whether it may run. It is the one approval
// path of every tool, front end and subagent.
func (t *Turn) admit(ctx context.Context, j *job) error {
	if j.tool == nil {
		var names []string
		for _, offered := range t.Tools() {
			names = append(names, offered.Name)
		}
		return &refusal{session.Failed, fmt.Sprintf("There is no tool %q. The tools are %s.", j.call.Name, strings.Join(names, ", "))}
	}
	if reason := t.setup.Policy.Hidden(j.tool, t.situation()); reason != "" {
		return &refusal{session.Denied, reason}
	}
	// Hooks go first, so that what they change is what gets checked and approved.
	verdict, err := t.beforeTool(ctx, j)
	if err != nil {
		return err
	}
	if j.action, err = j.tool.Prepare(ctx, j.started.Args); err != nil {
		return &refusal{session.Failed, err.Error()}
	}
	decision := t.setup.Policy.Decide(policy.Call{Tool: j.tool, Args: j.started.Args, Action: j.action}, t.situation())
	switch max(decision.Verdict, verdict) {
	case policy.Allow:
		return nil
	case policy.Ask:
		return t.ask(ctx, j, decision)
	default:
		return &refusal{session.Denied, decision.Reason}
	}
}

func (t *Turn) ask(ctx context.Context, j *job, decision policy.Decision) error {
	if t.preapproved {
		return nil
	}
	if !t.options.CanApprove {
		return &refusal{session.Denied, "A hook wants this call approved, and nobody is here to ask."}
	}
	t.tell(t.setup.Hooks.Notification(ctx, j.tool, j.started.Title, j.action))
	answer, err := t.client.Approve(ctx, &Approval{
		Call: j.started, Command: j.action.Command, Diffs: diffs(j.action.Changes), Detail: j.action.Detail,
		Caution: decision.Reason, MCP: j.tool.MCP, Always: decision.Always,
	})
	switch {
	case err != nil:
		return &refusal{session.Denied, fmt.Sprintf("The user could not be asked, so the call was not run: %v", err)}
	case !answer.Allow && answer.Feedback != "":
		return &refusal{session.Denied, "The user rejected this call and said: " + answer.Feedback}
	case !answer.Allow:
		return &refusal{session.Denied, "The user rejected this call. Do not try to get the same effect another way."}
	}
	if answer.Always != nil {
		return t.root.append(session.NewNote(session.Note{Grants: answer.Always.Grants}))
	}
	return nil
}
