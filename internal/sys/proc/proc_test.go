//go:build linux || darwin

package proc

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// TestMain lets a test run this binary as a parent that starts one command.
func TestMain(m *testing.M) {
	if line := os.Getenv("PROC_TEST_LINE"); line != "" {
		cmd := Shell(line)
		cmd.Env, cmd.Stdout = []string{"PATH=" + os.Getenv("PATH")}, os.Stdout
		if Run(context.Background(), cmd) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func parent(line string, env ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(append(os.Environ(), env...), "PROC_TEST_LINE="+line)
	return cmd
}

// watch calls start and waits for cmd's first line. The function it returns
// waits for the end of the output, which comes once every descendant is gone.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (rest func()) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	if err := errors.Join(start(), w.Close(), r.SetReadDeadline(time.Now().Add(20*time.Second))); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(r)
	if _, err := lines.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		if _, err := io.ReadAll(lines); err != nil {
			t.Fatalf("a process survived: %v", err)
		}
	}
}

func TestCancelEndsEverything(t *testing.T) {
	for name, line := range map[string]string{
		"children":          "sleep 60 & (sleep 60 &); echo up; wait",
		"ignores SIGTERM":   "trap '' TERM; sleep 60 & echo up; wait",
		"own process group": "set -m; sleep 60 & echo up; wait",
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := Shell(line)
			var group *Group
			rest := watch(t, cmd, func() (err error) { group, err = Start(ctx, cmd); return })
			cancel()
			rest()
			if group.Wait() == nil || Signal(cmd.ProcessState) == "" {
				t.Errorf("the shell ended with %v", cmd.ProcessState)
			}
		})
	}
}

func TestLeftoversLiveUntilEnd(t *testing.T) {
	cmd := Shell("sleep 60 & echo up")
	var group *Group
	rest := watch(t, cmd, func() (err error) { group, err = Start(t.Context(), cmd); return })
	if err := group.Wait(); err != nil || !group.Alive() {
		t.Fatalf("Wait = %v, Alive = %v", err, group.Alive())
	}
	group.End()
	rest()
}

func TestKilledParentLeavesNothing(t *testing.T) {
	line := "sleep 60 & sleep 0.2; echo up; wait"
	if runtime.GOOS == "linux" {
		line = "sleep 60 & set -m; " + line
	}
	cmd := parent(line)
	rest := watch(t, cmd, cmd.Start)
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	rest()
}

func TestParentEnvironmentIsHidden(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	out, err := parent("cat /proc/$PPID/environ", "SOME_KEY=hunter2").Output()
	if err != nil || len(out) == 0 || strings.Contains(string(out), "hunter2") {
		t.Errorf("the child read %d bytes, with the key or with error %v", len(out), err)
	}
}

func TestRunReportsExitAndCancel(t *testing.T) {
	if exit, ok := errors.AsType[*exec.ExitError](Run(t.Context(), Shell("exit 3"))); !ok || exit.ExitCode() != 3 {
		t.Errorf("exit 3 gave %v", exit)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := Run(ctx, Shell("sleep 60")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a timeout gave %v", err)
	}
}

func TestQuoteKeepsTextLiteral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`!*;#\n\r(é-"))).Draw(t, "text")
		if out, err := Shell("printf '<%s>' " + Quote(text)).Output(); err != nil || string(out) != "<"+text+">" {
			t.Fatalf("got %q, %v", out, err)
		}
	})
}
