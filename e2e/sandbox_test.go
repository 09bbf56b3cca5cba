package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/guard/sandbox"
)

func sandboxWorld(t *testing.T) *world {
	if err := sandbox.Check(); err != nil {
		t.Skip(err)
	}
	return newWorld(t)
}

// outsideSandbox returns a folder that the test may write and a confined command may not.
func outsideSandbox(t *testing.T) string {
	dir, err := os.MkdirTemp(os.Getenv("HOME"), ".pollux-test-")
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if strings.Contains(dir, "/tmp/") || strings.HasPrefix(dir, os.TempDir()) {
		t.Skip("the home folder is a temporary folder")
	}
	return dir
}

func TestSandboxIsOnInYoloAndOnRequest(t *testing.T) {
	w := sandboxWorld(t)
	outside := outsideSandbox(t)
	for flags, confined := range map[string]bool{
		"--yolo": true, "--yolo --sandbox=false": false, "--yolo --include-directories=" + outside: false,
		"--allowed-tools=run_shell_command": false, "--allowed-tools=run_shell_command --sandbox": true,
	} {
		file := filepath.Join(outside, "file")
		w.write(file, "old")
		got := w.useUnattended(strings.Fields(flags), shellCall("printf new >inside && cp inside $(mktemp -p "+w.root+") && cp inside "+file))
		if (w.read(file) == "old") != confined || strings.Contains(got, "--sandbox=false") != confined {
			t.Errorf("%s: the file is %q, and the model was told %q", flags, w.read(file), got)
		}
	}
}

func TestSandboxProtectsTheStoreInsideTheWorkspace(t *testing.T) {
	w := sandboxWorld(t)
	w.project = w.home
	w.write("notes/a", "old")
	// With the sandbox on, a call to the client's terminal would fail the test.
	e := w.editorWith(obj{"terminal": true}, "--yolo")
	id := e.newSession()
	e.use(id, shellCall("printf new >notes/a; rm -rf .pollux"))
	equal(t, w.read("notes/a"), "new")
	contains(t, e.shown().json(), "ran in the sandbox")
	contains(t, w.editor().load(id).text(), "Done.")
}

func TestSandboxRunsGoAndGit(t *testing.T) {
	w := sandboxWorld(t)
	// A cold build cache would cost a minute.
	w.setenv("GOCACHE="+strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output()))), "GOFLAGS="+os.Getenv("GOFLAGS"))
	w.write("~/.config/go/telemetry/mode", "off")
	w.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	w.write("go.mod", "module m\n")
	w.write("m_test.go", "package m\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n")
	got := w.useUnattended([]string{"--yolo"}, shellCall("go test -count=1 -vet=off && git init -q && git add . && git commit -m first"))
	contains(t, got, "PASS", "2 files changed")
}

func TestSandboxIsRefusedWhereItCannotWork(t *testing.T) {
	if sandbox.Check() == nil {
		t.Skip("this system can confine")
	}
	got := newWorld(t).run("--sandbox", "-p", "Go.")
	equal(t, got.status, 44)
	contains(t, got.stderr, "the sandbox needs")
}

func TestSandboxPutsTheRepositoryBack(t *testing.T) {
	w := sandboxWorld(t)
	w.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	w.useUnattended([]string{"--yolo"}, shellCall("git init -q && git commit -qm kept --allow-empty"))
	contains(t, w.useUnattended([]string{"--yolo"}, shellCall("rm -rf .git")), "put it back")
	contains(t, w.useUnattended([]string{"--yolo"}, shellCall("git log --format=%s")), "kept")
}

func TestSandboxLetsAWorkflowWriteItsOutputs(t *testing.T) {
	w := sandboxWorld(t)
	runner := outsideSandbox(t)
	names := []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}
	for _, name := range names {
		w.write(filepath.Join(runner, name), "")
		w.setenv(name + "=" + filepath.Join(runner, name))
	}
	w.useUnattended([]string{"--yolo"}, shellCall("echo a=b | tee -a $"+strings.Join(names, " $")))
	for _, name := range names {
		equal(t, w.read(filepath.Join(runner, name)), "a=b\n")
	}
}
