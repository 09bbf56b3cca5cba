package postgres

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"

	"pollux/internal/session"
)

// chunks keeps each write apart.
type chunks [][]byte

func (c *chunks) Write(lines []byte) (int, error) {
	*c = append(*c, bytes.Clone(lines))
	return len(lines), nil
}

// Create implements [session.Store].
func (s *Store) Create(ctx context.Context, header session.Header, records ...*session.Record) (session.Position, error) {
	if err := header.Check(); err != nil {
		return session.Unknown, err
	}
	var entries chunks
	if err := session.EncodeLog(&entries, header, records); err != nil {
		return session.Unknown, err
	}
	if session.ValidID(header.ForkedFrom) {
		if err := session.ShareBlobs(ctx, s, header.ForkedFrom, s, header.ID); err != nil {
			return session.Unknown, err
		}
	}
	headerLine, _, _ := bytes.Cut(entries[0], []byte("\n"))
	summary := (&session.Log{Header: header, Records: records}).Summary()
	listed := header.Parent == "" && slices.ContainsFunc(records, (*session.Record).IsPrompt)
	state, _ := session.StateAfter(records...)
	last, token := int64(len(entries)), rand.Int64()

	// The token tells our row from another's, also on a second attempt. A
	// conflict must not be an error, which would cost the connection its locks.
	const ours = ` FROM pollux.sessions WHERE namespace = $1 AND id = $2 AND writer = $3`
	statements := []statement{sql(`INSERT INTO pollux.sessions
		(namespace, id, writer, project, parent, header, title, updated, listed, seq, drafting, turn)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, false, $11) ON CONFLICT DO NOTHING`,
		s.namespace, header.ID, token, session.ProjectHash(header.Project), header.Parent,
		headerLine, []byte(summary.Title), summary.Updated, listed, last, string(state))}
	for i, lines := range entries {
		statements = append(statements, sql(`INSERT INTO pollux.entries SELECT key, $4, false, $5`+ours+` ON CONFLICT DO NOTHING`,
			s.namespace, header.ID, token, int64(i+1), lines))
	}
	var end session.Position
	statements = append(statements, sql(`SELECT key`+ours, s.namespace, header.ID, token).each(func(r row) { end = position(r.int(0), last) }))
	err := s.do(ctx, func(ctx context.Context, c *conn) error {
		end = session.Unknown
		return c.commit(ctx, statements...)
	})
	if err != nil {
		return session.Unknown, err
	}
	if end == session.Unknown {
		return end, session.ErrExists
	}
	return end, nil
}
