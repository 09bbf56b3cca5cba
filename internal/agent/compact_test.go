package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pollux/internal/llm"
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
	r.addTool(skillTool, tool.Read, gives("SKILL-RULE"))
	r.addTool("look", tool.Read, gives("The port is FIFTY-FOUR."))
	s := r.open()
	r.prompt(s, "Go.", use(skillTool, "look"), say("Done."))
	for range 2 {
		_, err := r.try(t.Context(), s, Compact{})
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
	_, err := r.try(t.Context(), s, Compact{})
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
