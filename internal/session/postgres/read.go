package postgres

import (
	"bytes"
	"context"
	"math"

	"pollux/internal/session"
)

// Read implements [session.Reader].
func (s *Store) Read(ctx context.Context, ref session.Ref) (*session.Log, error) {
	return s.read(ctx, ref, s.readWhole)
}

// Recent implements [session.Reader].
func (s *Store) Recent(ctx context.Context, ref session.Ref) (*session.Log, error) {
	return s.read(ctx, ref, s.readRecent)
}

func (s *Store) read(ctx context.Context, ref session.Ref, how func(string, func(statement) error) (*logReader, error)) (*session.Log, error) {
	if !session.ValidID(ref.ID) {
		return nil, session.ErrNotFound
	}
	var entries *logReader
	err := s.do(ctx, func(ctx context.Context, c *conn) (err error) {
		entries, err = how(ref.ID, func(st statement) error { return c.commit(ctx, st) })
		return err
	})
	if err != nil {
		return nil, err
	}
	if entries.log.End == session.Unknown {
		return nil, session.ErrNotFound
	}
	entries.log.AddDraft(entries.pieces)
	return entries.log, nil
}

// logReader decodes a session's entries while the server is still sending them.
type logReader struct {
	log    *session.Log
	pieces []*session.Record
	lines  int
}

func (s *Store) newLogReader(id string) *logReader {
	return &logReader{log: &session.Log{Header: session.Header{ID: id}, Location: s.location(id)}}
}

// readWhole runs a single statement, so that it sees the log and its draft at one moment.
func (s *Store) readWhole(id string, run func(statement) error) (*logReader, error) {
	l := s.newLogReader(id)
	return l, run(sql(`SELECT session, seq, draft, lines FROM pollux.entries
		WHERE session = (SELECT key FROM pollux.sessions WHERE namespace = $1 AND id = $2)
		ORDER BY seq`, s.namespace, id).each(l.add))
}

// readRecent starts at the last row that is a recap, if that will do.
func (s *Store) readRecent(id string, run func(statement) error) (*logReader, error) {
	l, partial := s.newLogReader(id), false
	err := run(sql(`WITH s AS (SELECT key, header FROM pollux.sessions WHERE namespace = $1 AND id = $2),
		start AS (SELECT coalesce((SELECT seq FROM pollux.entries WHERE session = (SELECT key FROM s)
			AND substring(lines FOR length($3)) = $3 ORDER BY seq DESC LIMIT 1), 0) AS seq)
		SELECT session, seq, draft, lines, CASE WHEN seq = (SELECT seq FROM start) THEN (SELECT header FROM s) ELSE '' END
		FROM pollux.entries WHERE session = (SELECT key FROM s) AND seq >= (SELECT seq FROM start)
		ORDER BY seq`, s.namespace, id, []byte(session.RecapMark)).each(func(entry row) {
		if header := entry[4]; len(header) == 0 {
			l.add(entry)
		} else {
			l.add(row{entry[0], entry[1], entry[2], header})
			l.log.Recap, partial = session.DecodeRecap(entry[3]), true
		}
	}))
	if err == nil && partial && !l.log.Suffices(l.pieces) {
		return s.readWhole(id, run)
	}
	return l, err
}

func (l *logReader) add(entry row) {
	l.log.End = position(entry.int(0), entry.int(1))
	records := &l.log.Records
	if entry.bool(2) {
		records = &l.pieces
	}
	for line := range bytes.Lines(entry[3]) {
		if l.lines++; l.lines == 1 {
			if header, ok := session.DecodeHeader(line); ok {
				l.log.Header = header
				continue
			}
		}
		if session.IsRecap(line) {
			l.log.RecapBytes += len(line)
		}
		if r, err := session.DecodeRecord(line); err != nil {
			l.log.Damage = append(l.log.Damage, session.Damage{Location: l.log.Location, Line: l.lines, Cause: err.Error()})
		} else if r != nil {
			*records = append(*records, r)
		}
	}
}

// List implements [session.Reader].
func (s *Store) List(ctx context.Context, query session.Query) (session.Listing, error) {
	var after session.Summary
	if query.After != nil {
		after = *query.After
	}
	limit := int64(math.MaxInt64)
	if query.Limit > 0 {
		limit = int64(query.Limit)
	}
	var listing session.Listing
	// The server plans with the arguments in hand, so the unused conditions drop out.
	page := sql(`SELECT id, header, title, updated,
			CASE WHEN turn = '' OR key IN `+heldKeys+` THEN turn ELSE $9 END FROM pollux.sessions
		WHERE namespace = $1 AND ($2 OR project = $3) AND ($4 OR listed)
			AND ($5 OR updated <= $6 AND (updated < $6 OR id > $7))
		ORDER BY updated DESC, id LIMIT $8`,
		s.namespace, query.Project == "", session.ProjectHash(query.Project), query.Everything,
		query.After == nil, after.Updated, after.ID, limit, string(session.StateInterrupted),
	).each(func(r row) {
		log := session.Log{Location: s.location(string(r[0]))}
		log.Header, _ = session.DecodeHeader(r[1])
		summary := log.Summary()
		summary.ID, summary.Title, summary.Updated = string(r[0]), string(r[2]), r.time(3)
		summary.State = session.State(r[4])
		listing.Sessions = append(listing.Sessions, summary)
	})
	err := s.do(ctx, func(ctx context.Context, c *conn) error {
		listing = session.Listing{}
		return c.commit(ctx, page)
	})
	return listing, err
}
