//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

var stormFaults = flag.Int("faults", 24, "how many kills and disconnects a server's storm has")

const (
	stormTasks = 4
	// A turn that lives through five crashes is given up, so each round has fewer.
	stormCrashes    = 4
	faultsEachRound = 8
)

func TestServeStorm(t *testing.T) { serveStorm(newWorld(t)) }

func TestPostgresServeStorm(t *testing.T) { serveStorm(newPostgresWorld(t).world) }

// stormTask is one prompt, and the editors that have followed it in turn.
type stormTask struct {
	name, id string
	params   obj
	editor   *editor
	reply    chan message
	killed   []updates
	steers   []chan message // the nth is the reply to "steer n"
}

// serveStorm strikes only while every task is unfinished: the model goes on with new words and commands until the calm.
func serveStorm(w *world) {
	var calm atomic.Bool
	var serial atomic.Int64
	w.model.Set(func(request *llmtest.Request, response *llmtest.Response) {
		for range 4 {
			response.Text(fmt.Sprint("w", serial.Add(1), " "))
			time.Sleep(3 * time.Millisecond)
		}
		if name := strings.TrimPrefix(request.Transcript()[0], "user: "); calm.Load() {
			response.Say("END")
		} else {
			response.Use(shellCall(fmt.Sprintf("echo %d >> %s", serial.Add(1), name)))
		}
	})
	s, random := w.serve(), rand.New(rand.NewPCG(*stormSeed, 0))
	commands := 0
	for round := range max(*stormFaults/faultsEachRound, 1) {
		calm.Store(false)
		var tasks []*stormTask
		for i := range stormTasks {
			task := &stormTask{name: fmt.Sprint("task-", round, "-", i), editor: s.bridged()}
			task.id = task.editor.newSession()
			// An editor that is killed needs a key of its own to send its prompt again. Others leave that to the bridge.
			if task.params = promptOf(task.id, task.name); i%2 == 0 {
				task.params["_meta"] = obj{"idempotencyKey": task.name}
			}
			tasks = append(tasks, task)
		}
		for _, task := range tasks {
			task.reply = task.editor.send("session/prompt", task.params)
		}
		crashes := 0
		for range faultsEachRound {
			time.Sleep(time.Duration(random.IntN(120)) * time.Millisecond)
			tasks[1+2*random.IntN(stormTasks/2)].steer()
			switch fault := random.IntN(4); {
			case fault == 0 && crashes < stormCrashes:
				crashes++
				s.restart(syscall.SIGKILL)
			case fault == 1 && crashes < stormCrashes:
				crashes++ // it may come before the server watches for signals
				s.restart(syscall.SIGTERM)
			case fault == 2:
				tasks[2*random.IntN(stormTasks/2)].replaceEditor(s)
			default:
				s.cut()
			}
		}
		for _, task := range tasks {
			for _, reply := range task.steers {
				contains(w.t, string(task.editor.await(reply).Result), "injected")
			}
		}
		calm.Store(true)
		for _, task := range tasks {
			commands += task.verify(s)
		}
		if w.t.Failed() {
			return
		}
	}
	w.t.Logf("%d commands ran", commands)
}

func (task *stormTask) steer() {
	task.steers = append(task.steers, task.editor.send("_session/steering", promptOf(task.id, fmt.Sprint("steer ", len(task.steers)))))
}

func (task *stormTask) replaceEditor(s *served) {
	task.editor.kill()
	task.killed = append(task.killed, task.editor.shown())
	task.editor = s.bridged()
	task.editor.load(task.id)
	task.reply = task.editor.send("session/prompt", task.params)
}

// verify returns how many commands the task ran.
func (task *stormTask) verify(s *served) int {
	t, e := s.t, task.editor
	if m := e.await(task.reply); m.Error != nil || m.stopReason() != "end_turn" {
		t.Fatalf("%s ended with %s %+v", task.name, m.Result, m.Error)
	}
	e.exit()
	reader := s.editor()
	stored := reader.load(task.id)
	reader.exit()

	sent, said := []string{task.name}, []string(nil)
	for i := range task.steers {
		sent = append(sent, fmt.Sprint("steer ", i))
	}
	for _, u := range stored.of("user_message_chunk") {
		said = append(said, decode[struct{ Text string }](u.Content).Text)
	}
	equal(t, said, sent)
	want := slices.DeleteFunc(slices.Clone(stored), func(u update) bool { return u.Type == "user_message_chunk" }).transcript()
	got := e.shown().transcript()
	if len(task.killed) > 0 && got[0] == "user: "+task.name {
		got = got[1:]
	}
	equal(t, got, want)
	equal(t, strings.HasSuffix(stored.text(), "END"), true)
	for _, shown := range task.killed {
		if !strings.HasPrefix(stored.text(), shown.text()) {
			t.Errorf("%s showed %q, and kept %q", task.name, shown.text(), stored.text())
		}
	}
	ran := strings.Fields(s.read(task.name))
	equal(t, slices.Compact(slices.Sorted(slices.Values(ran))), slices.Sorted(slices.Values(ran)))
	for _, line := range want {
		var serial string
		if _, err := fmt.Sscanf(line, "call: echo %s", &serial); err == nil && strings.HasSuffix(line, "(completed)") && !slices.Contains(ran, serial) {
			t.Errorf("%q left no trace", line)
		}
	}
	return len(ran)
}
