//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pollux/internal/llm/llmtest"
)

// onEachStore runs a test on files and on PostgreSQL.
func onEachStore(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	t.Run("files", func(t *testing.T) { test(t, newWorld(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, newPostgresWorld(t).world) })
}

// background is a run whose output can be read while it goes on.
type background struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr sharedText
}

type sharedText struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *sharedText) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (w *world) background(args ...string) *background {
	b := &background{t: w.t, cmd: w.command(args...)}
	b.cmd.Stdout, b.cmd.Stderr = &b.stdout, &b.stderr
	check(b.cmd.Start())
	w.t.Cleanup(b.kill)
	return b
}

func (b *background) says(text string) {
	b.t.Helper()
	eventually(b.t, text, func() bool { return strings.Contains(b.stdout.String()+b.stderr.String(), text) })
}

func (b *background) wait() exit {
	_ = b.cmd.Wait() // the status says it
	return exit{b.stdout.String(), b.stderr.String(), b.cmd.ProcessState.ExitCode()}
}

func (b *background) kill() {
	_ = b.cmd.Process.Kill() // it may have ended
	b.wait()
}

// pausing says first, and goes on with then when the returned function is called.
func pausing(first string, then llmtest.Script) (llmtest.Script, func()) {
	gated, resume := screenGate(then)
	return func(r *llmtest.Request, w *llmtest.Response) {
		w.Text(first)
		gated(r, w)
	}, resume
}

// awaitState waits for the listing, since a database notices a death a little later.
func (w *world) awaitState(id, want string) {
	w.t.Helper()
	eventually(w.t, id+" to be listed as "+want, func() bool {
		for _, s := range decode[[]struct{ ID, State string }](w.ok("sessions", "list", "--json")) {
			if s.ID == id {
				return s.State == want
			}
		}
		return false
	})
}

func TestAttachPrintsWhatTheRunPrints(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.model.Queue(llmtest.Say("An earlier answer."))
		w.ok("-p", "Earlier.", "--session-id", "job")
		// Times differ, and so does how finely text comes.
		steady := func(out string) string {
			out = regexp.MustCompile(`"timestamp":"[^"]*",|"(duration_ms|durationMs|totalDurationMs|totalLatencyMs)": ?\d+`).ReplaceAllString(out, "")
			return strings.ReplaceAll(out, `","delta":true}`+"\n"+`{"type":"message","role":"assistant","content":"`, "")
		}
		for _, format := range []string{"text", "json", "stream-json"} {
			var words []string
			for i := range 100 {
				words = append(words, fmt.Sprint(i, " "))
			}
			script, resume := pausing("One, ", llmtest.Say(words...))
			w.model.Queue(llmtest.Think("Hm.", llmtest.UseAll(shellCall("echo before"), writeCall(format, "text\n"))), script)
			run := w.background("--yolo", "-o", format, "--resume", "job", "-p", "Count.")
			w.awaitState("job", "running")
			attached, witness := w.background("attach", "job", "-o", format), w.background("attach")
			witness.says("One, ")
			resume()
			want, got := run.wait(), attached.wait()
			equal(t, []int{want.status, got.status}, []int{0, 0})
			equal(t, steady(got.stdout), steady(want.stdout))
			equal(t, witness.wait(), exit{stdout: "One, " + strings.Join(words, "") + "\n"})
		}
		late := w.run("attach", "job")
		contains(t, late.stdout, "One, 0 1 2")
		contains(t, late.stderr, "no turn is running")
		equal(t, w.run("attach").status, 42)
		equal(t, w.run("attach", "absent").status, 42)
	})
}

func TestAttachExitsAsTheRunDoes(t *testing.T) {
	w := newWorld(t)
	w.write("a", "a")
	for status, then := range map[int]llmtest.Script{1: llmtest.Finish("SAFETY", ""), 53: llmtest.UseAll(readCall("a"))} {
		script, resume := pausing("So, ", then)
		w.model.Queue(script)
		id := fmt.Sprint("job", status)
		run := w.background("--max-steps", "1", "--session-id", id, "-p", "Go.")
		run.says("So, ")
		attached := w.background("attach", id)
		attached.says("So, ")
		resume()
		got := attached.wait()
		equal(t, got, run.wait())
		equal(t, got.status, status)
	}
}

