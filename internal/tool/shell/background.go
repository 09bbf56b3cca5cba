package shell

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"pollux/internal/tool"
)

var (
	//go:embed list_background_processes.md
	listDescription string
	//go:embed read_background_output.md
	readDescription string
	//go:embed stop_process.md
	stopDescription string
)

// Job describes a background command.
type Job struct {
	PID     int
	Command string
	State   string // in words
	Running bool
}

// Jobs returns the background commands, oldest first.
func (s *Shell) Jobs() (jobs []Job) {
	for _, j := range s.backgroundJobs() {
		jobs = append(jobs, Job{PID: j.pid, Command: j.command, State: j.state(), Running: j.running()})
	}
	return jobs
}

// Stop ends a background command and all that it started.
func (s *Shell) Stop(pid int) error {
	j, err := s.find(pid)
	if err == nil {
		j.shutDown(context.Background())
	}
	return err
}

func (s *Shell) backgroundJobs() []*job {
	return slices.DeleteFunc(s.allJobs(), func(j *job) bool { return !j.background.Load() })
}

func (s *Shell) find(pid int) (*job, error) {
	for _, j := range slices.Backward(s.backgroundJobs()) {
		if j.pid == pid {
			return j, nil
		}
	}
	return nil, fmt.Errorf("no background command has PID %d; none outlives a restart of Pollux", pid)
}

func (j *job) state() string {
	if j.running() {
		return fmt.Sprintf("Running for %v", time.Since(j.started).Round(time.Second))
	}
	return "Finished. " + j.exit.String()
}

func (s *Shell) list(context.Context, *tool.Env) (tool.Result, error) {
	var lines []string
	for _, j := range s.Jobs() {
		lines = append(lines, fmt.Sprintf("PID %d. %s: %.200q", j.PID, j.State, j.Command))
	}
	return report(cmp.Or(strings.Join(lines, "\n"), "There are no background commands."), false), nil
}

func (s *Shell) listTool() *tool.Tool {
	return tool.Definition[struct{}]{
		Name:        "list_background_processes",
		Description: strings.TrimSpace(listDescription),
		Schema:      `{"type":"object","properties":{}}`,
		Kind:        tool.Read,
		ReadOnly:    true,
		Describe:    func(struct{}) tool.Summary { return tool.Summary{Title: "List background commands"} },
		Prepare:     func(context.Context, struct{}) (*tool.Action, error) { return &tool.Action{Run: s.list}, nil },
	}.Tool()
}

type readArgs struct {
	PID     int `json:"pid"`
	Lines   int `json:"lines"`
	DelayMS int `json:"delay_ms"`
}

func (s *Shell) readTool() *tool.Tool {
	return tool.Definition[readArgs]{
		Name:        "read_background_output",
		Description: strings.TrimSpace(readDescription),
		Schema: `{"type":"object","properties":{"pid":{"type":"integer"},` +
			`"lines":{"type":"integer","description":"Last lines, new or not."},` +
			`"delay_ms":{"type":"integer","description":"Wait this long for it to end."}},` +
			`"required":["pid"]}`,
		Kind:     tool.Read,
		ReadOnly: true,
		Describe: func(args readArgs) tool.Summary {
			return tool.Summary{Title: fmt.Sprintf("Read the output of PID %d", args.PID)}
		},
		Prepare: s.prepareRead,
	}.Tool()
}

func (s *Shell) prepareRead(_ context.Context, args readArgs) (*tool.Action, error) {
	j, err := s.find(args.PID)
	if err != nil {
		return nil, err
	}
	return &tool.Action{Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) { return s.read(ctx, env, j, args) }}, nil
}

func (s *Shell) read(ctx context.Context, env *tool.Env, j *job, args readArgs) (tool.Result, error) {
	deadline := time.Now().Add(delay(args.DelayMS))
	for time.Now().Before(deadline) && j.running() {
		select {
		case <-ctx.Done():
			return tool.Result{}, ctx.Err()
		case <-time.After(min(progressInterval, time.Until(deadline))):
		}
	}
	// The state comes first, so that a finished job's output is complete.
	running := j.running()
	state, limit := j.state()+".", s.options.OutputLimit
	if !running {
		if j.settle(ctx); !j.exit.failed() {
			limit = s.successLimit(env)
		}
	}
	text := j.output.unread(limit)
	if args.Lines > 0 {
		lines := slices.Collect(strings.Lines(j.output.latest(s.options.OutputLimit)))
		return s.resultWith(ctx, j, strings.Join(lines[max(0, len(lines)-args.Lines):], ""), false, state, j.output.fileNote()), nil
	}
	if text == "" {
		state = "No new output. " + state
	}
	return s.resultWith(ctx, j, text, false, state), nil
}

type stopArgs struct {
	PID int `json:"pid"`
}

func (s *Shell) stopTool() *tool.Tool {
	return tool.Definition[stopArgs]{
		Name:        "stop_process",
		Description: strings.TrimSpace(stopDescription),
		Schema:      `{"type":"object","properties":{"pid":{"type":"integer"}},"required":["pid"]}`,
		Kind:        tool.Other,
		ReadOnly:    true,
		Describe:    func(args stopArgs) tool.Summary { return tool.Summary{Title: fmt.Sprintf("Stop PID %d", args.PID)} },
		Prepare: func(_ context.Context, args stopArgs) (*tool.Action, error) {
			j, err := s.find(args.PID)
			if err != nil {
				return nil, err
			}
			return &tool.Action{Run: func(ctx context.Context, env *tool.Env) (tool.Result, error) {
				j.shutDown(ctx)
				return s.read(ctx, env, j, readArgs{DelayMS: 1000})
			}}, nil
		},
	}.Tool()
}
