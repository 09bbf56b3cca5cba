package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// refusal is why a call does not run. The model is told, and the turn goes on.
type refusal struct {
	status            session.Status
	forModel, forUser string
}

func (r *refusal) Error() string { return r.forModel }

func failed(err error) error { return &refusal{status: session.Failed, forModel: err.Error()} }

func denied(forModel, forUser string) error { return &refusal{session.Denied, forModel, forUser} }

func skipped(edit string) error {
	return &refusal{
		session.Failed, "Skipped, because an earlier edit of this step was not made (" + edit + "). Deal with that, then make this call again.",
		"Skipped, because an earlier edit was not made.",
	}
}

// admit prepares a call and decides whether it may run. It is the one approval
// path of every tool, front end and subagent.
func (r *runner) admit(ctx context.Context, j *job) error {
	if j.tool == nil && j.unfit == nil {
		var names []string
		for _, declared := range r.tools.declared(r.tools.all()) {
			names = append(names, declared.Name)
		}
		return failed(fmt.Errorf("There is no tool %q. The tools are %s.", j.call.Name, strings.Join(names, ", "))) //nolint:staticcheck // it is the whole result
	}
	if j.tool != nil {
		if decision := r.setup.Policy.Screen(j.tool, r.tools.situation()); decision.Verdict == policy.Deny {
			return denied(decision.Reason, decision.ForUser)
		}
	}
	if r.failedEdit != "" && !j.readOnly {
		return skipped(r.failedEdit)
	} else if j.unfit != nil {
		return failed(j.unfit)
	}
	// Hooks go first, so that what they change is what gets checked and approved.
	verdict, err := r.beforeTool(ctx, j)
	if err != nil {
		return err
	}
	j.action, err = recovered(func() (*tool.Action, error) {
		action, err := j.tool.Prepare(ctx, j.started.Args)
		if err == nil && action.Check != nil {
			err = action.Check(r.seen)
		}
		return action, err
	})
	if err != nil {
		return failed(err)
	}
	decision := r.setup.Policy.Decide(policy.Call{Tool: j.tool, Args: j.started.Args, Action: j.action}, r.tools.situation())
	slog.Debug("decision", "tool", j.tool.Name, "policy", decision.Verdict, "hooks", verdict)
	switch max(decision.Verdict, verdict) {
	case policy.Allow:
		// After a rejection, the user is there to judge what else is asked.
		if r.rejectedEdit != "" && !j.readOnly {
			return skipped(r.rejectedEdit)
		}
		return nil
	case policy.Ask:
		return r.ask(ctx, j, decision)
	default:
		return denied(decision.Reason, decision.ForUser)
	}
}

func (r *runner) ask(ctx context.Context, j *job, decision policy.Decision) error {
	if j.approved {
		return nil
	}
	if !r.turn.options.CanApprove {
		return denied("A hook wants this call approved, and nobody is here to ask.", "")
	}
	r.log.tell(r.setup.Hooks.Notification(ctx, j.tool, j.started.Title, j.action))
	var answer Decision
	err := r.turn.question(ctx, r.log, session.Asked{CallID: j.started.ID, Title: j.started.Title}, func() (err error) {
		answer, err = r.log.client.Approve(ctx, &Approval{
			Call: j.started, Command: j.action.Command, Diffs: diffs(j.action.Changes), Detail: j.action.Detail,
			Caution: decision.Reason, MCP: j.tool.MCP, Always: decision.Always,
		})
		return err
	})
	slog.Debug("answer", "tool", j.tool.Name, "allow", answer.Allow)
	if !answer.Allow && j.tool.Kind == tool.Edit {
		r.rejectedEdit = j.started.Title
	}
	switch {
	case errors.Is(err, errUnsaved):
		return err
	case err != nil:
		return denied(fmt.Sprintf("The user could not be asked, so the call was not run: %v", err), fmt.Sprintf("Not run: %v", err))
	case !answer.Allow && answer.Feedback != "":
		return denied("The user rejected this call and said: "+answer.Feedback, "Rejected: "+answer.Feedback)
	case !answer.Allow:
		return denied("The user rejected this call. Do not try to get the same effect another way.", "Rejected.")
	}
	j.note = answer.Feedback
	if answer.Always == nil {
		return nil
	} else if answer.Always.Mode != "" {
		return r.turn.Set(ctx, Settings{Mode: string(answer.Always.Mode)})
	}
	return r.turn.append(session.NewNote(session.Note{Grants: answer.Always.Grants}))
}

// question has the log say that the turn waits for a person for as long as ask runs.
func (t *Turn) question(ctx context.Context, log *recorder, asked session.Asked, ask func() error) error {
	select {
	case t.asking <- struct{}{}:
		defer func() { <-t.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := log.note(session.Note{Asked: &asked})
	if err == nil && log != t.log {
		err = t.append(session.NewNote(session.Note{Asked: &asked}))
	}
	if err != nil {
		return err
	}
	if err = ask(); ctx.Err() != nil {
		return err
	}
	return cmp.Or(t.append(session.NewNote(session.Note{Asked: &session.Asked{}})), err)
}
