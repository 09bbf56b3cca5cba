package shell

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"pollux/internal/guard/sandbox"
	"pollux/internal/guard/secret"
	"pollux/internal/tool"
)

//go:embed write_to_process.md
var writeDescription string

// maxInputLine is within the 1,024 bytes past which macOS's terminal drops the rest of a line.
const maxInputLine = 1000

type writeArgs struct {
	PID   int    `json:"pid"`
	Input string `json:"input"`
}

func (s *Shell) writeTool() *tool.Tool {
	return tool.Definition[writeArgs]{
		Name:        "write_to_process",
		Description: strings.TrimSpace(writeDescription),
		Schema:      `{"type":"object","properties":{"pid":{"type":"integer"},"input":{"type":"string"}},"required":["pid","input"]}`,
		Kind:        tool.Execute,
		Describe: func(args writeArgs) tool.Summary {
			return tool.Summary{Title: fmt.Sprintf("Type %q into PID %d", args.Input, args.PID)}
		},
		Prepare: s.prepareWrite,
	}.Tool()
}

func (s *Shell) prepareWrite(_ context.Context, args writeArgs) (*tool.Action, error) {
	j, err := s.find(args.PID)
	switch {
	case err != nil:
		return nil, err
	case !j.output.terminal:
		return nil, fmt.Errorf("PID %d takes no input; start the command again with terminal set", j.pid)
	case !j.running():
		return nil, fmt.Errorf("PID %d has finished; read_background_output has its last words", j.pid)
	case strings.Contains(args.Input, secret.Mark):
		return nil, errMasked
	}
	for line := range strings.Lines(args.Input) {
		if len(line) > maxInputLine {
			return nil, fmt.Errorf("a terminal takes lines of up to %d bytes; put this one in a file", maxInputLine)
		}
	}
	keys := args.Input
	if keys == "" || keys[len(keys)-1] >= ' ' {
		keys += "\n"
	}
	return &tool.Action{
		Command: keys,
		Escape:  escapeWords(j.escape),
		Detail:  "Typed into: " + plainLine(j.command),
		Run:     func(ctx context.Context, env *tool.Env) (tool.Result, error) { return s.write(ctx, env, j, keys) },
	}, nil
}

func (s *Shell) write(ctx context.Context, env *tool.Env, j *job, keys string) (tool.Result, error) {
	// It may have been started in another mode, and nobody is asked about this line.
	if levelFor(env, j.escape) > j.level {
		return tool.Result{}, fmt.Errorf("PID %d runs outside the present sandbox; stop it and start it again", j.pid)
	}
	before := j.output.size()
	_ = j.pipe.SetWriteDeadline(time.Now().Add(promptWait))
	defer context.AfterFunc(ctx, func() { _ = j.pipe.SetWriteDeadline(time.Now()) })()
	if n, err := j.pipe.WriteString(keys); err != nil {
		return tool.Result{}, fmt.Errorf("PID %d took only %d bytes of the input: %w", j.pid, n, err)
	}
	echo := int64(len(keys) + strings.Count(keys, "\n"))
	j.awaitAnswer(ctx, before+echo)
	return s.read(ctx, env, j, readArgs{})
}

// awaitAnswer waits until the job has printed more than size bytes and paused, or has ended.
func (j *job) awaitAnswer(ctx context.Context, size int64) {
	seen, lastOutput := size, time.Now()
	for deadline := time.Now().Add(promptWait); time.Now().Before(deadline) && j.running(); {
		if now := j.output.size(); now > seen {
			seen, lastOutput = now, time.Now()
		} else if seen > size && time.Since(lastOutput) >= promptPause {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval / 4):
		}
	}
}

// runAttached runs a command on a terminal that the user sees and types into, for as long as it takes.
func (s *Shell) runAttached(ctx context.Context, env *tool.Env, command, dir string, level sandbox.Level) (tool.Result, error) {
	l, err := s.newLaunch(runArgs{Command: command, Terminal: true}, dir, level)
	if err != nil {
		return tool.Result{}, err
	}
	screen := env.Attach(l.ours)
	defer screen.Close()
	l.screen, l.cmd.Env = lossy{screen}, slices.Concat(s.options.Env, s.addedEnv(dir))
	j, err := s.start(ctx, l)
	if err != nil {
		return tool.Result{}, err
	}
	defer s.forgetFinished()
	defer j.returned.Store(true)
	select {
	case <-ctx.Done():
		j.stop()
		return s.result(ctx, j, s.options.OutputLimit, true, "Cancelled."), ctx.Err()
	case <-j.exited:
		j.settle(ctx)
		return s.exitResult(ctx, env, j), nil
	}
}

// lossy keeps a screen that has gone from ending the command.
type lossy struct{ io.Writer }

func (w lossy) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}
