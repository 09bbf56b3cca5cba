package geminicli

import (
	"context"
	"errors"

	"pollux/internal/session"
)

// Scan implements [session.Scanner] for the sessions that are only ours. It takes
// a whole log to tell what Gemini CLI has added to it.
func (s *Store) Scan(ctx context.Context, ref session.Ref, visit func(*session.Record) error) (*session.Log, error) {
	own, ok := s.own.(session.Scanner)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	if _, err := s.find(ref, skim, bulkTolerance); !errors.Is(err, session.ErrNotFound) {
		return nil, errors.ErrUnsupported
	}
	return own.Scan(ctx, ref, visit)
}
