package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pollux/internal/guard/policy"
	"pollux/internal/session"
)

// Finish carries an interrupted turn on to its end. Without one it does nothing.
type Finish struct{}

func (Finish) do(ctx context.Context, t *Turn) (session.Ended, error) {
	state := t.turn()
	if !state.Open {
		return session.Ended{Stop: session.EndTurn}, nil
	}
	// A model that cannot be reached from here must not end the turn for good.
	if _, err := t.openModel(); err != nil {
		return session.Ended{}, fmt.Errorf("%w, and stays so: %w", ErrSuspended, err)
	}
	t.mu.Lock()
	if began := policy.Mode(state.Mode); t.mode == "" && began.StricterThan(t.currentMode()) {
		t.mode = began
	}
	t.log.transcriber.Resume(t.conversation)
	message, unanswered := t.conversation.Unanswered()
	t.mu.Unlock()

	if input := state.Input; input != nil && !looksLikeCommand(blocksOf(input)) {
		return t.take(ctx, input)
	} else if state.Prompt == nil {
		// How far it came is not known, and what it did must not be done twice.
		return session.Ended{}, errors.New("a slash command was interrupted; send it again if it is still wanted")
	}
	t.startSteering()
	t.loop.prepare(ctx)
	if len(unanswered) > 0 {
		jobs := newJobs(message, t.loop.tools.all())
		var left []*job
		for _, i := range unanswered {
			jobs[i].interrupted = slices.Contains(state.Running, jobs[i].started.ID)
			left = append(left, jobs[i])
			_ = t.log.show(Resumed{session.Announcement(message, i)})
		}
		if _, err := t.loop.calls.run(ctx, left); err != nil {
			return t.loop.stopped(err)
		}
	} else if message != nil && message.Usage.Total() > 0 && len(state.Steering) == 0 {
		return session.Ended{Stop: session.EndTurn}, nil // the answer was whole
	}
	return t.loop.work(ctx, state.Prompt)
}

// unstoredMode returns the present mode if it comes from a flag or a setting, which whoever finishes the turn may lack.
func (s *Session) unstoredMode() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mode := string(s.currentMode()); mode != s.conversation.Settings.Mode {
		return mode
	}
	return ""
}

// abandon returns the records that close what a crash left open, so that nothing runs it again.
func (s *Session) abandon() (records []*session.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.conversation.Turn
	message, unanswered := s.conversation.Unanswered()
	for _, i := range unanswered {
		call := message.ToolCalls()[i]
		if state.Open && !slices.Contains(state.Running, session.CallID(message, i)) {
			records = append(records, notRun(call, session.Interrupted, "Interrupted before this call began, so it changed nothing.", endedFirst))
		} else {
			records = append(records, session.NewInterrupted(call, ""))
		}
	}
	if state.Open {
		records = append(records, session.NewNote(session.Note{Ended: &session.Ended{Stop: session.Cancelled}}))
	}
	return records
}
