package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

func TestCompactionGetsUnderItsTrigger(t *testing.T) {
	r := newRig(t)
	r.models["main"] = llm.Info{InputTokens: 20_000}
	r.addTool("look", tool.Read, gives(strings.Repeat("x", 900))).Description = strings.Repeat("y", 48_000) // over half the window
	var script []step
	for i := range 60 {
		script = append(script, use(fmt.Sprintf(`look {"n":%d}`, i)))
	}
	r.prompt(r.open(), "Go.", append(script, say("Done."))...)
	if n := r.asides(); n < 1 || n > 6 {
		t.Errorf("%d summaries in 60 steps", n)
	}
	for _, request := range r.requests {
		if size := len(textOf(&request.Request)) / bytesPerToken; size > 20_000 {
			t.Fatalf("a request of %d tokens", size)
		}
	}
}

func TestWhatSurvivesCompaction(t *testing.T) {
	r := newRig(t)
	r.addTool(session.SkillTool, tool.Read, gives("SKILL-RULE"))
	r.addTool("look", tool.Read, gives("The port is FIFTY-FOUR."))
	s := r.open()
	r.prompt(s, "Go.", use(session.SkillTool, "look"), say("Done."))
	for range 2 {
		_, err := r.try(t.Context(), s, compacting{})
		r.check(err)
		r.prompt(s, "On.")
		r.wantCount(r.last(), "SKILL-RULE", 1)
		r.wantCount(r.last(), "FIFTY-FOUR", 0)
	}
	r.prompt(r.open(), "Which port?", use(`read_history {"query":"PORT is"}`), use(`read_history {"message":4}`), say("54."))
	r.wantCount(r.last(), "FIFTY-FOUR", 2)
}

func TestNewPrefixLeavesNoStaleSignature(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen"))
	r.prompt(r.open(), "Go.", use("look"), say("Done."))
	r.tools[0].Description = "NEW-WORDS"
	r.prompt(r.open(), "A new description can be announced.")
	r.wantCount(r.last(), "SIGNED", 1)
	r.wantCount(r.last(), "NEW-WORDS", 1)

	r.addTool("more", tool.Read, gives("more"))
	r.prompt(r.open(), "A new tool cannot.", use("more"), say("Done."))
	r.wantCount(r.last(), "SIGNED", 1)
	r.wantCount(textOf(&r.requests[len(r.requests)-2].Request), "SIGNED", 0)
}

func TestSummaryIsRetriedAndAnnouncedLikeAnyRequest(t *testing.T) {
	r := newRig(t)
	r.setup.Limits.Attempts, r.aside = 2, fail(llm.Transient)
	s := r.open()
	r.prompt(s, "Go.")
	_, err := r.try(t.Context(), s, compacting{})
	equal(t, llm.ClassOf(err), llm.Transient)
	equal(t, r.asides(), 2)
	r.wantCount(r.notices(), "Trying again", 1)
}

func TestServerThatDropsInputIsNoticed(t *testing.T) {
	for counted, warnings := range map[int]int{4096: 1, 1 << 20: 0} {
		r := newRig(t)
		r.addTool("look", tool.Read, gives(strings.Repeat("x", 8000)))
		var script []step
		for i := range 6 {
			script = append(script, func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
				reply, err := use(fmt.Sprintf(`look {"n":%d}`, i))(ctx, request, onText)
				reply.Usage.Input = min(reply.Usage.Input, counted)
				return reply, err
			})
		}
		r.prompt(r.open(), "Go.", append(script, say("Done."))...)
		r.wantCount(r.notices(), "context window", warnings)
	}
}

// serverOfWindow counts a token for each character outside ASCII, and refuses what does not fit.
func serverOfWindow(window int, then step) step {
	return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
		text := textOf(request)
		wide := (len(text) - utf8.RuneCountInString(text)) / 2
		tokens := (len(text)-3*wide)/bytesPerToken + 2*wide
		if !utf8.ValidString(text) {
			return nil, errors.New("a character was cut in two")
		} else if tokens > window {
			return nil, &llm.Error{Class: llm.Overflow, Message: "too long", Limit: window}
		}
		reply, err := then(ctx, request, onText)
		reply.Usage.Input = tokens
		return reply, err
	}
}

func TestSmallWindowIsNotSummarisedOverAndOver(t *testing.T) {
	const window, steps = 16_000, 40
	for name, c := range map[string]struct{ fixed, result, summary string }{
		"huge results":          {"", strings.Repeat("x", 40_000), "Summary."},
		"results over a window": {"", strings.Repeat("x", 100_000), "Summary."},
		"Japanese results":      {"", "a" + strings.Repeat("語", 3000), "Summary."},
		"a Japanese prompt":     {strings.Repeat("語", 4500), strings.Repeat("x", 600), "Summary."},
		"a wordy summary":       {"", strings.Repeat("x", 900), strings.Repeat("z", 31_000)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.models["main"], r.aside = llm.Info{InputTokens: window}, serverOfWindow(window, say(c.summary))
			r.addTool("look", tool.Read, gives(c.result)).Description = c.fixed
			var script []step
			for i := range steps {
				script = append(script, serverOfWindow(window, use(fmt.Sprintf(`look {"n":%d}`, i))))
			}
			equal(t, r.prompt(r.open(), "Go.", append(script, say("Done."))...).Stop, session.EndTurn)
			equal(t, r.notices(), "")
			if n := r.asides(); n > 5 {
				t.Errorf("%d summaries in %d steps", n, steps)
			}
		})
	}
}

func TestPromptIsNotBlamedWhenTheToolsFillTheWindow(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen")).Description = strings.Repeat("y", 40_000)
	_, err := r.try(t.Context(), r.open(), words("UNHEARD"), serverOfWindow(4000, say("Done.")))
	r.wantCount(fmt.Sprint(err), "tools alone take", 1)
	r.setup.Model = "large"
	r.prompt(r.open(), "Now?")
	r.wantCount(r.last(), "UNHEARD", 1)
}

func TestSkillOverTheWindowDoesNotComeBack(t *testing.T) {
	r := newRig(t)
	r.addTool(session.SkillTool, tool.Read, gives("TITLE\n"+strings.Repeat("rule ", 8000)))
	done := serverOfWindow(8000, say("Done."))
	r.prompt(r.open(), "Go.", use(session.SkillTool), done)
	r.prompt(r.open(), "On.", done)
	r.wantCount(r.last(), "Too long to repeat", 1)
}

func TestDroppedInputIsNoticedAcrossShortTurnsAndProcesses(t *testing.T) {
	r := newRig(t)
	r.models["main"] = llm.Info{WindowGuessed: true}
	for range 40 {
		r.prompt(r.open(), strings.Repeat("word ", 160), func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
			reply, err := say("Done.")(ctx, request, onText)
			reply.Usage.Input = min(reply.Usage.Input, 4096)
			return reply, err
		})
	}
	r.wantCount(r.notices(), "context window", 1)
	equal(t, r.open().Status().Model.InputTokens, 4096)
}

// compacting is the work of /compress.
type compacting struct{}

func (compacting) do(ctx context.Context, t *Turn) (session.Ended, error) {
	_, _, err := t.Compact(ctx, "")
	return session.Ended{Stop: session.EndTurn}, err
}
