package shell

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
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
)

// follow shows a job's output until it exits, falls silent or goes to the background.
func (s *Shell) follow(ctx context.Context, env *tool.Env, j *job, args runArgs) (tool.Result, error) {
	defer s.forgetFinished()
	defer j.returned.Store(true)
	var leave <-chan time.Time
	if args.Background {
		leave = time.After(cmp.Or(delay(args.DelayMS), defaultDelay))
	} else if s.options.Inactivity > 0 {
		leave = time.After(patience * s.options.Inactivity)
	}
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	shown, lastOutput := int64(0), time.Now()
	for {
		select {
		case <-ctx.Done():
			j.stop()
			return s.result(j, true, "Cancelled."), ctx.Err()
		case <-j.exited:
			j.settle(ctx)
			if ctx.Err() == nil {
				return s.exitResult(j), nil
			}
		case <-leave:
			j.background.Store(true)
			return s.result(j, false, "Still running, in the background. "+j.handling()), nil
		case <-ticker.C:
			if size := j.output.size(); size != shown {
				shown = size
				if env.Progress != nil {
					env.Progress(j.output.latest(progressBytes))
				}
				lastOutput = time.Now()
			} else if !args.Background && s.tooQuiet(lastOutput) {
				j.stop()
				return s.result(j, true, s.silenceNote()), nil
			}
		}
	}
}

func delay(milliseconds int) time.Duration {
	return time.Duration(min(max(int64(milliseconds), 0), maxDelay.Milliseconds())) * time.Millisecond
}

func (s *Shell) tooQuiet(lastOutput time.Time) bool {
	return s.options.Inactivity > 0 && time.Since(lastOutput) >= s.options.Inactivity
}

func (s *Shell) silenceNote() string {
	return fmt.Sprintf("Stopped after %v without output. If it is meant to run for long, set is_background.", s.options.Inactivity)
}

func (s *Shell) exitResult(j *job) tool.Result {
	var notes []string
	if j.exit.failed() {
		notes = append(notes, j.exit.String()+".")
	}
	if j.group.Alive() {
		j.background.Store(true)
		notes = append(notes, "It left processes running in the background. "+j.handling())
	}
	return s.result(j, j.exit.failed(), notes...)
}

// handling tells the model what it can do with a background job.
func (j *job) handling() string {
	kill := "kill -- -%[1]d"
	if runtime.GOOS == "windows" {
		kill = "taskkill /T /F /PID %[1]d"
	}
	return fmt.Sprintf("Follow PID %[1]d with read_background_output, and end it with `"+kill+"`.", j.pid)
}

func (s *Shell) result(j *job, failed bool, notes ...string) tool.Result {
	text := j.output.text()
	return report(text, failed, append(notes, s.sandboxNote(j, text))...)
}

func (s *Shell) sandboxNote(j *job, text string) string {
	if !j.confined {
		return ""
	}
	return s.sandbox.Explain(text)
}

// report puts the notes that are not empty after a command's output.
func report(text string, failed bool, notes ...string) tool.Result {
	for _, note := range slices.DeleteFunc(notes, func(note string) bool { return note == "" }) {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "[" + note + "]"
	}
	return tool.Result{Output: cmp.Or(text, "[No output. Exit code 0.]"), Display: text, Failed: failed}
}
