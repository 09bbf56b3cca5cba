package session

import (
	"cmp"
	"iter"

	"pollux/internal/tool"
)

// Transcriber turns records into what the user sees. It is the one mapping
// behind live output, replay and export.
type Transcriber struct {
	open    batch
	command string // the id of the latest
}

// Events returns the events of the next record.
func (t *Transcriber) Events(r *Record) []Event {
	switch {
	case r.Note != nil:
		return t.noteEvents(r)
	case r.Hidden, r.ID != "" && r.ID == t.command:
		return nil
	case r.Result() != nil:
		i := t.open.answer(r)
		if i < 0 {
			return nil
		}
		return t.resultEvents(i, r)
	case r.Type == TypeUser:
		return append(t.End(), Prompt{ID: r.ID, Time: r.Time, Blocks: r.Blocks()})
	case r.Type == TypeModel || r.Type == TypeAside:
		return t.answerEvents(r)
	}
	return nil
}

// End returns the endings of the calls that were left unanswered.
func (t *Transcriber) End() []Event {
	var events []Event
	for i, call := range t.open.calls {
		if t.open.results[i] == nil {
			events = append(events, t.resultEvents(i, NewInterrupted(call, ""))...)
		}
	}
	t.open = batch{}
	return events
}

// answerEvents puts text before calls, as streaming does.
func (t *Transcriber) answerEvents(r *Record) []Event {
	events := t.End()
	for _, part := range r.Content {
		if part.Text != "" {
			events = append(events, Text{MessageID: r.ID, Text: part.Text, Thought: part.Thought})
		}
	}
	t.open = newBatch(r)
	for i := range t.open.calls {
		events = append(events, Announcement(r, i))
	}
	return events
}

// Announcement returns the event of a message's nth call.
func Announcement(message *Record, n int) CallStarted {
	call := message.ToolCalls()[n]
	var summary tool.Summary
	if n < len(message.Calls) {
		summary = message.Calls[n]
	}
	summary.Kind, summary.Title = cmp.Or(summary.Kind, tool.Other), cmp.Or(summary.Title, call.Name)
	return CallStarted{ID: CallID(message, n), Name: call.Name, Args: call.Args, Summary: summary}
}

func (t *Transcriber) resultEvents(i int, r *Record) []Event {
	result, outcome := r.Result(), r.Outcome
	if outcome == nil {
		outcome = &Outcome{Status: Completed, Echo: true}
	}
	ended := CallEnded{ID: CallID(t.open.message, i), Name: result.Name, Status: outcome.Status, Output: outcome.Display, Diffs: outcome.Diffs}
	if outcome.Echo {
		ended.Output = result.Response.Output + result.Response.Error
	}
	if outcome.Todos != nil {
		return []Event{ended, Todos{outcome.Todos}}
	}
	return []Event{ended}
}

func (t *Transcriber) noteEvents(r *Record) []Event {
	if c := r.Note.Compaction; c != nil {
		return []Event{Compacted{ID: c.ID, Summary: c.Summary}}
	}
	if c := r.Note.Command; c != nil {
		t.command = c.ID
		events := append(t.End(), Prompt{ID: c.ID, Time: r.Time, Blocks: []Block{{Text: c.Input}}})
		if c.Output != "" {
			events = append(events, Text{MessageID: c.ID + "-reply", Text: c.Output})
		}
		return events
	}
	return nil
}

// Transcript returns the conversation as the user saw it, without the turns
// that were rewound.
func (c *Conversation) Transcript() iter.Seq[Event] {
	records := c.live
	return func(yield func(Event) bool) {
		yieldAll := func(events []Event) bool {
			for _, event := range events {
				if !yield(event) {
					return false
				}
			}
			return true
		}
		var t Transcriber
		for _, r := range records {
			if !yieldAll(t.Events(r)) {
				return
			}
		}
		yieldAll(t.End())
	}
}
