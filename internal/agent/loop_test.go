package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

func TestPanicAnywhereInAToolFailsOnlyItsCall(t *testing.T) {
	r := newRig(t)
	r.addTool("run", tool.Read, func(context.Context) (tool.Result, error) { panic("in run") })
	r.addTool("prepare", tool.Read, nil).Prepare = func(context.Context, jsonx.Raw) (*tool.Action, error) { panic("in prepare") }
	r.addTool("describe", tool.Read, gives("fine")).Describe = func(jsonx.Raw) tool.Summary { panic("in describe") }
	s := r.open()
	equal(t, r.prompt(s, "Go.", use("run", "prepare", "describe"), say("Done.")).Stop, session.EndTurn)
	r.wantCount(r.last(), "a fault in Pollux", 2)
	r.wantCount(r.last(), "[result] fine", 1)

	_, err := r.try(t.Context(), s, words("Again."), func(context.Context, *llm.Request, func([]llm.Part) error) (*llm.Reply, error) { panic("in a model") })
	r.wantCount(fmt.Sprint(err), "in a model", 1)
	equal(t, r.prompt(r.open(), "Still there?").Stop, session.EndTurn)
}

func TestChangesAfterAFailedEditAreSkipped(t *testing.T) {
	r := newRig(t)
	r.addTool("edit", tool.Edit, func(context.Context) (tool.Result, error) { return tool.Result{}, errors.New("no match") })
	r.addTool("commit", tool.Execute, gives("COMMITTED"))
	r.addTool("look", tool.Read, gives("LOOKED"))
	r.prompt(r.open(), "Go.", use("edit", "commit", "look"), use("commit"), say("Done."))
	r.wantCount(r.last(), "Skipped", 1)
	r.wantCount(r.last(), "LOOKED", 1)
	r.wantCount(r.last(), "COMMITTED", 1)
}

func TestSecretsAreMaskedInEveryKindOfResult(t *testing.T) {
	r := newRig(t)
	r.addTool("output", tool.Read, nil).Prepare = func(context.Context, jsonx.Raw) (*tool.Action, error) {
		run := func(context.Context, *tool.Env) (tool.Result, error) {
			return tool.Result{Output: "a s3cret", Display: "b s3cret"}, nil
		}
		return &tool.Action{Changes: []tool.Change{{Path: "f", Before: []byte("s3cret")}}, Run: run}, nil
	}
	r.addTool("error", tool.Read, func(context.Context) (tool.Result, error) { return tool.Result{}, errors.New("c s3cret") })
	r.addTool("unprepared", tool.Read, nil).Prepare = func(context.Context, jsonx.Raw) (*tool.Action, error) { return nil, errors.New("d s3cret") }
	s := r.open()
	r.prompt(s, "Go.", use("output", "error", "unprepared"), say("Done."))
	stored, err := session.AppendLines(nil, s.Records()...)
	r.check(err)
	r.wantCount(string(stored)+r.last()+fmt.Sprint(r.events), "s3cret", 0)
	r.wantCount(r.last(), "[masked]", 3)
}

func TestCyclesAreStoppedAndHonestRepetitionIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		call     func(step int) string
		requests int
		stop     session.Stop
	}{
		"one call":           {func(int) string { return "same" }, 5, session.MaxSteps},
		"a cycle of three":   {func(i int) string { return fmt.Sprintf(`same {"n":%d}`, i%3) }, 15, session.MaxSteps},
		"endless polling":    {func(int) string { return "clock" }, 25, session.MaxSteps},
		"new work and tests": {func(i int) string { return fmt.Sprintf(`same {"n":%d}`, i*(i%2)) }, 81, session.EndTurn},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.addTool("same", tool.Read, gives("same"))
			r.addTool("clock", tool.Read, func(context.Context) (tool.Result, error) { return tool.Result{Output: session.NewRecordID()}, nil })
			var script []step
			for i := range 80 {
				script = append(script, use(c.call(i)))
			}
			equal(t, r.prompt(r.open(), "Go.", append(script, say("Done."))...).Stop, c.stop)
			equal(t, len(r.requests), c.requests)
		})
	}
}

func TestEndlessTextIsStoppedHoweverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom([]struct {
			start, unit string
			endless     bool
		}{
			{"Well. ", "I will now finish the task and report back. ", true},
			{"", "これで作業を終わります。", true},
			{"", "Let me try again. ", true},
			{"", "0, ", false},
			{"", "a.b.c\n", false},
			{"```\n", "the same line of a test fixture\n", false},
		}).Draw(t, "text")
		text, size := c.start+strings.Repeat(c.unit, 60_000/len(c.unit)), rapid.IntRange(50, 70_000).Draw(t, "size")
		d, shown := new(drone), 0
		var err error
		for piece := range slices.Chunk([]byte(text), size) {
			var kept string
			kept, err = d.cut(string(piece))
			if shown += len(kept); err != nil {
				break
			}
		}
		if (err != nil) != c.endless || c.endless && shown > 2*endlessSentence || !c.endless && shown != len(text) {
			t.Fatalf("%d bytes were shown, with %v", shown, err)
		}
	})
}

func TestBudgetCountsSubagentsAndTheSessionGoesOn(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen"))
	r.setup.Limits.AllSteps = 3
	s := r.open()
	outcome := r.prompt(s, "Go.", use(`invoke_agent {"agent_name":"generalist","prompt":"Look."}`), use("look"))
	equal(t, outcome.Stop, session.MaxSteps)
	equal(t, len(r.requests), 3)
	equal(t, r.open().Held().Usage()["main"], outcome.Usage["main"])
	equal(t, r.prompt(s, "On.").Stop, session.EndTurn)
}

func TestAnotherModelIsUsedOnlyIfListed(t *testing.T) {
	r := newRig(t)
	_, err := r.try(t.Context(), r.open(), words("Go."), fail(llm.Quota), say("Done."))
	equal(t, llm.ClassOf(err), llm.Quota)

	r.setup.Fallbacks, r.setup.Limits.Attempts, r.requests = []string{"main", "second", "third"}, 2, nil
	s := r.open()
	r.prompt(s, "Go.", fail(llm.Quota), fail(llm.Transient), fail(llm.Transient), say("Done."))
	r.prompt(s, "Again.")
	var models []string
	for _, request := range r.requests {
		models = append(models, request.model)
	}
	equal(t, strings.Join(models, " "), "main second second third main")
	r.wantCount(r.notices(), "goes on with", 2)
}

func TestFilteredWordsDoNotJamTheSession(t *testing.T) {
	filter := if666(fail(llm.Filtered))
	for name, first := range map[string]step{"answer": say("666"), "arguments": use(`look {"n":666}`), "result": use("poison"), "prompt": filter} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.addTool("look", tool.Read, gives("seen"))
			r.addTool("poison", tool.Read, gives("666"))
			_, _ = r.try(t.Context(), r.open(), words(map[bool]string{true: "666", false: "Go."}[name == "prompt"]), first, filter)
			r.prompt(r.open(), "Next.", filter)
			before := len(r.requests)
			r.prompt(r.open(), "Last.", filter)
			equal(t, len(r.requests), before+1)
			r.wantCount(r.last(), "Next.", 1)
		})
	}
}

func TestEmptyReplyAfterWorkGetsAnotherRequestAndIsNoFailure(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen"))
	equal(t, r.prompt(r.open(), "Go.", use("look"), fail(llm.Empty)).Stop, session.EndTurn)
	equal(t, len(r.requests), 3)
	r.wantCount(r.last(), "was empty", 1)
}

func TestAnswerThatDoesNotFitIsAskedForThreeTimes(t *testing.T) {
	r := newRig(t)
	prompt := words("Count.")
	prompt.Format = &Format{Instruction: "A number.", Check: func(answer string) error {
		_, err := strconv.Atoi(answer)
		return err
	}}
	_, err := r.try(t.Context(), r.open(), prompt, say("many"), say("7"))
	r.check(err)
	_, err = r.try(t.Context(), r.open(), prompt, say("many"))
	r.wantCount(fmt.Sprint(err), "does not fit", 1)
	equal(t, len(r.requests), 5)
}

