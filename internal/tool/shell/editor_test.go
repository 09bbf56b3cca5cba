//go:build !windows

package shell

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pollux/internal/tool"
)

// fakeTerminal exits 3 at once, unless it hangs.
type fakeTerminal struct {
	hangs    bool
	started  []tool.TerminalCommand
	released bool
}

func (f *fakeTerminal) start(_ context.Context, command tool.TerminalCommand) (tool.Process, error) {
	f.started = append(f.started, command)
	return f, nil
}

func (f *fakeTerminal) ID() string { return "t1" }
func (f *fakeTerminal) Release()   { f.released = true }

func (f *fakeTerminal) Output(context.Context) (string, bool, error) {
	return "a\r\n", false, nil
}

func (f *fakeTerminal) Wait(ctx context.Context) (int, string, error) {
	if f.hangs {
		<-ctx.Done()
		return 0, "", ctx.Err()
	}
	return 3, "", nil
}

func TestClientTerminal(t *testing.T) {
	f := &fakeTerminal{}
	s := newShell(t, Options{Terminal: f.start, Env: []string{"FROM_DOTENV=1"}, Withheld: []string{"GEMINI_API_KEY"}})
	shown := ""
	result, err := call(t.Context(), s.runTool(), runArgs{Command: "a 2>&1 && b"}, tool.Env{ShowTerminal: func(id string) { shown = id }})
	if err != nil || result.Output != "a\n[Exit code 3.]" || !result.Failed || shown != "t1" || !f.released {
		t.Fatalf("got %+v, %v; shown %q, released %v", result, err, shown, f.released)
	}
	if env := f.started[0].Env; !slices.Equal(env[:3], []string{"FROM_DOTENV=1", "GEMINI_API_KEY=", "POLLUX=1"}) {
		t.Errorf("the environment is %q", env)
	}
	must(t, s.runTool(), runArgs{Command: "echo here & wait"}, "here")
	must(t, s.runTool(), runArgs{Command: "echo here", Background: true, DelayMS: 60_000}, "here")
}

func TestClientTerminalIsReleasedOnSilenceAndCancel(t *testing.T) {
	f := &fakeTerminal{hangs: true}
	must(t, newShell(t, Options{Terminal: f.start, Inactivity: 20 * time.Millisecond}).runTool(), runArgs{Command: "x"}, "a\n[Stopped after")
	if !f.released {
		t.Error("not released after silence")
	}

	f = &fakeTerminal{hangs: true}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := call(ctx, newShell(t, Options{Terminal: f.start}).runTool(), runArgs{Command: "x"}, tool.Env{ShowTerminal: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) || !strings.HasPrefix(result.Output, "a\n") || !f.released {
		t.Errorf("got %+v, %v; released %v", result, err, f.released)
	}
}
