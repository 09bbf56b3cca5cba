package export

import (
	"context"

	"pollux/internal/session"
)

// Of is [Open] for a log that has been read. It lacks the calls of subagents, though not their diffs.
func Of(ctx context.Context, log *session.Log) (*Source, error) {
	return Open(ctx, held{log: log}, session.Ref{ID: log.Header.ID})
}

type held struct {
	session.Reader
	log *session.Log
}

func (h held) Read(_ context.Context, ref session.Ref) (*session.Log, error) {
	if ref.ID != h.log.Header.ID {
		return nil, session.ErrNotFound
	}
	return new(*h.log), nil
}
