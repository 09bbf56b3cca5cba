package shell

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pollux/internal/tool"
)

const (
	progressInterval = 100 * time.Millisecond
	progressBytes    = 4 << 10
	// defaultDelay is enough for a background command that cannot start to say so.
	defaultDelay = 300 * time.Millisecond
	maxDelay     = 10 * time.Minute
	// patience is how many inactivity limits a command that keeps printing may
	// hold up the turn before it is moved to the background.
	patience = 2
	// A program on a terminal that has answered and then pauses this long probably waits for input.
	promptPause = 400 * time.Millisecond
	// promptWait is how long it has to answer.
	promptWait = 5 * time.Second
)

// follow shows a job's output until it exits, falls silent or goes to the background.
func (s *Shell) follow(ctx context.Context, env *tool.Env, j *job, args runArgs) (tool.Result, error) {
	defer s.forgetFinished()
	defer j.returned.Store(true)
	var leave <-chan time.Time
	if wait := s.patienceFor(env, args); wait > 0 {
		leave = time.After(wait)
	}
	// A command that was given a time, or may wait for input, may be silent.
	mayBeSilent := args.Background || args.Terminal || args.Timeout > 0
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	shown, lastOutput := int64(0), time.Now()
	for {
		select {
		case <-ctx.Done():
			j.stop()
			return s.result(ctx, j, s.options.OutputLimit, true, "Cancelled."), ctx.Err()
		case <-j.exited:
			j.settle(ctx)
			if ctx.Err() == nil {
				return s.exitResult(ctx, env, j), nil
			}
		case <-leave:
			return s.leave(ctx, j), nil
		case <-ticker.C:
			if size := j.output.size(); size != shown {
				shown = size
				if env.Progress != nil {
					env.Progress(j.output.latest(progressBytes))
				}
				lastOutput = time.Now()
			} else if args.Terminal && args.Timeout == 0 && size > 0 && time.Since(lastOutput) >= promptPause {
				return s.leave(ctx, j), nil
			} else if !mayBeSilent && s.tooQuiet(lastOutput) {
				j.stop()
				return s.result(ctx, j, s.options.OutputLimit, true, s.silenceNote()), nil
			}
		}
	}
}

// patienceFor returns how long a command may run before it is moved to the
// background. That is never, if the result is not positive.
func (s *Shell) patienceFor(env *tool.Env, args runArgs) time.Duration {
	const day = 24 * 60 * 60
	switch {
	case args.Background:
		return cmp.Or(delay(args.DelayMS), defaultDelay)
	case args.Timeout > 0:
		return time.Duration(min(args.Timeout, day)) * time.Second
	case args.Terminal:
		return promptWait
	case s.options.Inactivity != defaultInactivity || env.ByUser:
		return patience * s.options.Inactivity
	}
	return defaultTimeout
}

func (s *Shell) leave(ctx context.Context, j *job) tool.Result {
	j.background.Store(true)
	return s.result(ctx, j, s.options.OutputLimit, false, "Still running, in the background. "+j.handling())
}

func delay(milliseconds int) time.Duration {
	return time.Duration(min(max(int64(milliseconds), 0), maxDelay.Milliseconds())) * time.Millisecond
}

func (s *Shell) tooQuiet(lastOutput time.Time) bool {
	return s.options.Inactivity > 0 && time.Since(lastOutput) >= s.options.Inactivity
}

func (s *Shell) silenceNote() string {
	return fmt.Sprintf("Stopped after %v without output. If it is meant to run for long, set timeout_seconds or is_background.", s.options.Inactivity)
}

func (s *Shell) exitResult(ctx context.Context, env *tool.Env, j *job) tool.Result {
	var notes []string
	limit := s.successLimit(env)
	if j.exit.failed() {
		limit, notes = s.options.OutputLimit, append(notes, j.exit.String()+".")
	}
	if j.group.Alive() {
		j.background.Store(true)
		notes = append(notes, "It left processes running in the background. "+j.handling())
	}
	return s.result(ctx, j, limit, j.exit.failed(), notes...)
}

// handling tells the model what it can do with a background job.
func (j *job) handling() string {
	if j.output.terminal {
		return fmt.Sprintf("Type into PID %d with write_to_process, and end it with stop_process.", j.pid)
	}
	return fmt.Sprintf("Follow PID %d with read_background_output, and end it with stop_process.", j.pid)
}

// result reports what a job has printed since its last result.
func (s *Shell) result(ctx context.Context, j *job, limit int, failed bool, notes ...string) tool.Result {
	return s.resultWith(ctx, j, j.output.unread(limit), failed, notes...)
}

func (s *Shell) resultWith(ctx context.Context, j *job, text string, failed bool, notes ...string) tool.Result {
	s.takeBack(ctx, j)
	takenBack := s.takenBackNotes()
	return report(text, failed || takenBack != nil, slices.Concat(notes, takenBack, []string{s.sandbox.Explain(text, j.level)})...)
}

// report puts the notes that are not empty after a command's output.
func report(text string, failed bool, notes ...string) tool.Result {
	for _, note := range slices.DeleteFunc(notes, func(note string) bool { return note == "" }) {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "[" + note + "]"
	}
	result := tool.Result{Output: cmp.Or(text, "[No output. Exit code 0.]"), Display: text, Failed: failed}
	if strings.Contains(text, "\ufffd") { // which must not be written back in place of the bytes
		result.Saw = []tool.Sight{{Lossy: true}}
	}
	return result
}
