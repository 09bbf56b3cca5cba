package postgres

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"pollux/internal/session"
)

// Lock implements [session.Store].
func (s *Store) Lock(ctx context.Context, ref session.Ref, seen session.Position) (session.Writer, *session.Log, error) {
	if !session.ValidID(ref.ID) {
		return nil, nil, session.ErrNotFound
	}
	w := &writer{store: s, id: ref.ID, token: rand.Int64(), cancelled: ctx.Done()}
	var entries *logReader
	err := s.do(ctx, func(ctx context.Context, c *conn) (err error) {
		if entries, err = w.take(ctx, c, ref.ID, seen); err != nil {
			return err
		}
		w.firstSeq = w.seq
		c.keep(w.key)
		s.writers.add(w)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if entries == nil {
		return w, nil, nil
	}
	if len(entries.pieces) > 0 {
		var records []*session.Record
		if draft := entries.log.AddDraft(entries.pieces); draft != nil {
			records = append(records, draft)
		}
		w.draftFrom = 1
		if err := w.append(records, true); err != nil {
			_ = w.Close()
			return nil, nil, err
		}
		entries.log.End = w.End()
	}
	return w, entries.log, nil
}

// take locks the session for the rest of the transaction. It returns the
// entries unless the log ends at seen and has no draft.
func (w *writer) take(ctx context.Context, c *conn, id string, seen session.Position) (*logReader, error) {
	s := w.store
	const named = ` FROM pollux.sessions WHERE namespace = $1 AND id = $2`
	var header session.Header
	var locked, drafting bool
	var key int64
	w.key = 0
	// Only a statement that starts after the lock is taken sees the last writer's work.
	err := c.tryTwice(ctx, func() ([]int64, error) {
		err := c.query(ctx,
			sql(`SELECT key, pg_try_advisory_xact_lock(key)`+named, s.namespace, id).each(func(r row) { key, locked = r.int(0), r.bool(1) }),
			sql(`SELECT key, seq, drafting, header`+named, s.namespace, id).each(func(r row) {
				w.key, w.seq, drafting = r.int(0), r.int(1), r.bool(2)
				header, _ = session.DecodeHeader(r[3])
			}))
		if key != 0 && !locked {
			return []int64{key}, err
		}
		return nil, err
	})
	var refusal error
	switch {
	case err != nil:
		return nil, err
	case key == 0 || w.key != key:
		refusal = session.ErrNotFound
	case !locked || s.writers.has(key):
		refusal = session.ErrBusy
	case header.Version > session.Version:
		refusal = session.ErrNewer
	case seen == position(key, w.seq) && !drafting:
		return nil, nil
	default:
		return s.readRecent(id, func(st statement) error { return c.query(ctx, st) })
	}
	return nil, cmp.Or(c.commit(ctx), refusal)
}

// tryTwice calls try, which returns the locks that others hold, and calls it
// again if it could free one of those.
//
// The server ends a writer that is silent for a whole lease, except one that
// stopped in the middle of sending or receiving, or after an error. That one is
// ended here. A live writer is never taken for it, as each heartbeat starts a transaction.
func (c *conn) tryTwice(ctx context.Context, try func() (taken []int64, err error)) error {
	taken, err := try()
	if err != nil || len(taken) == 0 {
		return err
	}
	freed := false
	evictions := []statement{sql(`SELECT pg_stat_clear_snapshot()`)}
	for _, key := range taken {
		evictions = append(evictions, sql(`SELECT pg_terminate_backend(pid, 1000) FROM pg_locks l JOIN pg_stat_activity a USING (pid)
			WHERE locktype = 'advisory' AND (classid::bigint, objid::bigint, objsubid) = ($1 >> 32, $1 & 4294967295, 1)
				AND datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()
				AND coalesce(xact_start, state_change) < clock_timestamp() - $2 * interval '1 millisecond'`,
			key, c.limits.lease.Milliseconds()).each(func(row) { freed = true }))
	}
	if err = c.query(ctx, evictions...); err == nil && freed {
		_, err = try()
	}
	return err
}

// Delete implements [session.Store].
func (s *Store) Delete(ctx context.Context, ref session.Ref) error {
	if !session.ValidID(ref.ID) {
		return session.ErrNotFound
	}
	sent := false // by an attempt whose acknowledgement may have been lost
	var ids []string
	err := s.do(ctx, func(ctx context.Context, c *conn) error {
		var keys, taken []int64
		err := c.tryTwice(ctx, func() ([]int64, error) {
			keys, taken = nil, nil
			err := c.query(ctx, sql(`WITH RECURSIVE family AS (
					SELECT key, id FROM pollux.sessions WHERE namespace = $1 AND id = $2
					UNION SELECT s.key, s.id FROM family JOIN pollux.sessions s
						ON s.namespace = $1 AND s.parent = family.id AND s.parent <> '')
				SELECT key, pg_try_advisory_xact_lock(key), id FROM family`, s.namespace, ref.ID,
			).each(func(r row) {
				ids = append(ids, string(r[2]))
				if keys = append(keys, r.int(0)); !r.bool(1) {
					taken = append(taken, r.int(0))
				}
			}))
			return taken, err
		})
		switch {
		case err != nil:
			return err
		case len(keys) == 0 && sent:
			return c.commit(ctx)
		case len(keys) == 0:
			return cmp.Or(c.commit(ctx), session.ErrNotFound)
		case len(taken) > 0 || slices.ContainsFunc(keys, s.writers.has):
			return cmp.Or(c.commit(ctx), session.ErrBusy)
		}
		deletions := s.release(ids)
		for _, key := range keys {
			deletions = append(deletions, sql(`WITH s AS (DELETE FROM pollux.sessions WHERE key = $1) DELETE FROM pollux.entries WHERE session = $1`, key))
		}
		sent = true
		return c.commit(ctx, deletions...)
	})
	if err != nil || s.LocalSecrets == nil {
		return err
	}
	for _, id := range ids {
		err = errors.Join(err, s.LocalSecrets.Release(ctx, id))
	}
	return err
}
