package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
)

// ErrSuspended, as the cause of a cancel, leaves a turn for [Finish]: nobody
// asked to stop it, but its process must go.
var ErrSuspended = errors.New("the turn was interrupted")

func suspended(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrSuspended) }

// Work is what a turn does: a [Prompt], [Shell], [Finish], [Compact] or [Rewind].
type Work interface {
	do(ctx context.Context, t *Turn) (session.Ended, error)
}

// Turn holds a session for one piece of [Work].
type Turn struct {
	*Session
	setup *Setup
	log   *recorder
	loop  *loop
	meter *meter
	undo  undoTurn
	// asking lets one question be open at a time, whichever subagent has it.
	asking chan struct{}
	// changedBySubagents holds a [*session.Outcome] for each call that ran one, until its result takes it.
	changedBySubagents sync.Map
}

// Run runs one turn. Cancelling ctx ends it with [session.Cancelled] and keeps
// the work so far. When Run returns, the turn is on stable storage.
func (s *Session) Run(ctx context.Context, work Work, client Client) (Outcome, error) {
	started, known := time.Now(), s.settings()
	log, err := startRecording(ctx, s.ledger, client)
	if err != nil {
		ended, err := conclude(ctx, session.Ended{}, err)
		return Outcome{Ended: ended}, err
	}
	if prompt, ok := work.(Prompt); ok {
		if id := s.Keyed(prompt.Key); id != "" {
			return Outcome{Ended: session.Ended{Stop: session.EndTurn}}, errors.Join(client.Show(Repeated{id}), log.release())
		}
		prompt.Blocks = s.commandFirst(prompt.Blocks)
		work = prompt
		if l, ok := s.lookOf(prompt); ok && s.Unfinished() {
			work = l
		}
	}
	_, looks := work.(look)
	t := s.newTurn(log)
	ended, err := recovered(func() (session.Ended, error) {
		if err := t.begin(ctx, work, known); err != nil {
			return session.Ended{}, err
		}
		return work.do(ctx, t)
	})
	t.stopSteering()
	if failed := t.afterChanges(ctx); err == nil {
		err = failed
	}
	ended, err = conclude(ctx, ended, err)
	if failed := log.stop(ended, looks || suspended(ctx) || errors.Is(err, ErrSuspended)); failed != nil && !errors.Is(err, errUnsaved) {
		err = failed
	}
	slog.Debug("turn", "session", s.ID(), "stop", ended.Stop, "took", time.Since(started))
	return Outcome{Ended: ended, Usage: t.meter.usage}, err
}

func (s *Session) newTurn(log *recorder) *Turn {
	t := &Turn{Session: s, setup: s.configured.Load(), log: log, asking: make(chan struct{}, 1)}
	t.meter = &meter{log: log, limits: t.setup.Limits, usage: map[string]llm.Usage{}}
	t.loop = newLoop(t, log, t.setup, nil, s.modelName)
	return t
}

// conclude makes a cancel the end of a turn, and not its failure.
func conclude(ctx context.Context, ended session.Ended, err error) (session.Ended, error) {
	switch {
	case ctx.Err() != nil && !errors.Is(err, errUnsaved):
		return session.Ended{Stop: session.Cancelled}, nil
	case err != nil:
		return session.Ended{Stop: session.Errored, Reason: err.Error()}, err
	}
	return ended, nil
}

// recovered makes a panic the failure of one call or turn, so that the session
// is freed and the process's other sessions go on.
func recovered[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Debug("panic", "stack", string(debug.Stack()))
			err = fmt.Errorf("this failed through a fault in Pollux: %v", cause)
		}
	}()
	return run()
}

func (t *Turn) begin(ctx context.Context, work Work, known session.Settings) error {
	now := t.settings()
	records := t.optionNotes()
	prompt, _ := work.(Prompt)
	displaces := t.Unfinished() && t.IsCommand(prompt.Blocks)
	switch work.(type) {
	case look, Finish:
		if !t.Unfinished() {
			return nil
		}
	default:
		records = append(t.abandon(), records...)
	}
	if err := t.append(records...); err != nil {
		return err
	}
	t.mu.Lock()
	t.model, t.level = "", ""
	if now.Mode != known.Mode {
		t.beforePlan = modes{}
	}
	t.mu.Unlock()

	_ = t.log.show(Began{})
	if displaces {
		t.log.warn("This command ends the turn that was interrupted, which can no longer be finished.")
	}
	if now.Mode != known.Mode || now.Model != known.Model || now.Thinking != known.Thinking {
		_ = t.log.show(SettingsChanged{})
	}
	if err := t.beforeChanges(ctx); err != nil {
		return err
	}
	return t.log.show()
}

// showProblems passes on what opening the session and its set-up have turned up.
func (t *Turn) showProblems() {
	for _, notice := range t.Notices() {
		_ = t.log.show(notice)
	}
	t.log.warn(t.setup.Toolbox.Problems()...)
}

func (t *Turn) situation() policy.Situation {
	t.mu.Lock()
	situation := policy.Situation{Mode: t.currentMode(), CanAsk: t.options.CanApprove, Grants: t.conversation.Settings.Grants}
	t.mu.Unlock()
	t.setup.Confine(&situation)
	return situation
}
