package shell

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"pollux/internal/sys/proc"
	"pollux/internal/tool"
)

const (
	// terminalBytes is how much output a client is asked to keep. All of it
	// crosses the connection at each look.
	terminalBytes = 1 << 20
	// terminalLooks is how often in one inactivity limit a terminal is checked for new output.
	terminalLooks = 10
	// lastLook is how long a cancelled call waits for the output so far.
	lastLook = 30 * time.Millisecond
)

// mayLeaveJobs reports whether a command may use &. A wrong yes does no harm.
func mayLeaveJobs(command string) bool {
	return strings.Contains(strings.NewReplacer("&&", "", ">&", "", "<&", "", "&>", "", "|&", "").Replace(command), "&")
}

// runInTerminal runs a command in the client's terminal, which shows the output itself.
func (s *Shell) runInTerminal(ctx context.Context, env *tool.Env, command, dir string) (tool.Result, error) {
	if !proc.UsesPowerShell() {
		command = "exec </dev/null; " + command
	}
	shell := proc.Shell(command)
	process, err := s.options.Terminal(ctx, tool.TerminalCommand{
		Path: shell.Path, Args: shell.Args[1:], Dir: dir, Env: s.terminalEnv(dir),
		OutputLimit: max(terminalBytes, s.options.OutputLimit),
	})
	if err != nil {
		return tool.Result{}, fmt.Errorf("starting the command in the client's terminal: %w", err)
	}
	defer process.Release()
	if env.ShowTerminal != nil {
		env.ShowTerminal(process.ID())
	}

	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	silent := make(chan bool)
	go func() {
		defer close(silent)
		if s.waitForSilence(waiting, process) {
			stopWaiting()
			silent <- true
		}
	}()
	code, signal, err := process.Wait(waiting)
	stopWaiting()
	switch fellSilent, ended := <-silent, (exit{code, signal}); {
	case ctx.Err() != nil:
		look, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLook)
		defer cancel()
		return s.terminalResult(look, process, s.options.OutputLimit, true, "Cancelled."), ctx.Err()
	case err != nil && fellSilent:
		return s.terminalResult(ctx, process, s.options.OutputLimit, true, s.silenceNote()), nil
	case err != nil:
		return tool.Result{}, fmt.Errorf("waiting for the command in the client's terminal: %w", err)
	case ended.failed():
		return s.terminalResult(ctx, process, s.options.OutputLimit, true, ended.String()+"."), nil
	}
	return s.terminalResult(ctx, process, s.successLimit(env), false), nil
}

// terminalEnv returns what to add to the client's environment. That is where
// ours came from, so only the differences are sent.
func (s *Shell) terminalEnv(dir string) []string {
	inherited := os.Environ()
	env := slices.DeleteFunc(slices.Clone(s.options.Env), func(entry string) bool { return slices.Contains(inherited, entry) })
	for _, name := range s.options.Withheld {
		env = append(env, name+"=")
	}
	return slices.Concat(env, s.addedEnv(dir), unattendedEnv())
}

// waitForSilence returns true once the inactivity limit has passed, or false when ctx ends.
func (s *Shell) waitForSilence(ctx context.Context, process tool.Process) bool {
	if s.options.Inactivity <= 0 {
		return false
	}
	for seen, lastOutput := "", time.Now(); !s.tooQuiet(lastOutput); {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(s.options.Inactivity / terminalLooks):
		}
		if text, _, err := process.Output(ctx); err == nil && text != seen {
			seen, lastOutput = text, time.Now()
		}
	}
	return true
}

func (s *Shell) terminalResult(ctx context.Context, process tool.Process, limit int, failed bool, notes ...string) tool.Result {
	text, truncated, err := process.Output(ctx)
	if err != nil {
		notes = append(notes, fmt.Sprintf("The client's terminal did not hand over the output: %v.", err))
	}
	if truncated {
		notes = append(notes, "The client's terminal did not keep all of the output; to see it all, redirect it to a file.")
	}
	out := s.newOutput(true)
	_, _ = out.Write([]byte(text))
	out.close()
	return report(out.unread(limit), failed, notes...)
}
