package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// changingContext has a context file and a date that a test can change.
type changingContext struct {
	rigContext
	file, date string
}

func (c *changingContext) Sections(string) []session.Section {
	return []session.Section{{Name: "Context files", Text: c.file}}
}

func (c *changingContext) State(context.Context, func(string) bool) []session.Section {
	return []session.Section{{Name: "Date", Text: c.date}}
}

// signing binds a reply to the exact request, as Claude and GPT do.
func signing(then step) step {
	return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
		reply, err := then(ctx, request, onText)
		reply.Parts = slices.Clone(reply.Parts)
		reply.Parts[0].Signature = digest(textOf(request))
		return reply, err
	}
}

func hasStaleSignature(request llm.Request) bool {
	for i, message := range request.Messages {
		before := &llm.Request{System: request.System, Tools: request.Tools, Messages: request.Messages[:i]}
		if signature := message.Parts[0].Signature; signature != "" && signature != digest(textOf(before)) {
			return true
		}
	}
	return false
}

func TestRequestsOnlyGrowAndNoSignatureGoesStale(t *testing.T) {
	rapid.Check(t, func(draws *rapid.T) {
		r, world := newRig(t), new(changingContext)
		r.setup.Context = world
		r.addTool("look", tool.Read, gives("seen"))
		s, previous := r.open(), ""
		look, done := signing(use("look")), signing(say("Done."))
		turn := func(script func(cancel func()) []step) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r.requests = nil
			_, _ = r.try(ctx, s, words("Go."), script(cancel)...)
			for _, request := range r.requests {
				text := textOf(&request.Request)
				if !strings.HasPrefix(text, previous) || hasStaleSignature(request.Request) {
					draws.Fatalf("after\n%s\n\ncame\n%s", previous, text)
				}
				previous = text
			}
			if !strings.Contains(previous, world.file) || !strings.Contains(previous, world.date) {
				draws.Fatalf("the model was not told of a change:\n%s", previous)
			}
		}
		first := func(act func(onText func([]llm.Part) error), then step) step {
			return func(ctx context.Context, request *llm.Request, onText func([]llm.Part) error) (*llm.Reply, error) {
				act(onText)
				return then(ctx, request, onText)
			}
		}
		for i, event := range rapid.SliceOfN(rapid.IntRange(0, 9), 3, 8).Draw(draws, "events") {
			script := func(func()) []step { return []step{look, done} }
			switch event {
			case 0:
				s = r.open()
			case 1:
				r.check(s.Set(t.Context(), Settings{Mode: rapid.SampledFrom([]string{"plan", "default", "yolo"}).Draw(draws, "mode")}))
			case 2:
				world.file = fmt.Sprint("Rule ", i)
			case 3:
				world.date = fmt.Sprint("Day ", i)
			case 4:
				steer := func(func([]llm.Part) error) { _, err := s.Steer(words("Also this.")); r.check(err) }
				script = func(func()) []step { return []step{first(steer, look), first(steer, done), done} }
			case 5: // in mid-answer
				script = func(cancel func()) []step {
					return []step{first(func(onText func([]llm.Part) error) { _ = onText([]llm.Part{{Text: "Half"}}); cancel() }, fail(llm.Transient))}
				}
			case 6: // before a call runs
				script = func(cancel func()) []step { return []step{first(func(func([]llm.Part) error) { cancel() }, look)} }
			case 7:
				script = func(func()) []step { return []step{fail(llm.Transient), look, fail(llm.Auth)} }
			case 8:
				_, err := r.try(t.Context(), s, compacting{})
				r.check(err)
				previous = ""
			case 9:
				r.addTool(fmt.Sprint("new", i), tool.Read, gives("new"))
				previous = ""
			}
			turn(script)
		}
	})
}
