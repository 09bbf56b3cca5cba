package session

import (
	"context"
	"errors"
	"slices"

	"pollux/internal/llm"
)

// ErrUnattended says that no process is running the session's turn.
var ErrUnattended = errors.New("no process is running the turn")

// Relay connects the process that runs a turn with others on the same store.
// It changes no log and takes no writer's lock.
type Relay interface {
	// Attend has the session's writer take requests until it calls leave, which waits for handle.
	Attend(id string, handle func(request []byte) (reply []byte)) (leave func(), err error)
	// Send returns the reply of whoever attends. Only those who can write to
	// the store can send. A request may be handled twice.
	Send(ctx context.Context, id string, request []byte) (reply []byte, err error)
	// Tail reads a log from its start, as it grows. It does no I/O itself.
	Tail(ref Ref) Tail
}

// Tail is a log that may be growing.
type Tail interface {
	// Next returns what is new, without waiting. It skips what is damaged.
	Next(ctx context.Context) (Growth, error)
}

// Growth is what a log has gained.
type Growth struct {
	Records []*Record
	// Draft is the message in flight, whole, if it has changed. It may be a record by now.
	Draft *Record
	// Attended is false only if no process ran a turn just before the rest was read.
	Attended bool
}

// RelayOf returns a new relay of a store, or nil if no other process can follow its turns.
func RelayOf(store Store) Relay {
	if shared, ok := store.(interface{ Relay() Relay }); ok {
		return shared.Relay()
	}
	return nil
}

// State is what a session's latest turn is doing. It is empty once that has ended.
type State string

const (
	StateRunning     State = "running"
	StateWaiting     State = "waiting" // for an answer
	StateInterrupted State = "interrupted"
)

// StateAfter returns the state in which records leave a session whose process
// lives, if any of them says. They may be just the end of a log.
func StateAfter(records ...*Record) (state State, known bool) {
	for _, r := range slices.Backward(records) {
		switch note := r.Note; {
		case r.Begins, r.Steers:
			return StateRunning, true
		case r.IsPrompt(), note != nil && note.Ended != nil, r.RewindTo != "": // a rewind takes its own turn too
			return "", true
		case note == nil:
		case note.Asked != nil && note.Asked.CallID != "":
			return StateWaiting, true
		case note.Asked != nil, note.Running != "", note.Accepted != nil && !note.Accepted.Steers:
			return StateRunning, true
		}
	}
	return "", false
}

// LatestTurn returns the index of the record that began the latest turn, and
// the id of its input. Without a turn they are len(records) and "".
func LatestTurn(records []*Record) (start int, id string) {
	start = len(records)
	for i, r := range records {
		if note := r.Note; note != nil && note.Accepted != nil && !note.Accepted.Steers {
			start, id = i, note.Accepted.ID
		} else if r.StartsTurn() && r.ID != id {
			start, id = i, r.ID
		}
	}
	return start, id
}

// CallOf returns the id of the unanswered call that a draft of a result is for, or "".
func (t *Transcriber) CallOf(result *llm.Result) string {
	for i, call := range t.open.calls {
		if t.open.results[i] == nil && call.ID == result.ID && call.Name == result.Name {
			return CallID(t.open.message, i)
		}
	}
	return ""
}