func TestAttachSaysWhenTheProcessDies(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.model.Queue(llmtest.Stall("Half"))
		run := w.background("--session-id", "job", "-p", "Go.")
		run.says("Half")
		contains(t, w.ok("--list-sessions"), "1. Go. (running) (Just now) [job]")
		contains(t, w.run("--resume", "job", "--finish").stderr, "busy", "pollux attach job")
		before := w.stored()
		attached := w.background("attach", "job")
		attached.says("Half")
		run.kill()
		got := attached.wait()
		equal(t, []any{got.stdout, got.status}, []any{"Half\n", 1})
		contains(t, got.stderr, "pollux --resume job --finish")
		contains(t, w.run("attach").stderr, "--finish", "job")
		equal(t, w.stored(), before)

		w.ok("sessions", "rename", "job", "Named")
		contains(t, w.ok("sessions", "list"), "Named (interrupted)")
		w.model.Queue(llmtest.Say(" and whole."))
		w.ok("--resume", "job", "--finish")
		w.ok("sessions", "rename", "job", "Named again")
		w.awaitState("job", "")
		equal(t, w.ok("attach", "job"), "Half and whole.\n")
		equal(t, w.run("--resume", "job", "--finish"), exit{})
	})
}

func TestAttachEndsWhenTheSessionIsDeleted(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		e := w.editor()
		id := e.newSession()
		e.stall(id, "Go.", "Half")
		attached := w.background("attach")
		attached.says("Half")
		check(attached.cmd.Process.Signal(syscall.SIGSTOP)) // or it might see the cancel first
		e.ok("session/delete", obj{"sessionId": id})
		check(attached.cmd.Process.Signal(syscall.SIGCONT))
		equal(t, attached.wait(), exit{"Half\n", "pollux: the session has been deleted\n", 1})
	})
}

func TestAttachAnswersAndSteersAnEditorsTurn(t *testing.T) {
	test := func(t *testing.T, w *world) {
		w.write("a.txt", "one\ntwo\n")
		e := w.editor()
		e.answer("")
		id := e.newSession()
		script, resume := pausing("Thinking it over.\n\n", llmtest.UseAll(shellCall("touch made")))
		w.model.Queue(llmtest.UseAll(readCall("a.txt")), llmtest.UseAll(replaceCall("a.txt", "two", "2")), script,
			llmtest.UseAll(shellCall("touch again")), llmtest.Say("All done."))
		reply := e.send("session/prompt", promptOf(id, "Mend it."))
		w.awaitState(id, "waiting")
		onlooker := w.background("attach")
		onlooker.says("waits for approval (Edit a.txt); to answer on a terminal: pollux attach " + id)

		first, second := w.screenOf(80, 24, "attach", id), w.screenOf(80, 24, "attach", id)
		second.wait("Make this change?")
		first.wait("Mend it.", "2 - two", "2 + 2", "Make this change?")
		first.press(keyEnter)
		second.wait("Thinking it over.", "Esc cancels")
		lacks(t, second.text(), "Make this change?")
		second.press(keyCtrlD)
		equal(t, second.exited(), 0)
		contains(t, second.text(), "The turn goes on")
		equal(t, w.read("a.txt"), "one\n2\n")

		first.wait("Thinking it over.")
		first.press("WRONG-FOLDER", keyEnter)
		eventually(t, "the words to be saved", func() bool { return strings.Contains(w.ok("sessions", "show", id), "WRONG-FOLDER") })
		resume()
		first.wait("$ touch made", "2. Allow touch for this session")
		first.press("2", keyEnter)
		first.wait("All done.", screenIdle)
		equal(t, e.await(reply).stopReason(), "end_turn")
		equal(t, strings.Count(e.shown().json(), "WRONG-FOLDER"), 1)
		equal(t, strings.Count(first.text(), "Thinking it over."), 1)
		equal(t, onlooker.wait().stdout, "Thinking it over.\n\nAll done.\n")
		must(os.Stat(w.path("again")))

		w.model.Queue(llmtest.Say("And more."))
		first.send("Go on.", "And more.")
		contains(t, w.ok("sessions", "show", id), "All done.", "And more.")
	}
	onEachStore(t, test)
	t.Run("pgbouncer", func(t *testing.T) {
		w := newPostgresWorld(t)
		w.connectTo(w.server.Bouncer(t, 2))
		test(t, w.world)
	})
}

