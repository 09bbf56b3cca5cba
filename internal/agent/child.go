package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// delegate runs the same loop on a log of the subagent's own.
func (t *Turn) delegate(ctx context.Context, spec *SubagentSpec, task string, env *tool.Env) (tool.Result, error) {
	header := session.NewHeader("", t.ref.Project)
	header.Parent = t.ID()
	end, err := t.store.Create(ctx, header)
	if err != nil {
		return tool.Result{}, unsaved(err)
	}
	relay := &relay{parent: t.log, progress: env.Progress, child: session.Delegated{CallID: env.CallID, SessionID: header.ID, Name: spec.Name}}
	if err := t.append(session.NewNote(session.Note{Delegated: &relay.child})); err != nil {
		return tool.Result{}, err
	}
	log, err := startRecording(ctx, newLedger(t.store, &session.Log{Header: header, End: end}, ""), relay)
	if err != nil {
		return tool.Result{}, err
	}
	limited, setup := ctx, t.setup
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	if spec.Equip != nil {
		setup = spec.Equip(*t.setup)
		defer setup.Close()
	}
	model := cmp.Or(spec.Model, t.loop.requests.name())
	child := newLoop(t, log, setup, spec, func() string { return model })
	ended, err := recovered(func() (session.Ended, error) {
		prompt := session.NewPrompt([]session.Block{{Text: task}})
		prompt.Begins, child.unsent = true, true
		if err := log.commit(prompt); err != nil {
			return session.Ended{}, err
		}
		child.prepare(limited)
		return child.work(limited, prompt)
	})
	ended, err = conclude(limited, ended, err)
	err = cmp.Or(log.stop(ended, false), err)
	_ = relay.Show(ended)
	t.changedBySubagents.Store(env.CallID, &child.calls.changed)

	report := lastAnswer(view(log.ledger, (*session.Conversation).Records))
	result := tool.Result{Output: report, Display: report}
	switch {
	case err != nil || ctx.Err() != nil:
		return result, cmp.Or(err, ctx.Err())
	case ended.Stop == session.Cancelled:
		return result, fmt.Errorf("the subagent reached its time limit of %v", spec.Timeout)
	case ended.Stop != session.EndTurn:
		return result, errors.New(ended.Reason)
	case view(log.ledger, lastMessage).Type != session.TypeModel:
		return result, errors.New("the subagent ended without a report, so check what it did; anything below is what it said on the way")
	}
	return result, nil
}

// lastAnswer returns the model's text since the last input, which retries may have split.
func lastAnswer(records []*session.Record) string {
	answer := ""
	for _, r := range slices.Backward(records) {
		if r.Type == session.TypeUser && answer != "" || r.StartsTurn() {
			break
		}
		if r.Type == session.TypeModel {
			answer = llm.Text(r.Content) + answer
		}
	}
	return answer
}

// relay is a subagent's client: it passes everything on to the parent's.
type relay struct {
	parent   *recorder
	child    session.Delegated
	progress func(string)
	recent   []string
}

const recentCalls = 8

func (r *relay) Show(event session.Event) error {
	switch e := event.(type) {
	case Notice:
		return r.parent.show(e)
	case session.CallStarted:
		r.recent = append(r.recent[max(0, len(r.recent)-recentCalls+1):], e.Title)
		r.progress(strings.Join(r.recent, "\n"))
	}
	return r.parent.show(session.Subagent{Delegated: r.child, Event: event})
}

func (r *relay) Approve(ctx context.Context, approval *Approval) (Decision, error) {
	approval.Subagent = r.child.SessionID
	return r.parent.client.Approve(ctx, approval)
}

func (r *relay) Ask(ctx context.Context, _ string, questions []Question) ([]string, error) {
	return r.parent.client.Ask(ctx, r.child.CallID, questions)
}
