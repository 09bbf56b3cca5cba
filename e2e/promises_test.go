package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

var (
	stormRounds = flag.Int("storm.rounds", 8, "how many processes each of the storm's 16 clients starts and kills")
	stormSeed   = flag.Uint64("storm.seed", 1, "the seed of the storm's choices")
)

// atOnce runs n subtests at the same time, whatever -parallel says.
func (w *world) atOnce(n int, client func(w *world, i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			w.t.Run(fmt.Sprint(i), func(t *testing.T) {
				own := *w
				own.t = t
				client(&own, i)
			})
		})
	}
	all.Wait()
}

// stormTurn is what one client saw of one prompt.
type stormTurn struct {
	session, prompt string
	shown           updates
	reply           *message // nil if the kill came first
}

func stormAnswer(prompt string) []string {
	var chunks []string
	for i := range 6 {
		chunks = append(chunks, fmt.Sprintf("%s.%d ", prompt, i))
	}
	return chunks
}

func TestKillStorm(t *testing.T) { killStorm(newWorld(t)) }

// killStorm has 16 clients take turns in 4 sessions, each turn in a process
// that is killed at some point of it.
func killStorm(w *world) {
	needsShell(w.t)
	w.model.Set(func(request *llmtest.Request, response *llmtest.Response) {
		prompt := request.Prompt()
		if strings.HasSuffix(prompt, "tool") && request.Results() == nil {
			response.Use(shellCall("echo " + prompt + " >> ran"))
			return
		}
		for _, chunk := range stormAnswer(prompt) {
			response.Text(chunk)
			time.Sleep(time.Millisecond) // so that kills fall between chunks
		}
		response.Say("end")
	})
	e := w.editor()
	ids := []string{e.newSession(), e.newSession(), e.newSession(), e.newSession()}
	e.exit()

	turns := make([][]stormTurn, 16)
	w.atOnce(len(turns), func(w *world, client int) {
		random := rand.New(rand.NewPCG(*stormSeed, uint64(client)))
		for round := range *stormRounds {
			turn := stormTurn{session: ids[random.IntN(len(ids))], prompt: fmt.Sprintf("c%dr%d%s", client, round, [...]string{"text", "tool"}[random.IntN(2)])}
			turn.take(w, random.IntN(12))
			turns[client] = append(turns[client], turn)
		}
	})
	checkStorm(w, ids, slices.Concat(turns...))
}

// take kills the process once it has sent some updates, or has answered.
func (turn *stormTurn) take(w *world, updates int) {
	e := w.editor()
	e.load(turn.session)
	from := len(e.shown())
	for busy := true; busy; {
		reply := e.send("session/prompt", promptOf(turn.session, turn.prompt))
		eventually(w.t, "the turn", func() bool { return len(reply) > 0 || len(e.shown())-from >= updates })
		if busy = false; len(reply) > 0 {
			turn.reply = new(<-reply)
			busy = turn.reply.Error != nil && strings.Contains(turn.reply.Error.Message, "busy")
		}
		if busy {
			turn.reply = nil
			time.Sleep(10 * time.Millisecond)
		}
	}
	e.kill()
	turn.shown = e.shown()[from:]
}

func checkStorm(w *world, ids []string, turns []stormTurn) {
	t, e := w.t, w.editor()
	replayed := map[string]updates{} // by session and prompt
	for _, id := range ids {
		var key string
		for _, u := range e.load(id) {
			if u.Type == "user_message_chunk" {
				if key = id + decode[struct{ Text string }](u.Content).Text; replayed[key] != nil {
					t.Errorf("%s is replayed twice", key)
				}
			}
			replayed[key] = append(replayed[key], u)
		}
		e.prompt(id, "last")
	}
	cut, ran := 0, strings.Fields(w.read("ran"))
	for _, turn := range turns {
		replay, whole := replayed[turn.session+turn.prompt], strings.Join(stormAnswer(turn.prompt), "")+"end"
		if !strings.HasPrefix(replay.text(), turn.shown.text()) || !strings.HasPrefix(whole, replay.text()) {
			t.Errorf("%s showed %q and replays %q", turn.prompt, turn.shown.text(), replay.text())
		}
		if turn.reply != nil && (turn.reply.Error != nil || turn.shown.text() != whole) {
			t.Errorf("%s ended with %+v after %q", turn.prompt, turn.reply.Error, turn.shown.text())
		}
		runs := len(slices.DeleteFunc(slices.Clone(ran), func(prompt string) bool { return prompt != turn.prompt }))
		if calls := len(replay.of("tool_call")); calls > 1 || calls < max(runs, len(turn.shown.of("tool_call"))) {
			t.Errorf("%s ran its tool %d times and replays %d calls", turn.prompt, runs, calls)
		}
		if replay != nil && replay.text() != whole {
			cut++
		}
	}
	t.Logf("of %d turns, %d were saved and %d of those were cut short", len(turns), len(replayed), cut)
	if cut == 0 {
		t.Error("no kill fell within a turn")
	}
}

// The limit on file size stands in for a full disk, which takes root to arrange.
func TestFailedWriteFailsTheTurn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on file size")
	}
	w := newWorld(t)
	id := w.oneTurn()
	w.model.Queue(llmtest.Say(slices.Repeat([]string{strings.Repeat("word ", 100)}, 100)...))
	cmd := w.command("--resume", id, "-p", "Say more than fits.")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 64; exec "$@"`, "sh"}, cmd.Args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	shown, _ := cmd.Output()
	equal(t, cmd.ProcessState.ExitCode(), 1)
	contains(t, stderr.String(), "could not be saved", "file too large")

	before := string(must(os.ReadFile(w.log(id))))
	e := w.editor()
	contains(t, e.load(id).text(), "First answer."+strings.TrimSpace(string(shown)))
	e.prompt(id, "Go on.")
	contains(t, w.model.Last().Body, "First answer.", "Say more than fits.")
	equal(t, strings.HasPrefix(w.read(w.log(id)), before), true)
}
