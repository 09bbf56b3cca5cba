package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
	"pollux/internal/tool"
)

func TestTurnGoesOnWhenItsClientLeaves(t *testing.T) {
	r := newRig(t)
	script, resume := halfway()
	r.model.Queue(script)
	h := r.shared(patience)
	first := r.open(h, "")
	ran := first.start(say("Count.", "mine-1"))
	awaitEvent[session.Text](first)
	first.Leave()
	if err := (<-ran).err; !errors.Is(err, host.ErrLeft) {
		t.Errorf("the prompt got %v", err)
	}
	first.Wait()

	other, back := r.open(h, first.id), r.open(h, first.id, func(o *host.Open) { o.Drawn = []string{"mine-1"} })
	equal(t, other.opened.Running, true)
	resume()
	equal(t, back.do(say("Count.", "mine-1")).Outcome.Stop, session.EndTurn)
	equal(t, back.lines(), []string{"agent: One, two."})
	_, own := awaitEvent[host.TurnEnded](other)
	equal(t, own, false)
	equal(t, other.lines(), []string{"user: Count.", "agent: One, two."})
	equal(t, len(r.model.Requests()), 1)
}

func TestJoiningAtAnyMomentShowsEverythingOnce(t *testing.T) {
	r := newRig(t)
	step := make(chan struct{}, 1)
	paced := func(then llmtest.Script) llmtest.Script {
		return func(request *llmtest.Request, w *llmtest.Response) {
			for _, chunk := range numbers(20) {
				<-step
				w.Text(chunk)
			}
			then(request, w)
		}
	}
	r.model.Queue(llmtest.Say("Hello."), paced(write("a.txt")), paced(llmtest.Say("Done.")))
	h := r.shared(patience)
	first := r.open(h, "", func(o *host.Open) { o.Options.Mode = "autoEdit" })
	first.do(say("Hi.", ""))
	ran := first.start(say("Work.", ""))
	var others []*viewer
	for range 40 {
		step <- struct{}{}
		others = append(others, r.open(h, first.id))
	}
	<-ran
	counted := "agent: " + strings.Join(numbers(20), "")
	for _, v := range append(others, first) {
		v.do(host.Cancel{}) // its result follows every event
		equal(t, v.lines(), []string{"user: Hi.", "agent: Hello.", "user: Work.", counted, "write_file: completed", counted + "Done."})
	}
}

func TestFirstAnswerWins(t *testing.T) {
	r := newRig(t)
	r.model.Queue(write("a.txt"), llmtest.Say("Done."))
	h := r.shared(patience)
	a := r.open(h, "")
	b := r.open(h, a.id)
	ran := a.start(say("Write.", ""))
	forA, _ := awaitEvent[*host.Question](a)
	forB, _ := awaitEvent[*host.Question](b)
	_, ownA := awaitEvent[session.Prompt](a)
	_, ownB := awaitEvent[session.Prompt](b)
	equal(t, []bool{ownA, ownB}, []bool{true, false})

	b.do(host.Answer{Question: forB, Err: errors.New("it cannot be shown")})
	b.do(host.Close{})
	<-forB.Open.Done()
	late := r.open(h, a.id)
	forLate, _ := awaitEvent[*host.Question](late)
	late.do(allow(forLate))
	a.do(host.Answer{Question: forA})
	<-forA.Open.Done()
	equal(t, (<-ran).Outcome.Stop, session.EndTurn)
	equal(t, r.read("a.txt"), "new")
}

func TestStalledWatcherIsDroppedAndHoldsNobodyUp(t *testing.T) {
	r := newRig(t)
	h := r.shared(patience)
	a := r.open(h, "")
	stalled := r.open(h, a.id)
	stalled.stall.Lock()
	defer stalled.stall.Unlock()
	script, resume := halfway()
	r.model.Queue(script)
	ran := a.start(say("Count.", ""))
	awaitEvent[session.Text](a)
	for range host.SharedBacklog {
		h.Publish(a.id, agent.SettingsChanged{})
		<-a.start(host.CancelCall{}) // keeps in step
	}
	<-stalled.Gone()
	resume()
	equal(t, (<-ran).Outcome.Stop, session.EndTurn)
}

func TestToolsUseTheServersOwnOnceTheEditorHasGone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for a Unix shell")
	}
	r := newRig(t)
	if err := os.WriteFile(filepath.Join(r.project, "a.txt"), []byte("saved"), 0o600); err != nil {
		t.Fatal(err)
	}
	read := llmtest.Use("read_file", llmtest.Args{"file_path": "a.txt"})
	run := func(word string) llmtest.Script {
		return llmtest.Use("run_shell_command", llmtest.Args{"command": "echo " + word + " >> ran"})
	}
	r.model.Queue(read, run("first"), read, write("b.txt"), run("second"), llmtest.Say("Done."))
	h, started := r.shared(patience), make(chan struct{})
	editor := r.open(h, "", func(o *host.Open) {
		o.Options.Editor = tool.Editor{
			ReadText:  func(context.Context, string) (string, error) { return "unsaved", nil },
			WriteText: func(context.Context, string, string) error { return errors.New("it has gone") },
		}
		o.Options.Terminal = func(ctx context.Context, _ tool.TerminalCommand) (tool.Process, error) {
			close(started)
			<-ctx.Done()
			return nil, ctx.Err()
		}
	})
	watcher := r.open(h, editor.id)
	editor.start(say("Work.", ""))
	go func() {
		<-started
		editor.Leave()
	}()
	eventually(t, "the turn to end", func() (ended bool) {
		for _, event := range watcher.seen() {
			if q, ok := event.Event.(*host.Question); ok {
				watcher.do(allow(q))
			}
			_, ended = event.Event.(host.TurnEnded)
		}
		return ended
	})
	requests := r.model.Requests()
	results := func(i int, text string) bool { return strings.Contains(requests[i].ResultText(), text) }
	equal(t, []bool{results(1, "unsaved"), results(2, "disconnected"), results(3, "saved"), results(3, "unsaved")}, []bool{true, true, true, false})
	equal(t, []string{r.read("b.txt"), r.read("ran")}, []string{"new", "second\n"})
}

