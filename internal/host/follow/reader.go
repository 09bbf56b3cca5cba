package follow

import (
	"context"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// reader makes of a growing log the events that its writer showed.
type reader struct {
	relay session.Relay
	ref   session.Ref
	tail  session.Tail

	transcriber session.Transcriber
	recorded    map[string]bool // the ids of messages, whose drafts are then stale
	shown       map[piece]int   // bytes of the drafts
	children    []*reader       // of the subagents that are at work
	asked       *session.Asked  // the note of the open question
	ended       *session.Ended

	mu      sync.Mutex
	sink    func(session.Event) error
	sinkErr error
}

// piece is the answer or the thought of a message.
type piece struct {
	messageID string
	thought   bool
}

func newReader(relay session.Relay, ref session.Ref, tail session.Tail, sink func(session.Event) error) *reader {
	return &reader{relay: relay, ref: ref, tail: tail, sink: sink, recorded: map[string]bool{}, shown: map[piece]int{}}
}

// show stops at the sink's first error.
func (r *reader) show(events ...session.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, event := range events {
		if r.sinkErr == nil {
			r.sinkErr = r.sink(event)
		}
	}
}

func (r *reader) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sinkErr
}

// read shows what is new, up to the end of the turn.
func (r *reader) read(ctx context.Context, growth session.Growth) {
	for _, record := range growth.Records {
		if record.Result() != nil || record.Note != nil && record.Note.Asked != nil {
			r.readChildren(ctx) // their steps came first
		}
		if r.add(record); r.ended != nil {
			return
		}
	}
	r.readChildren(ctx)
	switch draft := growth.Draft; {
	case draft == nil || r.recorded[draft.ID]:
	case draft.Type == session.TypeModel:
		r.showNew(r.transcriber.Events(draft))
	case draft.Result() != nil && draft.Outcome != nil:
		if id := r.transcriber.CallOf(draft.Result()); id != "" {
			r.show(agent.CallRunning{ID: id, Output: draft.Outcome.Display})
		}
	}
}

func (r *reader) add(record *session.Record) {
	if state, known := session.StateAfter(record); known && state != session.StateWaiting || record.Result() != nil && r.asked != nil &&
		r.transcriber.CallOf(record.Result()) == r.asked.CallID {
		r.asked = nil
	}
	r.recorded[record.ID] = true
	r.showNew(r.transcriber.Events(record))
	switch note := record.Note; {
	case record.Type == session.TypeModel && record.Usage.Total() > 0:
		r.show(agent.Requested{Model: record.Model, Usage: record.Usage})
	case note == nil:
	case note.Spent != nil && note.Spent.For != "subagent": // that one's own log has it
		r.show(agent.Requested{Model: note.Spent.Model, Usage: note.Spent.Usage})
	case note.Running != "":
		r.show(agent.CallRunning{ID: note.Running})
	case note.Asked != nil && note.Asked.CallID != "":
		r.asked = note.Asked
	case note.Delegated != nil:
		ref, delegated := session.Ref{ID: note.Delegated.SessionID, Project: r.ref.Project}, *note.Delegated
		r.children = append(r.children, newReader(r.relay, ref, r.relay.Tail(ref), func(event session.Event) error {
			r.show(session.Subagent{Delegated: delegated, Event: event})
			return nil
		}))
	case note.Ended != nil:
		r.ended = note.Ended
	}
}

// showNew shows a message's events, without the text that its draft has shown.
func (r *reader) showNew(events []session.Event) {
	passed := map[piece]int{}
	for _, event := range events {
		if text, ok := event.(session.Text); ok {
			key := piece{text.MessageID, text.Thought}
			old := min(max(r.shown[key]-passed[key], 0), len(text.Text))
			passed[key] += len(text.Text)
			r.shown[key] = max(r.shown[key], passed[key])
			if text.Text = text.Text[old:]; text.Text == "" {
				continue
			}
			event = text
		}
		r.show(event)
	}
}

// readChildren drops a subagent whose log cannot be read: its call still has the report.
func (r *reader) readChildren(ctx context.Context) {
	var working []*reader
	for _, child := range r.children {
		growth, err := child.tail.Next(ctx)
		if err != nil {
			continue
		}
		if child.read(ctx, growth); child.ended == nil {
			working = append(working, child)
		} else if child.ended.Stop == session.EndTurn { // any other end is an event of its log
			child.show(*child.ended)
		}
	}
	r.children = working
}

// end ends the calls that a dead process left open.
func (r *reader) end() {
	for _, child := range r.children {
		child.end()
		child.show(session.Ended{Stop: session.Cancelled})
	}
	r.show(r.transcriber.End()...)
}
