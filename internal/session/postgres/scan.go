package postgres

import (
	"cmp"
	"context"

	"pollux/internal/session"
)

// A page has at most this many writes, and ends with the one that passes this many
// bytes. No connection is held between pages.
const (
	pageWrites = 500
	pageBytes  = 1 << 20
)

// Scan implements [session.Scanner].
func (s *Store) Scan(ctx context.Context, ref session.Ref, visit func(*session.Record) error) (*session.Log, error) {
	if !session.ValidID(ref.ID) {
		return nil, session.ErrNotFound
	}
	entries := s.newLogReader(ref.ID)
	var firstKey int64
	for after, rows := int64(0), 1; rows > 0; {
		var page logReader
		var last, key int64
		err := s.do(ctx, func(ctx context.Context, c *conn) error {
			page, rows = logReader{log: new(*entries.log), pieces: entries.pieces, lines: entries.lines}, 0
			return c.commit(ctx, sql(`SELECT session, seq, draft, lines FROM (
				SELECT *, sum(length(lines)) OVER (ORDER BY seq ROWS UNBOUNDED PRECEDING) - length(lines) AS earlier FROM pollux.entries
				WHERE session = (SELECT key FROM pollux.sessions WHERE namespace = $1 AND id = $2) AND seq > $3
				ORDER BY seq LIMIT $4) page WHERE earlier < $5 ORDER BY seq`, s.namespace, ref.ID, after, int64(pageWrites), int64(pageBytes)).each(func(entry row) {
				page.add(entry)
				last, rows = entry.int(1), rows+1
			}), sql(`SELECT key FROM pollux.sessions WHERE namespace = $1 AND id = $2`, s.namespace, ref.ID).each(func(found row) { key = found.int(0) }))
		})
		if err != nil {
			return nil, err
		}
		// A session that is deleted between two pages must not pass for a shorter one.
		if firstKey = cmp.Or(firstKey, key); key != firstKey {
			return nil, session.ErrNotFound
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
