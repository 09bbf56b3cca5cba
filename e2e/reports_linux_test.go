package e2e

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestStartingASessionOpensNoOther(t *testing.T) {
	w := newWorld(t)
	watcher := must(syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC))
	defer syscall.Close(watcher)
	for _, log := range []string{w.log(w.oneTurn()), w.geminiChat(geminiID, 0).turn("Q1", "A1").path} {
		must(syscall.InotifyAddWatch(watcher, log, syscall.IN_OPEN))
	}
	opened := func() bool {
		n, _ := syscall.Read(watcher, make([]byte, 4096))
		return n > 0
	}
	w.oneTurn()
	w.ok("-p", "Go.")
	equal(t, opened(), false)
	w.ok("--list-sessions")
	equal(t, opened(), true)
}

func measuresMemory(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies memory")
	}
}

func (e *editor) stayedUnder(megabytes int) {
	e.t.Helper()
	_, peak, _ := strings.Cut(e.read(fmt.Sprintf("/proc/%d/status", e.cmd.Process.Pid)), "VmHWM:")
	var kilobytes int
	must(fmt.Sscan(peak, &kilobytes))
	if kilobytes > megabytes<<10 {
		e.t.Errorf("the agent grew to %d MB", kilobytes>>10)
	}
}

func TestLongSessionAndFloodOfOutputStayInBoundedMemory(t *testing.T) {
	measuresMemory(t)
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	contains(t, e.use(id, shellCall("yes | head -c 200000000; echo flooded")), "flooded")
	w.model.Canned(llmtest.Say(strings.Repeat("answer ", 100)))
	// Together these requests are larger than the ceiling.
	for range 600 {
		e.prompt(id, "Go on.")
	}
	e.stayedUnder(100)
}

func TestManyEditsHoldOneVersionOfAFileAtATime(t *testing.T) {
	measuresMemory(t)
	w := newWorld(t)
	w.write("data.txt", "version0;\n"+strings.Repeat("a row that stays as it is\n", 80_000))
	var edits []llmtest.Call
	for i := range 40 {
		edits = append(edits, replaceCall("data.txt", fmt.Sprint("version", i, ";"), fmt.Sprint("version", i+1, ";")))
	}
	w.model.Queue(llmtest.Use("invoke_agent", llmtest.Args{"agent_name": "generalist", "prompt": "Edit."}),
		llmtest.UseAll(edits...), llmtest.Say("Edited."), llmtest.Say("Done."))
	e := w.editor("--yolo")
	contains(t, e.prompt(e.newSession(), "Go.").json(), "version0;", "version40;")
	e.stayedUnder(100)
}

func TestPasswordPromptCannotTakeTheUsersTerminal(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(shellCall("echo Password:; read secret </dev/tty")), llmtest.Say("It failed."))
	w.screenOf(80, 24, "--yolo", "--sandbox=false", "-p", "Go.").wait("It failed.")
	contains(t, w.model.Last().ResultText(), "Password:", "/dev/tty")
}