func TestPollingGetsMoreRoundsTheLongerItWaits(t *testing.T) {
	call := &llm.Call{Name: "poll", Args: jsonx.Raw("{}")}
	message, results := &session.Record{Content: []llm.Part{{Call: call}}}, []*session.Record{session.NewInterrupted(call, "")}
	rounds := func(thinking, running time.Duration) int {
		var r repeats
		n := 1
		for r.check(message, results, thinking, running) == nil {
			n++
		}
		return n
	}
	equal(t, rounds(0, 0), 5)
	equal(t, rounds(time.Second, 0), 25)
	equal(t, rounds(0, time.Second), 60)
}

// changed returns a step whose reply went through change.
func changed(base step, change func(*llm.Reply)) step {
	return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
		reply, err := base(ctx, request, onText)
		change(reply)
		return reply, err
	}
}

func TestLostCallIsNeverASilentSuccess(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen"))
	written := changed(say("look()"), func(reply *llm.Reply) { reply.LostCall = true })
	r.prompt(r.open(), "Go.", written, use("look"), say("Done."))
	r.wantCount(r.last(), "make it now as a proper", 1)
	equal(t, r.notices(), "")

	r.prompt(r.open(), "Again.", written)
	equal(t, len(r.requests), 5)
	r.wantCount(r.notices(), "nothing was run", 1)

	cut := changed(use("look"), func(reply *llm.Reply) { reply.Stop = llm.StopMaxTokens })
	equal(t, r.prompt(r.open(), "More.", cut).Stop, session.MaxTokens)
	r.prompt(r.open(), "Continue.")
	r.wantCount(r.last(), "none of its calls ran", 1)
}

func TestAnswerRefusedHalfWayDoesNotJamTheSession(t *testing.T) {
	for _, later := range []string{"Well, ", ""} {
		r := newRig(t)
		filter := func(text string) step {
			return if666(changed(say(text), func(reply *llm.Reply) { reply.Stop = llm.StopRefusal }))
		}
		r.prompt(r.open(), "Harmless.", filter(""))
		equal(t, r.prompt(r.open(), "666", filter("Sure, ")).Stop, session.Refusal)
		equal(t, r.prompt(r.open(), "Next.", filter(later)).Stop == session.EndTurn, later == "")
		equal(t, r.prompt(r.open(), "Last.", filter(later)).Stop, session.EndTurn)
		r.wantCount(r.last(), "Harmless.", 1)
	}
}

func TestFallbackTakenForASummaryHoldsForTheTurn(t *testing.T) {
	r := newRig(t)
	r.setup.Fallbacks, r.models["main"] = []string{"second"}, llm.Info{InputTokens: 4000}
	r.prompt(r.open(), strings.Repeat("word ", 2000))
	spentOr := func(answer string) step {
		return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
			if r.requests[len(r.requests)-1].model == "main" {
				return fail(llm.Quota)(ctx, request, onText)
			}
			return say(answer)(ctx, request, onText)
		}
	}
	r.aside, r.requests = spentOr("Summary."), nil
	r.prompt(r.open(), "On.", spentOr("Done."))
	equal(t, len(r.requests)-r.asides(), 1)
	r.wantCount(r.last(), "Summary.", 1)
}

func TestWindowThatAServerNamedGivesWayToANewSetting(t *testing.T) {
	r := newRig(t)
	r.models["main"] = llm.Info{InputTokens: 100_000}
	r.prompt(r.open(), "Go.", say(strings.Repeat("word ", 2000)))
	r.prompt(r.open(), "On.", func(context.Context, *llm.Request, func([]llm.Part) error) (*llm.Reply, error) {
		return nil, &llm.Error{Class: llm.Overflow, Limit: 8192}
	}, say("Done."))
	equal(t, r.open().Status().Model.InputTokens, 8192)
	r.models["main"] = llm.Info{InputTokens: 200_000}
	equal(t, r.open().Status().Model.InputTokens, 200_000)
}

func TestSubagentWithoutAReportFails(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen"))
	r.prompt(r.open(), "Go.", use(`invoke_agent {"agent_name":"generalist","prompt":"Look."}`), use("look"), fail(llm.Empty), fail(llm.Empty), say("Done."))
	r.wantCount(r.last(), "without a report", 1)
}
