package host_test

import (
	"errors"
	"strings"
	"testing"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
)

func TestEventsComeInOrderAndBeforeTheResult(t *testing.T) {
	r := newRig(t)
	r.model.Queue(llmtest.Say(numbers(200)...))
	v := r.open(r.host(), "")
	set, ran := v.start(host.Set{Title: "First"}), v.start(say("Count.", ""))
	equal(t, (<-set).err, nil)
	equal(t, (<-ran).Outcome.Stop, session.EndTurn)
	equal(t, v.lines(), []string{"user: Count.", "agent: " + strings.Join(numbers(200), "")})
	events := v.seen()
	for i, event := range events {
		equal(t, event.Number, uint64(i+1))
	}
	equal[session.Event](t, events[0].Event, agent.Titled{Title: "First"})
	if _, ended := events[len(events)-1].Event.(host.TurnEnded); !ended {
		t.Errorf("the last event is %T", events[len(events)-1].Event)
	}
}

func TestStalledClientHoldsItsTurnBackButCanCancelIt(t *testing.T) {
	r := newRig(t)
	r.model.Queue(write("a.txt"))
	v := r.open(r.host(), "", func(o *host.Open) { o.Options.Mode = "autoEdit" })
	v.stall.Lock()
	ran := v.start(say("Write.", ""))
	eventually(t, "the call to be saved", func() bool {
		for _, record := range v.opened.Session.Records() {
			if record.Note != nil && record.Note.Running != "" {
				return true
			}
		}
		return false
	})
	v.start(host.Cancel{})
	eventually(t, "the turn to end", func() bool { return !v.opened.Session.Unfinished() })
	v.stall.Unlock()
	equal(t, (<-ran).Outcome.Stop, session.Cancelled)
	equal(t, len(r.model.Requests()), 1)
}

func TestSecondPromptIsBusyUnlessItRepeatsTheKey(t *testing.T) {
	r := newRig(t)
	script, resume := halfway()
	r.model.Queue(script)
	v := r.open(r.host(), "")
	first := v.start(say("Count.", "k"))
	if err := (<-v.start(say("Other.", ""))).err; !errors.Is(err, session.ErrBusy) {
		t.Errorf("the second prompt got %v", err)
	}
	again := v.start(say("Count.", "k"))
	repeated, _ := awaitEvent[agent.Repeated](v)
	prompt, _ := awaitEvent[session.Prompt](v)
	equal(t, repeated.ID, prompt.ID)
	resume()
	equal(t, []session.Stop{(<-first).Outcome.Stop, (<-again).Outcome.Stop}, []session.Stop{session.EndTurn, session.EndTurn})
	equal(t, v.lines(), []string{"user: Count.", "agent: One, two."})
}

func TestCancelWithdrawsAQuestion(t *testing.T) {
	r := newRig(t)
	r.model.Queue(write("a.txt"))
	v := r.open(r.host(), "")
	ran := v.start(say("Write.", ""))
	q, _ := awaitEvent[*host.Question](v)
	v.do(host.Cancel{})
	<-q.Open.Done()
	v.do(allow(q))
	equal(t, (<-ran).Outcome.Stop, session.Cancelled)
	equal(t, r.read("a.txt"), "")
}
