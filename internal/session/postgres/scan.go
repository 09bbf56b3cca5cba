package postgres

import (
	"context"

	"pollux/internal/session"
)

// scanPage is how many writes are read at a time. No connection is held between pages.
const scanPage = 100

// Scan implements [session.Scanner].
func (s *Store) Scan(ctx context.Context, ref session.Ref, visit func(*session.Record) error) (*session.Log, error) {
	if !session.ValidID(ref.ID) {
		return nil, session.ErrNotFound
	}
	entries := s.newLogReader(ref.ID)
	for after, rows := int64(0), scanPage; rows == scanPage; {
		var page logReader
		var last int64
		err := s.do(ctx, func(ctx context.Context, c *conn) error {
			page, rows = logReader{log: new(*entries.log), pieces: entries.pieces, lines: entries.lines}, 0
			return c.commit(ctx, sql(`SELECT session, seq, draft, lines FROM pollux.entries
				WHERE session = (SELECT key FROM pollux.sessions WHERE namespace = $1 AND id = $2) AND seq > $3
				ORDER BY seq LIMIT $4`, s.namespace, ref.ID, after, int64(scanPage)).each(func(entry row) {
				page.add(entry)
				last, rows = entry.int(1), rows+1
			}))
		})
		if err != nil {
			return nil, err
		}
		for _, r := range page.log.Records {
			if err := visit(r); err != nil {
				return nil, err
			}
		}
		page.log.Records = nil
		entries, after = &page, last
	}
	if entries.log.End == session.Unknown {
		return nil, session.ErrNotFound
	}
	entries.log.AddDraft(entries.pieces)
	return entries.log, nil
}
