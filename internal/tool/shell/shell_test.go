//go:build !windows

package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pollux/internal/guard/sandbox"
	"pollux/internal/guard/secret"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

func newShell(t testing.TB, options Options) *Shell {
	options.GuardedEnv = func() []string { return nil }
	dir := t.TempDir()
	options.ResolveDir = func(path string) (string, error) { return filepath.Join(dir, path), nil }
	options.Env = append(options.Env, "PATH="+os.Getenv("PATH"))
	options.Scratch = filepath.Join(dir, "scratch")
	s := New(options)
	t.Cleanup(s.Close)
	return s
}

func call(ctx context.Context, t *tool.Tool, args any, env tool.Env) (tool.Result, error) {
	raw, err := jsonx.Marshal(args)
	if err != nil {
		return tool.Result{}, err
	}
	action, err := t.Prepare(ctx, raw)
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx, &env)
}

func must(t testing.TB, which *tool.Tool, args any, want ...string) tool.Result {
	t.Helper()
	result, err := call(t.Context(), which, args, tool.Env{})
	for _, text := range want {
		if err != nil || !strings.Contains(result.Output, text) {
			t.Fatalf("%+v gave %.500q, %v; want %q", args, result.Output, err, text)
		}
	}
	return result
}

func pidIn(result tool.Result) int {
	pid, _ := strconv.Atoi(regexp.MustCompile(`PID (\d+)`).FindStringSubmatch(result.Output)[1])
	return pid
}

func TestResults(t *testing.T) {
	s := newShell(t, Options{Env: []string{"PAGER=less", "A=b"}})
	for line, want := range map[string]tool.Result{
		"true":                                {Output: "[No output. Exit code 0.]"},
		"echo a; echo b >&2; echo c":          {Output: "a\nb\nc\n"},
		"printf a; exit 3":                    {Output: "a\n[Exit code 3.]", Failed: true},
		"kill -9 $$":                          {Output: "[Ended by signal SIGKILL.]", Failed: true},
		"cat; echo $A $PAGER $GEMINI_CLI":     {Output: "b cat 1\n"},
		"(: </dev/tty) 2>&- || echo no tty":   {Output: "no tty\n"},
		`printf '\033[31ma\033[0m\377\033]b'`: {Output: "a\ufffd\x1b]b"},
	} {
		if got := must(t, s.runTool(), runArgs{Command: line}); got.Output != want.Output || got.Failed != want.Failed {
			t.Errorf("%s gave %+v, want %+v", line, got, want)
		}
	}
	if left, _ := os.ReadDir(s.options.Scratch); len(left) != 0 || len(s.jobs) != 0 {
		t.Errorf("short commands left files or %d jobs", len(s.jobs))
	}
}

