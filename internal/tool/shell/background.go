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

const defaultLines = 100

var (
	//go:embed list_background_processes.md
	listDescription string
	//go:embed read_background_output.md
	readDescription string
)

func (s *Shell) backgroundJobs() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.jobs), func(j *job) bool { return !j.background.Load() })
}

func (j *job) state() string {
	if j.running() {
		return fmt.Sprintf("Running for %v", time.Since(j.started).Round(time.Second))
	}
	return "Finished. " + j.exit.String()
}

func (s *Shell) list(context.Context, *tool.Env) (tool.Result, error) {
	var lines []string
	for _, j := range s.backgroundJobs() {
		lines = append(lines, fmt.Sprintf("PID %d. %s: %.200q", j.pid, j.state(), j.command))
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
			`"lines":{"type":"integer","minimum":1,"description":"How many of the last lines; 100 by default."},` +
			`"delay_ms":{"type":"integer","description":"First wait this long, or until the command ends."}},` +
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
	for _, j := range slices.Backward(s.backgroundJobs()) {
		if j.pid == args.PID {
			return &tool.Action{Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) { return s.read(ctx, j, args) }}, nil
		}
	}
	return nil, fmt.Errorf("no background command has PID %d; list_background_processes shows them all, and none outlives a restart of Pollux", args.PID)
}

func (s *Shell) read(ctx context.Context, j *job, args readArgs) (tool.Result, error) {
	deadline := time.Now().Add(delay(args.DelayMS))
	for time.Now().Before(deadline) && j.running() {
		select {
		case <-ctx.Done():
			return tool.Result{}, ctx.Err()
		case <-time.After(min(progressInterval, time.Until(deadline))):
		}
	}
	// The state comes first, so that a finished job's output is complete.
	state := j.state()
	if !j.running() {
		j.settle(ctx)
	}
	lines := slices.Collect(strings.Lines(j.output.latest(s.options.OutputLimit)))
	cut := ""
	if n := cmp.Or(max(args.Lines, 0), defaultLines); len(lines) > n {
		lines, cut = lines[len(lines)-n:], fmt.Sprintf("These are the last %d lines.", n)
	}
	text := strings.Join(lines, "")
	return report(text, false, state+".", cut, j.output.fileNote(), s.sandboxNote(j, text)), nil
}
