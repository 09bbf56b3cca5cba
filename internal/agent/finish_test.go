package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

func TestFinishAsksAgainAndRepeatsNothing(t *testing.T) {
	r := newRig(t)
	r.setup.Mode = policy.Default
	ctx, interrupt := context.WithCancelCause(t.Context())
	var ran []string
	r.addTool("first", tool.Other, func(context.Context) (tool.Result, error) { ran = append(ran, "first"); return tool.Result{}, nil })
	r.addTool("second", tool.Other, func(context.Context) (tool.Result, error) { ran = append(ran, "second"); return tool.Result{}, nil })
	r.approve = func(_ context.Context, a *Approval) (Decision, error) {
		if ran = append(ran, "ask"); a.Call.Name == "second" && ctx.Err() == nil {
			interrupt(ErrSuspended)
			return Decision{}, ctx.Err()
		}
		return Decision{Allow: true}, nil
	}
	_, err := r.try(ctx, r.open(), words("Go."), use("first", "second"))
	r.check(err)

	s := r.open()
	equal(t, s.turn().Asked.Title, "second")
	for range 2 {
		outcome, err := r.try(t.Context(), s, Finish{})
		r.check(err)
		equal(t, outcome.Stop, session.EndTurn)
	}
	equal(t, strings.Join(ran, " "), "ask first ask ask second")
	equal(t, len(r.requests), 2)
	equal(t, r.open().Unfinished(), false)
}

// A process can die after any record. Whichever it was, the turn can be finished, also after a look at it.
func TestFinishFromEveryRecord(t *testing.T) {
	model := func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
		if strings.Contains(textOf(request), "[call") {
			return say("Done.")(ctx, request, onText)
		}
		return use("change", "look", "change")(ctx, request, onText)
	}
	runs := 0
	show := Command{Name: "show", Shows: func(string) bool { return true }, Run: func(context.Context, *Turn, string) (Reply, error) {
		return Reply{Text: "Shown."}, nil
	}}
	equip := func() *rig {
		r := newRig(t)
		r.setup.Commands = func() []Command { return []Command{show} }
		r.addTool("change", tool.Other, func(context.Context) (tool.Result, error) { runs++; return tool.Result{}, nil })
		r.addTool("look", tool.Read, gives("seen"))
		return r
	}
	whole := equip()
	s := whole.open()
	whole.prompt(s, "Go to @there.", model)
	for i := range 2 * len(s.Records()) {
		r, n, looks := equip(), 1+i/2, i%2
		runs = 0
		for _, record := range s.Records()[:n] {
			if record.Note != nil && record.Note.Running != "" {
				runs++
			}
		}
		_, err := r.agent.Store.Create(t.Context(), session.NewHeader("s", Project(r.dir)), s.Records()[:n]...)
		r.check(err)
		for range looks {
			r.prompt(r.open(), "/show")
		}
		_, err = r.try(t.Context(), r.open(), Finish{}, model)
		r.check(err)
		r.prompt(r.open(), "Next.")
		equal(t, runs, 2)
		var prompts, interrupted int
		for event := range r.open().Transcript(t.Context()) {
			if _, ok := event.(session.Prompt); ok {
				prompts++
			} else if ended, ok := event.(session.CallEnded); ok && ended.Status == session.Interrupted {
				interrupted++
			}
		}
		equal(t, prompts, 2+looks)
		equal(t, interrupted, strings.Count(textOf(&r.requests[len(r.requests)-1].Request), "Interrupted"))
		r.wantCount(r.last(), "Go to", 1)
		r.wantCount(r.last(), "Done.", 1)
	}
}

func TestALookIsKnownByItsKeyAndAfterPipedInput(t *testing.T) {
	r, runs := newRig(t), 0
	r.setup.Commands = func() []Command {
		return []Command{{Name: "show", Shows: func(string) bool { return true }, Run: func(context.Context, *Turn, string) (Reply, error) {
			runs++
			return Reply{Text: "Shown."}, nil
		}}}
	}
	prompt := session.NewPrompt(words("Go.").Blocks)
	prompt.Begins = true
	_, err := r.agent.Store.Create(t.Context(), session.NewHeader("s", Project(r.dir)), prompt)
	r.check(err)
	for range 2 {
		_, err = r.try(t.Context(), r.open(), Prompt{Blocks: []session.Block{{Text: "y\n\n/show", Piped: 1}}, Key: "k"})
		r.check(err)
	}
	equal(t, runs, 1)
	equal(t, r.open().Unfinished(), true)
}