func TestBadArguments(t *testing.T) {
	s := newShell(t, Options{})
	for want, args := range map[string]runArgs{
		"empty": {Command: " "}, "NUL": {Command: "a\x00"}, "not shown": {Command: "echo " + secret.Mark}, "escape must": {Command: "ls", Escape: "root"},
		"to a file": {Command: strings.Repeat("a", maxCommand+1)}, "not an existing folder": {Command: "ls", Dir: "absent"},
	} {
		if _, err := call(t.Context(), s.runTool(), args, tool.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	must(t, s.runTool(), runArgs{Command: "echo ok #" + strings.Repeat("a", maxCommand-9)}, "ok")
	if _, err := call(t.Context(), s.readTool(), readArgs{PID: 1}, tool.Env{}); err == nil {
		t.Error("read the output of a stranger")
	}
}

func TestDescriptionCannotImitateTheCommand(t *testing.T) {
	if got, want := plainLine("Lists.\n```\nls\n```\n<!--"), "Lists. \\`\\`\\` ls \\`\\`\\` \\<!--"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCancelKeepsTheOutputSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := call(ctx, newShell(t, Options{}).runTool(), runArgs{Command: "echo up; sleep 60"}, tool.Env{Progress: func(text string) {
		if text == "up\n" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || result.Output != "up\n[Cancelled.]" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestEndlessCommandsGiveControlBack(t *testing.T) {
	s := newShell(t, Options{Inactivity: time.Second})
	t.Run("silent", func(t *testing.T) {
		t.Parallel()
		if !must(t, s.runTool(), runArgs{Command: "echo Password:; sleep 60"}, "Password:", "Stopped after 1s").Failed {
			t.Error("it did not fail")
		}
	})
	t.Run("chatty", func(t *testing.T) {
		t.Parallel()
		result := must(t, s.runTool(), runArgs{Command: "while echo tick; do sleep 0.05; done"}, "tick", "in the background")
		must(t, s.readTool(), readArgs{PID: pidIn(result), Lines: 1}, "tick", "Running")
	})
}

func TestBackgroundJobs(t *testing.T) {
	const server = "read line <requests; seq 5; echo got $line"
	for name, args := range map[string]runArgs{
		"is_background": {Command: server, Background: true, DelayMS: 1},
		"ampersand":     {Command: "(" + server + ") & echo ok"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, Options{})
			must(t, s.runTool(), runArgs{Command: "mkfifo requests"})
			pid := pidIn(must(t, s.runTool(), args, "PID"))
			must(t, s.listTool(), struct{}{}, fmt.Sprintf("PID %d. Running", pid))
			must(t, s.runTool(), runArgs{Command: "echo hello >requests"})
			got := must(t, s.readTool(), readArgs{PID: pid, Lines: 2, DelayMS: 60_000}, "Finished. Exit code 0")
			if !strings.HasPrefix(got.Output, "5\ngot hello\n") {
				t.Errorf("the last two lines are %q", got.Output)
			}
		})
	}
}

func TestJobsCanBeEnded(t *testing.T) {
	s := newShell(t, Options{})
	must(t, s.runTool(), runArgs{Command: "exit 4", Background: true, DelayMS: 60_000}, "Exit code 4")

	started := must(t, s.runTool(), runArgs{Command: "sleep 60 & sleep 60", Background: true})
	must(t, s.stopTool(), stopArgs{PID: pidIn(started)})
	must(t, s.readTool(), readArgs{PID: pidIn(started), DelayMS: 30_000}, "Finished", "SIGTERM")
	if jobs := s.Jobs(); len(jobs) != 1 || jobs[0].Running || s.Stop(1) == nil {
		t.Errorf("the jobs are %+v, or a stranger was stopped", jobs)
	}

	must(t, s.runTool(), runArgs{Command: "trap '' TERM; sleep 600", Background: true})
	j := s.backgroundJobs()[1]
	s.Close()
	if <-j.exited; j.exit.signal == "" {
		t.Errorf("after Close: %v", j.exit)
	}
	if _, err := call(t.Context(), s.runTool(), runArgs{Command: "true"}, tool.Env{}); err == nil {
		t.Error("a closed shell ran a command")
	}
}

func TestTimeoutMovesToTheBackgroundAndReadsGiveWhatIsNew(t *testing.T) {
	s := newShell(t, Options{})
	must(t, s.runTool(), runArgs{Command: "mkfifo go"})
	first := must(t, s.runTool(), runArgs{Command: "echo one; read line <go; echo two", Timeout: 1}, "in the background")
	must(t, s.runTool(), runArgs{Command: "echo >go"})
	second := must(t, s.readTool(), readArgs{PID: pidIn(first), DelayMS: 60_000}, "two\n[Finished")
	if strings.Count(first.Output+second.Output, "one\n") != 1 {
		t.Errorf("got %q and then %q", first.Output, second.Output)
	}
	must(t, s.readTool(), readArgs{PID: pidIn(first)}, "No new output")
}

func TestSuccessIsCutHarder(t *testing.T) {
	s := newShell(t, Options{})
	must(t, s.runTool(), runArgs{Command: "seq 5000; false"}, "\n2500\n")
	got := must(t, s.runTool(), runArgs{Command: "seq 5000"}, "1\n2\n", "5000\n", "left out").Output
	saved, _ := os.ReadFile(regexp.MustCompile(`is in (.*)\]`).FindStringSubmatch(got)[1])
	if len(got) > defaultSuccessLimit+200 || strings.Count(string(saved), "\n") != 5000 {
		t.Errorf("the model got %d bytes, and the file %d", len(got), len(saved))
	}
}

func TestProgramOnATerminal(t *testing.T) {
	for name, env := range map[string]tool.Env{"unconfined": {}, "isolated": {Confine: true, Isolate: true}} {
		t.Run(name, func(t *testing.T) {
			if err := sandbox.CheckIsolation(); err != nil && env.Isolate {
				t.Skip(err)
			}
			t.Parallel()
			s := newShell(t, Options{})
			const repl = `test -t 0 && while printf '> ' >/dev/tty && read n; do echo is $((n * 2)); done`
			started, err := call(t.Context(), s.runTool(), runArgs{Command: repl, Terminal: true}, env)
			if err != nil || !strings.Contains(started.Output, "write_to_process") {
				t.Fatal(started, err)
			}
			pid := pidIn(started)
			must(t, s.writeTool(), writeArgs{PID: pid, Input: "21"}, "is 42\n> ")
			if _, err := call(t.Context(), s.writeTool(), writeArgs{PID: pid, Input: "1"}, tool.Env{Isolate: true}); (err == nil) != env.Isolate {
				t.Errorf("typing into it from an isolated session: %v", err)
			}
			must(t, s.writeTool(), writeArgs{PID: pid, Input: "\x03"})
			must(t, s.readTool(), readArgs{PID: pid, DelayMS: 60_000}, "Finished")
		})
	}
}

type recordedScreen struct {
	strings.Builder
	closed bool
}

func (s *recordedScreen) Close() error {
	s.closed = true
	return nil
}

func TestTypedCommandGetsTheUsersTerminal(t *testing.T) {
	var screen recordedScreen
	attach := func(terminal *os.File) io.WriteCloser {
		_, _ = terminal.WriteString("yes\n")
		return &screen
	}
	s := newShell(t, Options{Env: []string{"PAGER=less", "TERM=xterm"}})
	got, err := call(t.Context(), s.runTool(), runArgs{Command: `read a </dev/tty; printf '\033[1m%s\n' "$a $PAGER $TERM"`}, tool.Env{Attach: attach})
	if err != nil || got.Output != "yes\nyes less xterm\n" || !strings.HasSuffix(screen.String(), "\x1b[1myes less xterm\r\n") || !screen.closed {
		t.Errorf("got %+v, %v, and on the screen %q", got, err, screen.String())
	}
}

func BenchmarkConfinedCommand(b *testing.B) {
	for name, env := range map[string]tool.Env{"confined": {Confine: true}, "isolated": {Isolate: true}} {
		b.Run(name, func(b *testing.B) {
			run := newShell(b, Options{}).runTool()
			for b.Loop() {
				if _, err := call(b.Context(), run, runArgs{Command: "true"}, env); err != nil {
					b.Skip(err)
				}
			}
		})
	}
}

func BenchmarkCommand(b *testing.B) {
	for name, line := range map[string]string{"true": "true", "1GB": "yes | head -c 1000000000"} {
		b.Run(name, func(b *testing.B) {
			run := newShell(b, Options{}).runTool()
			for b.Loop() {
				must(b, run, runArgs{Command: line})
			}
		})
	}
}

func BenchmarkCloseWithStubbornJobs(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		s := newShell(b, Options{})
		for range 20 {
			must(b, s.runTool(), runArgs{Command: "trap '' TERM; sleep 60", Background: true, DelayMS: 10})
		}
		b.StartTimer()
		s.Close()
	}
}

func TestStoppedJobHasTimeToCleanUp(t *testing.T) {
	s := newShell(t, Options{})
	started := must(t, s.runTool(), runArgs{Command: `trap "sleep 0.2; echo saved; exit" TERM; echo ready; sleep 60 & wait`, Background: true})
	for seen := started.Output; !strings.Contains(seen, "ready"); {
		seen = must(t, s.readTool(), readArgs{PID: pidIn(started), DelayMS: 10}).Output
	}
	must(t, s.stopTool(), stopArgs{PID: pidIn(started)}, "saved")
}

func TestOutputThatDoesNotDecodeIsMarked(t *testing.T) {
	s := newShell(t, Options{})
	if saw := must(t, s.runTool(), runArgs{Command: `printf '\377'`}).Saw; len(saw) != 1 || !saw[0].Lossy {
		t.Errorf("the model is said to have seen %v", saw)
	}
}

func TestBriefingIsTheSameInEveryProcess(t *testing.T) {
	first, second := newShell(t, Options{ScratchIsBrief: true}), newShell(t, Options{ScratchIsBrief: true})
	if a, b := first.Briefing(true, true), second.Briefing(true, true); a != b {
		t.Errorf("%q became %q", a, b)
	}
}
