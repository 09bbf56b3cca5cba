package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
	"pollux/internal/wire/jsonx"
)

// drawMessage returns any message, whether or not it makes sense where it stands.
func drawMessage(t *rapid.T) *session.Record {
	call := rapid.Custom(func(t *rapid.T) *llm.Call {
		return &llm.Call{ID: rapid.SampledFrom([]string{"a", "b", ""}).Draw(t, "id"), Name: "glob", Args: jsonx.Raw("{}")}
	})
	image := llm.Media{MIME: "image/png", Data: "iVBO"}
	text := rapid.SampledFrom([]string{"text", strings.Repeat("é", 300) + "!", "!" + strings.Repeat("é", 300)})
	switch rapid.IntRange(0, 6).Draw(t, "kind") {
	case 0:
		return session.NewPrompt([]session.Block{{Text: text.Draw(t, "prompt")}, {Media: &image}})
	case 1:
		return session.NewHidden("nudge")
	case 2, 3:
		return session.NewResult(call.Draw(t, "call"), llm.Response{Output: text.Draw(t, "output")}, []llm.Media{image}, session.Outcome{Status: session.Completed})
	}
	r := session.NewMessage(rapid.SampledFrom([]session.Type{session.TypeModel, session.TypeModel, session.TypeAside}).Draw(t, "type"))
	r.Content = rapid.SliceOfN(rapid.OneOf(
		rapid.SampledFrom([]llm.Part{{Text: "answer"}, {Text: "hm", Thought: true}, {Signature: "sig"}, {}}),
		rapid.Map(call, func(c *llm.Call) llm.Part { return llm.Part{Call: c} }),
	), 0, 4).Draw(t, "parts")
	return r
}

// drawRevision returns a record that may change what the model was told before.
func drawRevision(t *rapid.T, ids []string) *session.Record {
	id := rapid.SampledFrom(append(slices.Clone(ids), "lost to damage"))
	some := rapid.SliceOfN(id, 0, 3)
	switch rapid.IntRange(0, 2).Draw(t, "kind") {
	case 0:
		return &session.Record{RewindTo: id.Draw(t, "target")}
	case 1:
		return session.NewNote(session.Note{Withheld: &session.Withheld{Messages: some.Draw(t, "withheld"), MediaOnly: rapid.Bool().Draw(t, "media")}})
	}
	return session.NewNote(session.Note{Compaction: &session.Compaction{
		ID: session.NewRecordID(), Summary: rapid.SampledFrom([]string{"", "summary"}).Draw(t, "summary"),
		KeepFrom: rapid.OneOf(id, rapid.Just("")).Draw(t, "keep"), Shed: some.Draw(t, "shed"),
	}})
}

// sent returns messages as a provider would get them.
func sent(t st.T, messages []*llm.Message) []string {
	var lines []string
	for _, message := range messages {
		line, err := jsonx.Marshal(message)
		st.Must(t, err)
		lines = append(lines, string(line))
	}
	return lines
}

func TestHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log := &session.Log{Header: session.NewHeader("s", st.Project)}
		c := session.NewConversation(log)
		var ids, previous []string
		add := func(r *session.Record) {
			log.Records = append(log.Records, r)
			c.Add(r)
		}
		t.Repeat(map[string]func(*rapid.T){
			"message": func(t *rapid.T) {
				for range rapid.IntRange(1, 4).Draw(t, "messages") {
					r := drawMessage(t)
					ids = append(ids, r.ID)
					add(r)
				}
			},
			"revise": func(t *rapid.T) {
				add(drawRevision(t, ids))
				previous = nil
			},
			"request": func(t *rapid.T) {
				add(st.Prompt("next"))
				request := sent(t, c.History())
				st.Equal(t, request[:min(len(previous), len(request))], previous)
				previous = request
			},
			"": func(t *rapid.T) {
				if history := c.History(); len(history) > 0 {
					st.Must(t, st.CheckHistory(history))
				}
				checkTranscript(t, c)
			},
		})
		loaded := session.NewConversation(decode(t, encode(t, log.Header, log.Records)))
		st.Equal(t, sent(t, loaded.History()), sent(t, c.History()))
		st.Equal(t, sent(t, session.NewConversation(c.Fork("/fork", 0)).History()), sent(t, c.History()))
	})
}

// checkTranscript checks that each call ends once, after it started.
func checkTranscript(t st.T, c *session.Conversation) {
	open := map[string]bool{}
	for event := range c.Transcript() {
		switch event := event.(type) {
		case session.CallStarted:
			st.Equal(t, open[event.ID], false)
			open[event.ID] = true
		case session.CallEnded:
			st.Equal(t, open[event.ID], true)
			delete(open, event.ID)
		}
	}
	st.Equal(t, len(open), 0)
}

func TestPromptIsShownAsGiven(t *testing.T) {
	image := &llm.Media{MIME: "image/png", Data: "iVBO"}
	block := rapid.SampledFrom([]session.Block{
		{Text: "typed"}, {Media: image},
		{URI: "file:///a", Text: "embedded", MIME: "text/plain"}, {URI: "file:///empty"},
		{URI: "file:///b", Media: image, Blob: true}, {URI: "file:///c", Link: true, Name: "c"},
	})
	rapid.Check(t, func(t *rapid.T) {
		blocks := rapid.SliceOfN(block, 1, 5).Draw(t, "blocks")
		prompt := session.NewPrompt(blocks, rapid.SliceOfN(rapid.Just(llm.Part{Text: "context"}), 0, 2).Draw(t, "context")...)
		log := decode(t, encode(t, session.NewHeader("s", st.Project), []*session.Record{prompt}))
		st.Equal(t, log.Records[0].Blocks(), blocks)
	})
}

func TestForkHoldsTheFirstTurns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := session.NewConversation(&session.Log{})
		for i := range rapid.IntRange(1, 12).Draw(t, "steps") {
			if prompts := c.Prompts(); len(prompts) > 0 && rapid.Bool().Draw(t, "rewind") {
				c.Add(&session.Record{RewindTo: rapid.SampledFrom(prompts).Draw(t, "to").ID})
			}
			c.Add(st.Prompt(fmt.Sprint(i)), session.NewNote(session.Note{Mode: "yolo"}), session.NewNote(session.Note{Grants: []string{"all"}}), st.Answer("ok"))
		}
		turns := rapid.IntRange(1, len(c.Prompts())).Draw(t, "turns")
		fork := session.NewConversation(c.Fork("/fork", turns))
		st.Equal(t, fork.Context(), c.Context()[:2*turns])
		st.Equal(t, fork.Settings, session.Settings{})
	})
}
