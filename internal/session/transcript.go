package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"pollux/internal/tool"
)

// Transcriber turns records into what the user sees. It is the one mapping
// behind live output, replay and export.
type Transcriber struct {
	open  batch
	input string // the id of the latest that was shown ahead of its prompt
}

// Events returns the events of the next record.
func (t *Transcriber) Events(r *Record) []Event {
	switch {
	case r.Note != nil:
		return t.noteEvents(r)
	case r.Hidden, r.ID != "" && r.ID == t.input:
		return nil
	case r.Result() != nil:
		i := t.open.answer(r)
		if i < 0 {
			return nil
		}
		return t.resultEvents(i, r)
	case r.Type == TypeUser:
		return append(t.End(), Prompt{ID: r.ID, Time: r.Time, Blocks: r.Blocks(), Steers: r.Steers})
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
	ended := CallEnded{ID: CallID(t.open.message, i), Name: result.Name, Status: outcome.Status, Output: outcome.Display, Diffs: outcome.Diffs, Unshown: outcome.Unshown}
	if outcome.Echo {
		ended.Output = result.Response.Output + result.Response.Error
	}
	if lines := outcome.Unshown.Added + outcome.Unshown.Removed; lines > 0 {
		ended.Output = strings.TrimSpace(fmt.Sprintf("%s\nThe change is too large to show whole. Lines left out: %d", ended.Output, lines))
	}
	if outcome.Todos != nil {
		return []Event{ended, Todos{outcome.Todos}}
	}
	return []Event{ended}
}

// ReplyID returns the message id of a slash command's answer.
func ReplyID(command string) string { return command + "-reply" }

func (t *Transcriber) noteEvents(r *Record) []Event {
	switch note := r.Note; {
	case note.Compaction != nil:
		return []Event{Compacted{ID: note.Compaction.ID, Summary: note.Compaction.Summary}}
	case note.Accepted != nil:
		prompt := Prompt{ID: note.Accepted.ID, Time: r.Time, Blocks: note.Accepted.Blocks}
		if note.Accepted.Steers {
			return []Event{Steered(prompt)}
		}
		t.input = prompt.ID
		return append(t.End(), prompt)
	case note.Command != nil:
		// One that only shows something may come in the middle of an interrupted turn, whose calls stay open.
		c := note.Command
		var events []Event
		if c.ID != t.input {
			events = append(events, Prompt{ID: c.ID, Time: r.Time, Blocks: []Block{{Text: c.Input}}})
		}
		if c.Output != "" {
			events = append(events, Text{MessageID: ReplyID(c.ID), Text: c.Output})
		}
		return events
	case note.Rewritten != nil:
		return []Event{*note.Rewritten}
	case note.Asked != nil && note.Asked.CallID != "":
		return []Event{*note.Asked}
	case note.Ended != nil:
		if note.Ended.Stop == EndTurn {
			return t.End()
		}
		return append(t.End(), *note.Ended)
	}
	return nil
}

// Transcript returns [Conversation.Records] as the user saw them, without the steps of subagents.
func (c *Conversation) Transcript() iter.Seq[Event] { return c.Glance(context.Background(), nil) }

// Glance is [Conversation.Transcript] with the steps of those subagents whose logs store has.
func (c *Conversation) Glance(ctx context.Context, store Reader) iter.Seq[Event] {
	return c.Snapshot().replay(ctx, store, false)
}

// Replay is [Conversation.Glance] from the session's start. What a recap stands
// for comes from the store, a record at a time, and may end in [Unread].
func (c *Conversation) Replay(ctx context.Context, store Reader) iter.Seq[Event] {
	return c.Snapshot().replay(ctx, store, true)
}

func (c *Conversation) replay(ctx context.Context, store Reader, whole bool) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		changed := map[string][]Diff{} // by subagents, by call
		yieldAll := func(events []Event) bool {
			for _, event := range events {
				if ended, ok := event.(CallEnded); ok && ended.Diffs == nil && changed[ended.ID] != nil {
					ended.Diffs = changed[ended.ID] // its process died before it could report them
					event = ended
				}
				if !yield(event) {
					return false
				}
			}
			return true
		}
		var t Transcriber
		show := func(r *Record) error {
			events := t.Events(r)
			if r.Note != nil && r.Note.Delegated != nil && store != nil {
				events, changed[r.Note.Delegated.CallID] = subagentEvents(ctx, store, c.Header.Project, *r.Note.Delegated)
			}
			if !yieldAll(events) {
				return ErrEnough
			}
			return nil
		}
		records := c.live
		if whole {
			rest, damage, err := c.scanBehindRecap(ctx, store, show)
			if errors.Is(err, ErrEnough) || (err != nil || damage != nil) && !yield(Unread{damage, err}) || err != nil {
				return
			}
			records = rest
		}
		for _, r := range records {
			if show(r) != nil {
				return
			}
		}
		events := t.End()
		for _, words := range c.Turn.Steering {
			events = append(events, Prompt{ID: words.ID, Blocks: words.Blocks, Steers: true})
		}
		yieldAll(events)
	}
}

// subagentEvents returns nothing for a log that is gone: the call still has its report.
func subagentEvents(ctx context.Context, store Reader, project string, child Delegated) (events []Event, diffs []Diff) {
	log, err := store.Read(ctx, Ref{ID: child.SessionID, Project: project})
	if err != nil {
		return nil, nil
	}
	conversation := NewConversation(log)
	ending := Ended{Stop: EndTurn}
	if conversation.Turn.Open {
		ending.Stop = Cancelled
	}
	for event := range conversation.Transcript() {
		switch e := event.(type) {
		case Ended:
			ending = e
			continue
		case CallEnded:
			diffs = append(diffs, e.Diffs...)
		}
		events = append(events, Subagent{child, event})
	}
	return append(events, Subagent{child, ending}), diffs
}

// Resume prepares for the records that will follow those of a turn that was interrupted.
func (t *Transcriber) Resume(c *Conversation) {
	t.open = c.built().open
	t.open.results = slices.Clone(t.open.results)
	if input := c.Turn.Input; input != nil {
		t.input = input.ID
	}
}
