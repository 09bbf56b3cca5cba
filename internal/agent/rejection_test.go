package agent

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

func refuse(failure llm.Error) step {
	return func(context.Context, *llm.Request, func([]llm.Part) error) (*llm.Reply, error) {
		return nil, new(failure)
	}
}

// if666 takes a step for requests that hold that number, and answers the others.
func if666(then step) step {
	return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
		if strings.Contains(textOf(request), "666") {
			return then(ctx, request, onText)
		}
		return say("Fine.")(ctx, request, onText)
	}
}

func block(context.Context, *llm.Request, func([]llm.Part) error) (*llm.Reply, error) {
	return &llm.Reply{Stop: llm.StopRefusal}, nil
}

var (
	plain400 = llm.Error{Class: llm.Invalid, Status: http.StatusBadRequest}
	bare403  = llm.Error{Class: llm.Filtered, Status: http.StatusForbidden, Otherwise: "Check the key."}
	filtered = llm.Error{Class: llm.Filtered, Status: http.StatusBadRequest}
)

func TestFailureThatPassesWithholdsNothing(t *testing.T) {
	for name, failure := range map[string]llm.Error{"400": plain400, "403": bare403} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.prompt(r.open(), "First.", say("ANSWER"))
			for range 3 {
				_, err := r.try(t.Context(), r.open(), words("UNHEARD"), refuse(failure))
				equal(t, fmt.Sprint(err), failure.Error())
			}
			r.prompt(r.open(), "Once more.", refuse(failure), say("Done."))
			r.wantCount(r.last(), "ANSWER", 1)
			r.wantCount(r.last(), "UNHEARD", 3)
			equal(t, r.notices(), "")
		})
	}
}

func TestOnlyTheRefusedPromptIsWithheld(t *testing.T) {
	r := newRig(t)
	_, _ = r.try(t.Context(), r.open(), words("INNOCENT"), fail(llm.Auth))
	_, _ = r.try(t.Context(), r.open(), words("666"), if666(refuse(bare403)))
	r.prompt(r.open(), "Next.", if666(refuse(bare403)))
	r.wantCount(r.last(), "INNOCENT", 1)
	r.wantCount(r.notices(), "key", 0)
}

func TestFallbackThatAcceptsConvictsNoSuspect(t *testing.T) {
	r := newRig(t)
	r.setup.Fallbacks = []string{"second"}
	r.prompt(r.open(), "Go.", say("ANSWER"))
	r.prompt(r.open(), "On.", refuse(filtered), fail(llm.Quota), say("Done."))
	r.wantCount(r.last(), "ANSWER", 1)
}

func TestRefusedWordsDoNotJamFromTheSecondPromptOn(t *testing.T) {
	for name, c := range map[string]struct {
		refusal step
		since   int // turns that passed after the words
	}{"an answer, blocked without an error": {block, 0}, "an old answer, by a new filter": {refuse(filtered), 2}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.prompt(r.open(), "FIRST", say("666"))
			for range c.since {
				r.prompt(r.open(), "On.")
			}
			_, _ = r.try(t.Context(), r.open(), words("Next."), if666(c.refusal))
			equal(t, r.prompt(r.open(), "Last.", if666(c.refusal)).Stop, session.EndTurn)
			r.wantCount(r.last(), "FIRST", 1)
		})
	}
}

func TestMendedToolIsNoLongerSent(t *testing.T) {
	for name, failure := range map[string]llm.Error{
		"400": plain400, "403": bare403, "filter": filtered, "schema": {Status: http.StatusBadRequest}, "overflow": {Class: llm.Overflow},
	} {
		for _, announced := range []bool{false, true} {
			t.Run(fmt.Sprint(name, announced), func(t *testing.T) {
				r := newRig(t)
				look := r.addTool("look", tool.Read, gives("seen"))
				if announced {
					r.prompt(r.open(), "Go.")
				}
				look.Description = strings.Repeat("666", 1000)
				if _, err := r.try(t.Context(), r.open(), words("UNHEARD"), if666(refuse(failure))); err == nil {
					t.Fatal("the request passed")
				}
				look.Description = "Looks."
				r.prompt(r.open(), "Next.", if666(refuse(failure)))
				r.wantCount(r.last(), "UNHEARD", 1)
				r.wantCount(r.last(), "[Mode]", 1)
				before := len(r.requests)
				r.prompt(r.open(), "Last.", if666(refuse(failure)))
				equal(t, len(r.requests), before+1)
			})
		}
	}
}

func TestUnusableReplyNeverGetsTheSameRequest(t *testing.T) {
	for _, class := range []llm.Class{llm.Empty, llm.BadCall} {
		r := newRig(t)
		_, err := r.try(t.Context(), r.open(), words("Go."), fail(class))
		equal(t, llm.ClassOf(err), class)
		equal(t, len(r.requests), 3)
		for i, request := range r.requests {
			r.wantCount(textOf(&request.Request), "System: Your", i)
		}
	}
}

func TestThoughtsAloneAfterWorkAreNoFailure(t *testing.T) {
	r := newRig(t)
	r.addTool("look", tool.Read, gives("seen"))
	outcome := r.prompt(r.open(), "Go.", use("look"), func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
		r.check(onText([]llm.Part{{Text: "Hm.", Thought: true}}))
		return fail(llm.Empty)(ctx, request, onText)
	})
	equal(t, outcome.Stop, session.EndTurn)
}
