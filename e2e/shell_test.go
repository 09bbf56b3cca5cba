//go:build !windows

package e2e

import (
	"encoding/json"
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestShellReportsOutputAndStatus(t *testing.T) {
	w := newWorld(t)
	w.write("sub/file", "inside")
	e := w.editor()
	id := e.newSession()
	call := shellCall("cat; cat file; exit 3")
	call.Args["dir_path"] = "sub"
	contains(t, e.use(id, call), "inside", "Exit code 3")
	contains(t, strings.Join(e.shown().transcript(), "\n"), `call: cat; cat file; exit 3 [in "sub"] (failed)`)

	call = shellCall("touch made")
	call.Args["dir_path"] = ".."
	contains(t, e.use(id, call), "outside")
	equal(t, len(e.asked()), 1)
}

func TestShellHasNoKey(t *testing.T) {
	const key = "the-key-of-this-test"
	w := newWorld(t)
	w.setenv("GEMINI_API_KEY="+key, "KEPT=yes")
	e := w.editor()
	got := e.use(e.newSession(), shellCall(`env; tr -d '\0' </proc/$PPID/environ`))
	contains(t, got, "KEPT=yes")
	lacks(t, got, key)
}

func TestShellLongOutputCanBeReadLater(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	got := e.use(id, shellCall("seq 300000"))
	contains(t, got, "1\n2\n3\n", "299999\n300000\n")
	lacks(t, got, "\n150000\n")
	read := readCall(regexp.MustCompile(`output is in (.*)\]`).FindStringSubmatch(got)[1])
	read.Args["start_line"], read.Args["end_line"] = 150000, 150001
	contains(t, e.use(id, read), "150000\n150001")
}

func TestShellSilenceEndsTheCommand(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"tools": {"shell": {"inactivityTimeout": 1}}}`)
	e := w.editor()
	contains(t, e.use(e.newSession(), shellCall("sleep 600")), "Stopped after 1s without output")
}

func TestShellBackgroundJobAnswersLaterCalls(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	got := e.use(id, shellCall("mkfifo requests; (read line <requests; echo got $line) & echo ok"))
	pid := must(strconv.Atoi(regexp.MustCompile(`PID (\d+)`).FindStringSubmatch(got)[1]))
	contains(t, e.use(id, llmtest.Call{Name: "list_background_processes"}), "Running")
	read := llmtest.Call{Name: "read_background_output", Args: llmtest.Args{"pid": pid, "delay_ms": 60000}}
	contains(t, e.use(id, shellCall("echo hello >requests"), read), "got hello", "Finished")
}

func TestShellLeavesNoProcessBehind(t *testing.T) {
	for name, end := range map[string]func(e *editor, id string){
		"cancel":       (*editor).cancel,
		"end of input": func(e *editor, _ string) { e.exit() },
		"SIGTERM":      func(e *editor, _ string) { check(e.cmd.Process.Signal(syscall.SIGTERM)) },
		"SIGKILL":      func(e *editor, _ string) { e.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// The pipe stays open for as long as any process of the command lives.
			check(syscall.Mkfifo(w.path("alive"), 0o600))
			alive := must(os.OpenFile(w.path("alive"), os.O_RDONLY|syscall.O_NONBLOCK, 0))
			defer alive.Close()
			line := "exec 3>alive; trap '' TERM; sleep 600 & echo so far$((1+1)); wait"
			if runtime.GOOS == "linux" {
				line = "set -m; " + line
			}
			w.model.Queue(llmtest.UseAll(shellCall(line)))
			e := w.editor()
			id := e.newSession()
			e.send("session/prompt", promptOf(id, "Go."))
			eventually(t, "live output", func() bool { return strings.Contains(e.shown().json(), "so far2") })
			end(e, id)
			gone := make(chan error, 1)
			go func() { _, err := io.ReadAll(alive); gone <- err }()
			eventually(t, "the processes to end", func() bool { return len(gone) > 0 })
			contains(t, w.editor().load(id).json(), "so far2")
		})
	}
}

func TestShellInTheClientsTerminal(t *testing.T) {
	w := newWorld(t)
	e := w.editorWith(obj{"terminal": true})
	for method, result := range map[string]obj{
		"create": {"terminalId": "terminal-1"}, "wait_for_exit": {"exitCode": 3}, "release": {},
		"output": {"output": "from the editor\r\n", "truncated": false},
	} {
		e.handle("terminal/"+method, func(json.RawMessage) (any, *rpcError) { return result, nil })
	}
	id := e.newSession()
	equal(t, e.use(id, shellCall("make")), "from the editor\n[Exit code 3.]")
	contains(t, e.requests("terminal/create")[0], `make"`, `{"name":"GEMINI_API_KEY","value":""}`)
	contains(t, e.shown().json(), "terminal-1")
	eventually(t, "the release", func() bool { return len(e.requests("terminal/release")) == 1 })

	replay := w.editor().load(id).json()
	contains(t, replay, "from the editor")
	lacks(t, replay, "terminal-1")
}

func TestShellSavesNoSecret(t *testing.T) {
	const value = "made-up-Zq81mVx07LpTn3"
	w := newWorld(t)
	w.write(".env", "API_TOKEN="+value+"\n")
	e := w.editor()
	got := e.use(e.newSession(), shellCall("seq 20000; cat .env; seq 20000"))
	saved := w.read(regexp.MustCompile(`output is in (.*)\]`).FindStringSubmatch(got)[1])
	contains(t, saved, "API_TOKEN=")
	lacks(t, saved, value)
}
