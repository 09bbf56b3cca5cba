package postgres

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pollux/internal/session"
)

const (
	// lockPoll is how often a process looks for writers, which makes the server list all of its locks.
	lockPoll = 500 * time.Millisecond
	// lockGrace is how long a writer whose connection was cut may take to lock again.
	lockGrace = 4 * requestPoll
)

type tail struct {
	store    *Store
	id       string
	key, seq int64
	pieces   []*session.Record
	held     time.Time // when the session was last seen to have a writer
	attended bool      // it has had one
	missed   time.Time // since when it has not
}

func (r *relay) Tail(ref session.Ref) session.Tail { return &tail{store: r.store, id: ref.ID} }

func (t *tail) Next(ctx context.Context) (growth session.Growth, err error) {
	if t.key == 0 {
		growth, err = t.read(ctx)
		err = t.store.explain(err)
	} else { // a follower outlasts a restart of the server, as the writer does
		err = t.store.retry(ctx.Done(), func() (err error) {
			growth, err = t.read(ctx)
			return err
		})
	}
	if err != nil {
		return growth, err
	}
	if growth.Attended {
		t.attended, t.missed = true, time.Time{}
	} else if t.attended {
		t.missed = cmp.Or(t.missed, time.Now())
		growth.Attended = time.Since(t.missed) < lockGrace
	}
	return growth, nil
}

func (t *tail) read(ctx context.Context) (growth session.Growth, err error) {
	if !session.ValidID(t.id) {
		return growth, session.ErrNotFound
	}
	s := t.store
	if t.key != 0 {
		found, err := s.progressOf(ctx, t.key)
		if t.held = found.held; err != nil || !found.held.IsZero() && found.seq == t.seq {
			return session.Growth{Attended: true}, err
		}
	}
	const named = ` FROM pollux.sessions WHERE namespace = $1 AND id = $2 AND $3 IN (0, key)`
	var entries *logReader
	var key, seq int64
	err = s.attempt(ctx, ctx.Done(), func(ctx context.Context, c *conn) error {
		var statements []statement
		entries, key, seq = s.newLogReader(t.id), t.key, t.seq
		if growth.Attended = time.Since(t.held) < lockPoll; !growth.Attended {
			key = 0
			statements = append(statements, sql(`SELECT key, key IN `+heldKeys+named, s.namespace, t.id, t.key).each(func(r row) {
				if key, growth.Attended = r.int(0), r.bool(1); growth.Attended {
					t.held = time.Now()
				}
			}))
		}
		return c.look(ctx, append(statements, sql(`SELECT session, seq, draft, lines FROM pollux.entries
			WHERE session = (SELECT key`+named+`) AND seq > $4 ORDER BY seq`, s.namespace, t.id, t.key, t.seq,
		).each(func(r row) {
			seq = r.int(1)
			entries.add(r)
		}))...)
	})
	if err != nil {
		return growth, err
	} else if key == 0 {
		return growth, session.ErrNotFound
	}
	t.key, t.seq, growth.Records = key, seq, entries.log.Records
	if n := len(entries.pieces); n > 0 {
		last := entries.pieces[n-1]
		t.pieces = slices.DeleteFunc(t.pieces, func(piece *session.Record) bool { return piece.ID != last.ID || last.Type != session.TypeModel })
		t.pieces = append(t.pieces, entries.pieces...)
		growth.Draft = session.FoldDraft(t.pieces)
	}
	return growth, nil
}
