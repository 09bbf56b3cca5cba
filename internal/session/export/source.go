// Package export writes a conversation for use outside its store.
package export

import (
	"context"
	"errors"
	"iter"
	"slices"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// Source is a stored conversation. It holds an outline, and reads the records
// again as they are written out, so that its memory is that of one step.
type Source struct {
	*session.Log // without its records

	ctx     context.Context
	store   session.Reader
	ref     session.Ref
	outline *session.Conversation
	live    []bool // by position: the record was not rewound
	draft   []*session.Record
	err     error // of the second reading
}

// Open reads a session for the first time.
func Open(ctx context.Context, store session.Reader, ref session.Ref) (*Source, error) {
	var records []*session.Record
	log, err := session.Scan(ctx, store, ref, func(r *session.Record) error {
		records = append(records, outlineOf(r))
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &Source{Log: log, ctx: ctx, store: store, ref: ref, outline: session.NewConversation(&session.Log{Header: log.Header, Records: records})}
	live := s.outline.Records()
	for _, r := range records {
		if s.live = append(s.live, len(live) > 0 && live[0] == r); s.live[len(s.live)-1] {
			live = live[1:]
		}
	}
	for _, draft := range log.Records {
		if !slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID == draft.ID }) {
			s.draft = append(s.draft, draft)
		}
	}
	log.Records = nil
	return s, nil
}

// outlineOf keeps what rewinds, titles, the numbers of turns and usage depend on.
func outlineOf(r *session.Record) *session.Record {
	outline := *r
	outline.Content, outline.Shown, outline.Calls, outline.Outcome, outline.Saw = nil, nil, nil, nil, nil
	switch note := r.Note; {
	case r.Result() != nil:
		outline.Content = []llm.Part{{Result: new(llm.Result)}}
	case r.IsPrompt():
		outline.Content = []llm.Part{{Text: session.TitleOf(r)}}
	case note != nil:
		outline.Note = &session.Note{Title: note.Title, Spent: note.Spent}
		if note.Accepted != nil {
			outline.Note.Accepted = &session.Accepted{ID: note.Accepted.ID, Steers: note.Accepted.Steers}
		}
		if note.Command != nil {
			outline.Note.Command = &session.Command{ID: note.Command.ID}
		}
	}
	return &outline
}

var errEnough = errors.New("no more records are wanted")

// steps returns the records that were not rewound, from each message of the model up to the next.
func (s *Source) steps() iter.Seq[[]*session.Record] {
	return func(yield func([]*session.Record) bool) {
		var step []*session.Record
		position, stopped := 0, false
		_, err := session.Scan(s.ctx, s.store, s.ref, func(r *session.Record) error {
			if position++; position > len(s.live) {
				return errEnough // it was added since
			} else if !s.live[position-1] {
				return nil
			}
			if r.Type == session.TypeModel {
				if stopped = !yield(step); stopped {
					return errEnough
				}
				step = nil
			}
			step = append(step, r)
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			s.err = err
		} else if !stopped {
			yield(append(step, s.draft...))
		}
	}
}