func TestCommandThatEndsAnInterruptedTurnSaysSo(t *testing.T) {
	r := newRig(t)
	r.setup.Commands = func() []Command {
		return []Command{{Name: "change", Run: func(context.Context, *Turn, string) (Reply, error) { return Reply{}, nil }}}
	}
	prompt := session.NewPrompt(words("Go.").Blocks)
	prompt.Begins = true
	_, err := r.agent.Store.Create(t.Context(), session.NewHeader("s", Project(r.dir)), prompt)
	r.check(err)
	r.prompt(r.open(), "/change")
	r.prompt(r.open(), "/change")
	equal(t, strings.Count(fmt.Sprint(r.events), "can no longer be finished"), 1)
	equal(t, r.open().Unfinished(), false)
}

func TestCancelledTurnIsNotFinished(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.addTool("wait", tool.Other, func(context.Context) (tool.Result, error) { cancel(); return tool.Result{}, ctx.Err() })
	outcome, err := r.try(ctx, r.open(), words("Go."), use("wait", "wait"))
	r.check(err)
	equal(t, outcome.Stop, session.Cancelled)
	_, err = r.try(t.Context(), r.open(), Finish{})
	r.check(err)
	equal(t, len(r.requests), 1)
}

func TestSteeringIsDeliveredOnce(t *testing.T) {
	r := newRig(t)
	s := r.open()
	steer := func(text string, then step) step {
		return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
			_, err := s.Steer(words(text))
			r.check(err)
			return then(ctx, request, onText)
		}
	}
	r.addTool("look", tool.Read, gives("seen"))
	r.prompt(s, "Go.", steer("IN-A-STEP", use("look")), steer("IN-THE-ANSWER", say("Done.")), say("Noted."))
	equal(t, len(r.requests), 3)
	_, err := s.Steer(words("TOO-LATE"))
	equal(t, err, ErrNotSteerable)

	_, _ = r.try(t.Context(), s, words("On."), steer("BEFORE-A-FAILURE", fail(llm.Fatal)))
	s = r.open()
	r.prompt(s, "Last.")
	var said []string
	for event := range s.Transcript(t.Context()) {
		if prompt, ok := event.(session.Prompt); ok {
			said = append(said, prompt.Blocks[0].Text)
			r.wantCount(r.last(), "[user] "+prompt.Blocks[0].Text, 1)
		}
	}
	equal(t, strings.Join(said, " "), "Go. IN-A-STEP IN-THE-ANSWER On. BEFORE-A-FAILURE Last.")
	equal(t, len(s.Held().Prompts()), 3)
}

func TestPromptWithAKnownKeyDoesNothing(t *testing.T) {
	r := newRig(t)
	first, second := r.open(), r.open()
	prompt := words("Go.")
	prompt.Key = "k"
	for _, s := range []*Session{first, second} {
		_, err := r.try(t.Context(), s, prompt)
		r.check(err)
	}
	equal(t, len(r.requests), 1)
	equal(t, r.events[len(r.events)-1], session.Event(Repeated{first.Held().Prompts()[0].ID}))
}

func TestCancelOfOneCallLetsTheTurnGoOn(t *testing.T) {
	r := newRig(t)
	s := r.open()
	r.addTool("look", tool.Read, gives("seen"))
	r.addTool("wait", tool.Other, func(ctx context.Context) (tool.Result, error) {
		message, _ := s.conversation.Unanswered()
		equal(t, s.CancelCall(session.CallID(message, 0)), true)
		return tool.Result{}, ctx.Err()
	})
	equal(t, r.prompt(s, "Go.", use("wait", "look"), say("Done.")).Stop, session.EndTurn)
	r.wantCount(r.last(), "The user stopped it.", 1)
	r.wantCount(r.last(), "seen", 1)
	equal(t, s.CancelCall("other"), false)
}
