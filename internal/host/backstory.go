package host

import (
	"context"
	"iter"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// backstory is what a client must be shown to join a running turn. The log will
// not do, because it is ahead of the events by an unknown amount.
type backstory struct {
	before iter.Seq[session.Event] // the transcript when the turn began
	// resumed holds the ids of the calls that this turn takes up, which that transcript ends as interrupted.
	resumed map[string]bool
	events  []session.Event
	// text gathers the pieces of the last event, if that is a [session.Text].
	text strings.Builder
}

func newBackstory(ctx context.Context, s *agent.Session) *backstory {
	b := &backstory{before: s.Transcript(ctx), resumed: map[string]bool{}}
	if !s.Unfinished() {
		return b
	}
	message, unanswered := s.Held().Unanswered()
	for _, i := range unanswered {
		b.resumed[session.CallID(message, i)] = true
	}
	return b
}

// add keeps an event, in a space that does not grow with how finely the turn was streamed.
func (b *backstory) add(event session.Event) {
	if b == nil {
		return
	}
	if wrapped, ok := event.(session.Subagent); ok {
		switch wrapped.Event.(type) {
		case agent.CallRunning, agent.Requested, agent.SettingsChanged, agent.Notice:
			return
		}
	}
	switch e := event.(type) {
	case *Question, agent.Began, agent.Notice, agent.Requested, agent.SettingsChanged:
		return // these are of their moment
	case session.Text:
		if last, ok := b.last().(session.Text); ok && last.MessageID == e.MessageID && last.Thought == e.Thought {
			b.events = b.events[:len(b.events)-1]
		} else {
			b.text.Reset()
		}
		b.text.WriteString(e.Text)
		e.Text = b.text.String()
		event = e
	case agent.CallRunning:
		b.dropProgress(e.ID)
		if e.Terminal != "" {
			event = agent.CallRunning{ID: e.ID} // that terminal is another client's
		}
	case session.CallEnded:
		b.dropProgress(e.ID)
	}
	b.events = append(b.events, event)
}

func (b *backstory) last() session.Event {
	if len(b.events) == 0 {
		return nil
	}
	return b.events[len(b.events)-1]
}

func (b *backstory) dropProgress(callID string) {
	for i, event := range slices.Backward(b.events) {
		if running, ok := event.(agent.CallRunning); ok && running.ID == callID {
			b.events = slices.Delete(b.events, i, i+1)
			return
		} else if started, ok := event.(session.CallStarted); ok && started.ID == callID {
			return
		}
	}
}

// replay returns all up to now, whatever is added later.
func (b *backstory) replay() iter.Seq[session.Event] {
	events := slices.Clone(b.events)
	return func(yield func(session.Event) bool) {
		for event := range b.before {
			if ended, ok := event.(session.CallEnded); ok && b.resumed[ended.ID] {
				continue
			} else if prompt, ok := event.(session.Prompt); ok && prompt.Steers && prompt.Time.IsZero() {
				event = session.Steered(prompt) // words that still waited, and which this turn delivers
			}
			if !yield(event) {
				return
			}
		}
		for _, event := range events {
			if !yield(event) {
				return
			}
		}
	}
}
