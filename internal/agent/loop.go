package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pollux/internal/guard/hook"
	"pollux/internal/llm"
	"pollux/internal/session"
)

const (
	defaultSteps   = 250
	formatAttempts = 3
)

// loop has a model work in one conversation, the user's or a subagent's, until it is done.
type loop struct {
	turn  *Turn // whose mode, approvals and budget hold
	log   *recorder
	setup *Setup
	spec  *SubagentSpec // nil in the user's conversation

	tools     *toolset
	requests  *requester
	calls     *runner
	compactor *compactor

	format  *Format
	misfits int // answers that did not have the format

	unsent   bool // the history ends with a prompt that no request has carried yet
	lostCall bool // see [llm.Reply.LostCall], of the last message
	toldOfIt bool // and no call has come since
	repeats  repeats
	retries  hook.Retries
	sentBack bool // by a hook
	called   bool // since it was last sent back
}

func newLoop(t *Turn, log *recorder, setup *Setup, spec *SubagentSpec, model func() string) *loop {
	l := &loop{turn: t, log: log, setup: setup, spec: spec}
	l.requests = &requester{log: log, setup: setup, meter: t.meter, windows: &t.windows, chosen: model, subagent: spec != nil}
	l.tools = &toolset{turn: t, log: log.ledger, setup: setup, spec: spec, model: l.requests.info}
	l.calls = &runner{turn: t, log: log, setup: setup, tools: l.tools, requests: l.requests}
	l.compactor = &compactor{log: log, setup: setup, requests: l.requests}
	return l
}

// prepare waits for the servers behind the tools.
func (l *loop) prepare(ctx context.Context) {
	l.setup.Toolbox.Wait(ctx)
	l.turn.showProblems()
}

func (l *loop) work(ctx context.Context, prompt *session.Record) (session.Ended, error) {
	steps := cmp.Or(l.setup.Limits.Steps, defaultSteps)
	if l.spec != nil {
		steps = cmp.Or(l.spec.Steps, steps)
	}
	for range steps {
		if done, ended, err := l.step(ctx, prompt); err != nil {
			return l.stopped(err)
		} else if done {
			return ended, nil
		}
	}
	return l.stopped(stepLimit(steps))
}

// step gets one message of the model's and acts on it.
func (l *loop) step(ctx context.Context, prompt *session.Record) (done bool, ended session.Ended, err error) {
	if err := l.turn.meter.takeStep(); err != nil {
		return false, ended, err
	}
	if l.spec == nil {
		delivered, err := l.turn.deliverSteering(ctx)
		if err != nil {
			return false, ended, err
		} else if delivered {
			l.unsent, l.repeats = true, repeats{}
		}
	}
	tools, asked := l.tools.all(), time.Now()
	message, ended, err := l.respond(ctx, tools)
	if err != nil {
		return false, ended, err
	}
	if len(message.ToolCalls()) == 0 {
		if again, err := l.tellOfLostCall(ended.Stop); again || err != nil {
			return false, ended, err
		} else if ended.Stop != session.EndTurn || l.spec != nil {
			return true, ended, nil
		}
		again, err := l.afterAnswer(ctx, prompt)
		if !again && err == nil {
			again, err = l.checkFormat()
		}
		return !again && err == nil && l.turn.mayEnd(), ended, err
	}
	l.called, l.toldOfIt = true, false
	answered := time.Now()
	results, err := l.calls.run(ctx, newJobs(message, tools))
	if err == nil && !l.setup.Limits.AllowLoops {
		err = l.repeats.check(message, results, answered.Sub(asked), time.Since(answered))
	}
	return false, ended, err
}

// tellOfLostCall reports whether the model has been asked for the call again.
func (l *loop) tellOfLostCall(stop session.Stop) (again bool, err error) {
	switch {
	case !l.lostCall || stop == session.Refusal:
		return false, nil
	case stop == session.MaxTokens:
		return false, l.log.commit(session.NewHidden("Your reply reached the limit on output, so none of its calls ran. Make shorter ones."))
	case l.toldOfIt:
		l.log.warn("The answer ends with what looks like a tool call, and nothing was run. Check that the model and its server support tools.")
		return false, nil
	}
	l.toldOfIt = true
	return true, l.log.commit(session.NewHidden("Your message held no tool call that could be run. If you meant one, make it now as a proper " +
		"tool call, not as text. If it was only an example, give your answer again."))
}

// hookStop ends a turn early and without failure.
type hookStop string

// limitError ends a turn that has gone on for too long.
type limitError string

func (e hookStop) Error() string   { return string(e) }
func (e limitError) Error() string { return string(e) }

// stopped returns how an error ends the work.
func (l *loop) stopped(err error) (session.Ended, error) {
	if stop, ok := errors.AsType[hookStop](err); ok && l.spec == nil {
		return session.Ended{Stop: session.EndTurn}, l.log.show(Notice{Text: string(stop), Warning: true})
	}
	if limit, ok := errors.AsType[limitError](err); ok {
		return session.Ended{Stop: session.MaxSteps, Reason: string(limit)}, nil
	}
	return session.Ended{}, err
}

// afterAnswer reports whether a hook has sent the model back to work.
func (l *loop) afterAnswer(ctx context.Context, prompt *session.Record) (again bool, err error) {
	if l.setup.Hooks == nil {
		return false, nil
	}
	outcome := l.log.tell(l.setup.Hooks.AfterAgent(ctx, llm.Text(prompt.Content), lastAnswer(l.turn.Records()), l.sentBack))
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if outcome.ClearContext {
		err = l.log.note(session.Note{Compaction: &session.Compaction{ID: session.NewRecordID(), Summary: "A hook cleared the conversation."}})
	}
	switch {
	case err != nil:
		return false, err
	case outcome.Stop:
		return false, hookStop(outcome.Reason)
	case !outcome.Blocked:
		return false, nil
	}
	if cause := l.retries.Stuck(outcome, l.called); cause != "" && !l.setup.Limits.AllowLoops {
		return false, limitError(cause)
	}
	l.sentBack, l.called = true, false
	return true, l.log.commit(session.NewHidden(outcome.Reason))
}

// checkFormat reports whether the model has been asked for another answer.
func (l *loop) checkFormat() (again bool, err error) {
	if l.format == nil {
		return false, nil
	}
	misfit := l.format.Check(lastAnswer(l.turn.Records()))
	if misfit == nil {
		return false, nil
	} else if l.misfits++; l.misfits == formatAttempts {
		return false, fmt.Errorf("after %d attempts the answer still does not fit: %w", formatAttempts, misfit)
	}
	_ = l.log.show(Notice{Text: fmt.Sprintf("The answer does not fit, so the model is asked again: %v", misfit)})
	return true, l.log.commit(session.NewHidden(fmt.Sprintf("That answer does not fit: %v\nGive the whole answer again, corrected.", misfit)))
}
