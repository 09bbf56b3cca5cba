// Package export writes a conversation for use outside its store.
package export

import (
	"context"
	"errors"
	"iter"

	"pollux/internal/session"
)

// Source is a stored conversation. It holds an outline, and reads the records
// again as they are written out, so that its memory is that of one step.
type Source struct {
	*session.Outline

	ctx   context.Context
	store session.Reader
	first string // the title of the first prompt that stands
	err   error  // of the second reading
}

// Open reads a session for the first time.
func Open(ctx context.Context, store session.Reader, ref session.Ref) (*Source, error) {
	outline, err := session.ReadOutline(ctx, store, ref)
	if err != nil {
		return nil, err
	}
	s := &Source{Outline: outline, ctx: ctx, store: store}
	s.each(func(r *session.Record) bool {
		if r.StartsTurn() {
			s.first = session.TitleOf(r)
		}
		return s.first == ""
	})
	return s, s.err
}

// each reports whether visit took every record.
func (s *Source) each(visit func(*session.Record) bool) bool {
	err := s.Each(s.ctx, func(r *session.Record) error {
		if !visit(r) {
			return session.ErrEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, session.ErrEnough) {
		s.err = err
	}
	return err == nil
}

// steps returns the records that were not rewound, from each message of the model up to the next.
func (s *Source) steps() iter.Seq[[]*session.Record] {
	return func(yield func([]*session.Record) bool) {
		var step []*session.Record
		if s.each(func(r *session.Record) bool {
			if r.Type == session.TypeModel {
				if !yield(step) {
					return false
				}
				step = nil
			}
			step = append(step, r)
			return true
		}) {
			yield(step)
		}
	}
}