func TestAttachCancelsAScript(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		// Too long for a socket's address.
		w.setenv("POLLUX_HOME=" + w.path("~/"+strings.Repeat("long", 30)))
		w.model.Queue(llmtest.Use("generalist", llmtest.Args{"request": "Wait."}), llmtest.UseAll(shellCall("sleep 600")))
		run := w.background("--yolo", "--session-id", "job", "-p", "Go.")
		w.awaitState("job", "running")
		s := w.screenOf(80, 24, "attach", "job")
		s.wait("sleep 600", "Esc cancels")
		s.press(keyEsc)
		s.wait("Cancelled", screenIdle)
		equal(t, run.wait().status, 130)
		equal(t, w.run("attach", "job").status, 130)
	})
}

func TestFinishKeepsAQuestionForAPerson(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		e := w.editor()
		e.answer("")
		id := e.newSession()
		w.model.Queue(llmtest.UseAll(shellCall("echo ran >> n")), llmtest.Say("All done."))
		e.send("session/prompt", promptOf(id, "Go."))
		w.awaitState(id, "waiting")
		e.kill()
		for range 2 {
			w.awaitState(id, "interrupted")
			got := w.run("--resume", id, "--finish")
			equal(t, got.status, 1)
			contains(t, got.stderr, "echo ran >> n", "on a terminal", "pollux --resume "+id+" --finish")
			lacks(t, got.stderr, "not run")
		}
		s := w.screenOf(80, 24, "--resume", id, "--finish")
		s.wait("$ echo ran >> n", "Run this command?")
		s.press(keyEnter)
		equal(t, s.exited(), 0)
		contains(t, s.text(), "All done.")
		equal(t, strings.Count(s.text(), "$ echo ran >> n"), 1)
		equal(t, w.read("n"), "ran\n")
	})
}

func TestFinishShowsARunningCallAndWaitingWordsOnce(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(shellCall("echo first"), shellCall("touch began; sleep 60")), llmtest.Say("All done."))
	killed := w.screenOf(80, 24, "--yolo", "--session-id", "job", "-i", "Go.")
	eventually(t, "the command", func() bool { _, err := os.Stat(w.path("began")); return err == nil })
	killed.press("Be brief.", keyEnter)
	eventually(t, "the saved words", func() bool { return strings.Contains(w.read(w.log("job")), "Be brief.") })
	check(killed.cmd.Process.Kill())
	w.awaitState("job", "interrupted")
	s := w.screenOf(80, 24, "--yolo", "--resume", "job", "--finish")
	equal(t, s.exited(), 0)
	for _, row := range []string{"✓ $ echo first", "⊘ $ touch began", "Be brief.", "All done."} {
		if strings.Count(s.text(), row) != 1 {
			t.Errorf("%q is not shown once:\n%s", row, s.text())
		}
	}
}

func TestFinishKeepsTheModelsQuestion(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Use("ask_user", llmtest.Args{"questions": []llmtest.Args{{"question": "Which one?", "header": "Name", "type": "text"}}}), llmtest.Say("Noted."))
	first := w.screenOf(80, 24, "--session-id", "job", "-i", "Go.")
	first.wait("Name:")
	check(first.cmd.Process.Kill())
	w.awaitState("job", "interrupted")
	contains(t, w.run("--yolo", "--resume", "job", "--finish").stderr, "waits for an answer (Which one?)")
	again := w.screenOf(80, 24, "--resume", "job", "--finish")
	again.wait("Name:")
	attached := w.screenOf(80, 24, "attach")
	attached.wait("Name:")
	attached.send("The blue.", "Noted.")
	equal(t, again.exited(), 0)
	contains(t, w.model.Last().ResultText(), "The blue.")
}

func TestFinishIsNoLooserThanTheTurnBegan(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"general": {"defaultApprovalMode": "auto_edit"}}`)
	e := w.editor("--approval-mode", "plan")
	id := e.newSession()
	e.stall(id, "Plan it.", "Thinking")
	e.kill()
	write := llmtest.Use("write_file", llmtest.Args{"file_path": "made", "content": "x"})
	w.model.Queue(write, llmtest.Say("Planned."))
	w.ok("--resume", id, "--finish")
	contains(t, w.model.Last().ResultText(), "plan")
	_, err := os.Stat(w.path("made"))
	equal(t, os.IsNotExist(err), true)

	w.model.Queue(write, llmtest.Say("Made."))
	w.ok("--resume", id, "-p", "Do it.")
	equal(t, w.read("made"), "x")
}
