// Package e2e tests the built binary against a scripted model on loopback.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pollux/internal/llm/llmtest"
)

// patience bounds every wait, generously: no test measures time with it.
const patience = 60 * time.Second

// binary is the program under test: $POLLUX_BINARY, or else built for this run.
var binary = os.Getenv("POLLUX_BINARY")

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "pollux-e2e")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		binary = build(dir)
	}
	m.Run()
}

// build compiles the program, with the race detector if the tests have it.
func build(dir string) string {
	path := filepath.Join(dir, "pollux")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", path, "../cmd/pollux")
	if out, err := cmd.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	return path
}

// world is an empty home, a trusted project folder and a model. The test fails
// if the model is sent anything that the real API would refuse.
type world struct {
	t                   *testing.T
	root, home, project string
	env                 []string // later entries win
	model               *llmtest.Server
	allowRejections     bool
}

// newWorld also lets the test run beside others.
func newWorld(t *testing.T) *world { return newWorldWith(t, llmtest.Options{}) }

func newWorldWith(t *testing.T, options llmtest.Options) *world {
	t.Helper()
	t.Parallel()
	root := must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{t: t, root: root, home: filepath.Join(root, "home"), project: filepath.Join(root, "project"), model: llmtest.NewServer(options)}
	check(errors.Join(os.Mkdir(w.home, 0o755), os.Mkdir(w.project, 0o755)))
	races := filepath.Join(root, "race")
	w.env = append([]string{
		"HOME=" + w.home, "USERPROFILE=" + w.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "GEMINI_CLI_TRUST_WORKSPACE=true",
		"GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + filepath.Join(root, "system", "settings.json"),
		"GORACE=atexit_sleep_ms=0 log_path=" + races,
	}, w.model.Env()...)
	t.Cleanup(func() {
		w.model.Close()
		if rejected := w.model.Rejected(); len(rejected) > 0 && !w.allowRejections {
			t.Errorf("the API would refuse: %q", rejected)
		}
		for _, report := range must(filepath.Glob(races + ".*")) {
			t.Errorf("%s", must(os.ReadFile(report)))
		}
	})
	return w
}

// setenv takes NAME=value entries.
func (w *world) setenv(variables ...string) { w.env = append(w.env, variables...) }

// path resolves a name: ~/ is the home, and a relative name is in the project.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.project, name)
}

func (w *world) write(name, text string) {
	check(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(os.WriteFile(w.path(name), []byte(text), 0o644))
}

// read returns "" for a missing file.
func (w *world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

// settings writes the user's settings for Gemini CLI.
func (w *world) settings(json string) { w.write("~/.gemini/settings.json", json) }

// stored returns every file in the home, by path.
func (w *world) stored() map[string]string {
	files := map[string]string{}
	check(filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = w.read(path)
		}
		return err
	}))
	return files
}

// log returns the path of a session's log.
func (w *world) log(id string) string {
	w.t.Helper()
	paths := must(filepath.Glob(w.path("~/.pollux/projects/*/session-" + id + ".jsonl")))
	if len(paths) != 1 {
		w.t.Fatalf("session %s has the logs %q", id, paths)
	}
	return paths[0]
}

// command returns the program, to be run in the project and killed with the test.
func (w *world) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), 3*patience)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, slices.Clone(w.env), time.Second
	return cmd
}

// exit is how a run ended.
type exit struct {
	stdout, stderr string
	status         int
}

// run runs the program to its end, with no input.
func (w *world) run(args ...string) exit { return w.pipe("", args...) }

func (w *world) pipe(stdin string, args ...string) exit {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return exit{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// ok is run for a command that must succeed. It returns the standard output.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	got := w.run(args...)
	if got.status != 0 {
		w.t.Fatalf("pollux %q: %+v", args, got)
	}
	return got.stdout
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("%q should not be in:\n%.3000s", bad, text)
		}
	}
}

// must and check are for a test's own set-up.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// needsShell skips a test whose commands are written for a Unix shell.
func needsShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for a Unix shell")
	}
}

func readCall(path string) llmtest.Call {
	return llmtest.Call{Name: "read_file", Args: llmtest.Args{"file_path": path}}
}

func writeCall(path, content string) llmtest.Call {
	return llmtest.Call{Name: "write_file", Args: llmtest.Args{"file_path": path, "content": content}}
}

func replaceCall(path, old, new string) llmtest.Call {
	return llmtest.Call{Name: "replace", Args: llmtest.Args{"file_path": path, "instruction": "edit", "old_string": old, "new_string": new}}
}

func shellCall(command string) llmtest.Call {
	return llmtest.Call{Name: "run_shell_command", Args: llmtest.Args{"command": command}}
}