func TestFrozenEditorHoldsNoTurnUp(t *testing.T) {
	r := newRig(t)
	r.editorPatience = time.Millisecond
	frozen := func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	r.model.Queue(write("a.txt"), llmtest.Say("Done."))
	r.open(r.shared(patience), "", func(o *host.Open) {
		o.Options.Mode, o.Options.Editor = "autoEdit", tool.Editor{
			ReadText:  func(ctx context.Context, _ string) (string, error) { return "", frozen(ctx) },
			WriteText: func(ctx context.Context, _, _ string) error { return frozen(ctx) },
		}
	}).do(say("Write.", ""))
	equal(t, r.read("a.txt"), "new")
}

func TestIdleSessionLeavesMemory(t *testing.T) {
	r := newRig(t)
	script, resume := halfway()
	r.model.Queue(script)
	h := r.shared(time.Millisecond)
	v := r.open(h, "")
	v.start(say("Count.", ""))
	awaitEvent[session.Text](v)
	v.Leave()
	resume()
	eventually(t, "the session to be closed", func() bool { return h.OpenSessions() == 0 })
	equal(t, r.open(h, v.id).lines(), []string{"user: Count.", "agent: One, two."})
}

func TestRepeatedPromptGetsItsTurnsEnding(t *testing.T) {
	r := newRig(t)
	r.model.Queue(llmtest.Fail(400, "No such thing."), llmtest.Stall("Half"), llmtest.Say("Fine."))
	v := r.open(r.shared(patience), "")
	failed := <-v.start(say("One.", "k1"))
	cancelled := v.start(say("Two.", "k2"))
	awaitEvent[session.Text](v)
	v.do(host.Cancel{})
	<-cancelled
	v.do(say("Three.", "k3"))
	equal(t, fmt.Sprint((<-v.start(say("One.", "k1"))).err), failed.err.Error())
	equal(t, v.do(say("Two.", "k2")).Outcome.Stop, session.Cancelled)
	equal(t, len(r.model.Requests()), 3)
}

// interrupt leaves a turn waiting for the model, in a host that has gone.
func (r *rig) interrupt(options agent.Options, changes ...host.Set) (id string) {
	r.model.Queue(llmtest.Stall("Half"))
	h := r.shared(patience)
	options.Dir, options.CanApprove = r.project, true
	v := r.open(h, "", func(o *host.Open) { o.Options = options })
	v.start(say("Work.", "k"))
	awaitEvent[session.Text](v)
	for _, change := range changes {
		v.do(change)
	}
	h.Close()
	return v.id
}

func (r *rig) registered() int {
	files, _ := os.ReadDir(r.register())
	return len(files)
}

func TestRecoveredTurnKeepsItsModeAndFolders(t *testing.T) {
	r := newRig(t)
	extra := agent.Project(t.TempDir())
	r.interrupt(agent.Options{Mode: "autoEdit", Directories: []string{extra}})
	r.model.Queue(write(filepath.Join(extra, "a.txt")), llmtest.Say("Done."))
	r.shared(patience).Recover()()
	if _, err := os.Stat(filepath.Join(extra, "a.txt")); err != nil {
		t.Error(err)
	}
	equal(t, r.registered(), 0)
}

func TestRecoveredTurnKeepsAStricterMode(t *testing.T) {
	r := newRig(t)
	id := r.interrupt(agent.Options{Mode: "autoEdit"}, host.Set{Mode: "default"})
	r.model.Queue(write("a.txt"))
	h := r.shared(patience)
	h.Recover()
	awaitEvent[*host.Question](r.open(h, id))
	equal(t, r.read("a.txt"), "")
}

func TestRecoveryLeavesAnotherProcessesTurnAlone(t *testing.T) {
	r := newRig(t)
	id := r.interrupt(agent.Options{})
	r.model.Queue(llmtest.Stall("Other"))
	other := r.host()
	r.open(other, id).start(say("Something else.", ""))
	eventually(t, "its request", func() bool { return len(r.model.Requests()) == 2 })
	other.Close()
	r.shared(patience).Recover()()
	equal(t, []int{len(r.model.Requests()), r.registered()}, []int{2, 0})
}

func TestRecoveryLeavesATurnThatBeganAfterTheSessionWasOpened(t *testing.T) {
	r := newRig(t)
	id := r.interrupt(agent.Options{})
	h := r.shared(patience)
	r.open(h, id)
	r.model.Queue(llmtest.Stall("Other"))
	other := r.host()
	r.open(other, id).start(say("Something else.", ""))
	eventually(t, "its request", func() bool { return len(r.model.Requests()) == 2 })
	other.Close()
	h.Recover()()
	equal(t, []int{len(r.model.Requests()), r.registered()}, []int{2, 0})
}

func TestJoiningARecoveredTurnShowsItsCallAsOpen(t *testing.T) {
	r := newRig(t)
	r.model.Queue(write("a.txt"))
	h := r.shared(patience)
	v := r.open(h, "")
	v.start(say("Work.", "k"))
	for range 10 {
		awaitEvent[*host.Question](v)
		h.Close()
		h = r.shared(patience)
		h.Recover()
		v = r.open(h, v.id)
		for _, event := range v.seen() {
			if ended, ok := event.Event.(session.CallEnded); ok {
				t.Fatalf("the call was shown as %s", ended.Status)
			}
		}
	}
}
