package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pollux/internal/session"
)

var errFenced = errors.New("this process was out of touch, and another has changed the session since; send the prompt again")

// writer commits every write before it returns, because a database that crashes
// loses what is not flushed. It refuses everything after a failure, so that no
// record ever follows a gap.
type writer struct {
	store      *Store
	key, token int64
	cancelled  <-chan struct{} // the turn is, and so waits out no outage
	unheed     func()
	stop       chan struct{}
	heartbeat  sync.WaitGroup

	mu        sync.Mutex
	seq       int64 // of the last write
	draftID   string
	draftFrom int64 // the seq of the draft's first row, or 0 if there is no draft
	written   time.Time
	failure   error
	closed    bool
}

// change is one write.
type change struct {
	lines     []byte
	records   []*session.Record // for the listing; none for a draft
	draft     bool
	dropDraft bool // the earlier rows of a draft are no longer needed
}

func (w *writer) Append(records ...*session.Record) error {
	if len(records) == 0 {
		return nil
	}
	return w.append(records, w.draftID != "" && slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID == w.draftID }))
}

func (w *writer) append(records []*session.Record, endsDraft bool) error {
	lines, err := session.AppendLines(nil, records...)
	if err != nil {
		return err
	}
	if endsDraft {
		w.draftID = ""
	}
	return w.write(change{lines: lines, records: records, dropDraft: endsDraft})
}

func (w *writer) Draft(piece *session.Record) error {
	lines, err := session.AppendLines(nil, piece)
	if err != nil {
		return err
	}
	replaces := piece.ID != w.draftID || piece.Type != session.TypeModel
	w.draftID = piece.ID
	return w.write(change{lines: lines, draft: true, dropDraft: replaces})
}

func (w *writer) write(change change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	seq, dropFrom, draftFrom := w.seq+1, w.seq+1, w.draftFrom
	if change.dropDraft {
		dropFrom, draftFrom = cmp.Or(draftFrom, seq), 0
	}
	if change.draft {
		draftFrom = cmp.Or(draftFrom, seq)
	}
	summary := (&session.Log{Records: change.records}).Summary()
	renames := slices.ContainsFunc(change.records, func(r *session.Record) bool { return r.GivenTitle() != "" })
	prompts := slices.ContainsFunc(change.records, (*session.Record).IsPrompt)
	state, stated := session.StateAfter(change.records...)
	// The fence: nothing is written unless the session ends where this writer left it.
	const text = `WITH fence AS (
			UPDATE pollux.sessions SET seq = $2, writer = $3, drafting = $4,
				updated = CASE WHEN $5 THEN updated ELSE $6 END,
				title = CASE WHEN $7 OR title = '' THEN $8 ELSE title END,
				listed = listed OR $9 AND parent = '', turn = CASE WHEN $13 THEN $14 ELSE turn END
			WHERE key = $1 AND seq = $2 - 1 RETURNING key
		), dropped AS (
			DELETE FROM pollux.entries WHERE session = (SELECT key FROM fence) AND seq >= $10 AND draft
		)
		INSERT INTO pollux.entries SELECT key, $2, $11, $12 FROM fence RETURNING seq`
	err := w.persist(func(ctx context.Context, c *conn) error {
		if done, err := w.regain(ctx, c, seq); done || err != nil {
			return err
		}
		return w.fenced(ctx, c, sql(text, w.key, seq, w.token, draftFrom != 0, summary.Updated.IsZero(), summary.Updated,
			renames, []byte(summary.Title), prompts, dropFrom, change.draft, change.lines, stated, string(state)))
	})
	if err == nil {
		w.seq, w.draftFrom, w.written = seq, draftFrom, time.Now()
	}
	return err
}

// fenced commits a statement that yields a row only if this writer is up to date.
func (w *writer) fenced(ctx context.Context, c *conn, s statement) error {
	result := errFenced
	err := c.commit(ctx, s.each(func(row) { result = nil }))
	return cmp.Or(err, result)
}

var errStillLocked = errors.New("the connection was cut, and the session's lock could not be taken again")

// regain takes the lock again if it went with a connection. It reports whether
// the write numbered pending, whose acknowledgement was lost, took effect.
func (w *writer) regain(ctx context.Context, c *conn, pending int64) (done bool, err error) {
	if slices.Contains(c.locks, w.key) {
		return false, nil
	}
	var locked, unchanged bool
	err = c.query(ctx,
		sql(`SELECT pg_try_advisory_xact_lock($1)`, w.key).each(func(r row) { locked = r.bool(0) }),
		sql(`SELECT seq, writer FROM pollux.sessions WHERE key = $1`, w.key).each(func(r row) {
			unchanged, done = r.int(0) == w.seq, r.int(0) == pending && r.int(1) == w.token
		}))
	switch {
	case err != nil:
		return false, err
	case !unchanged && !done:
		return false, cmp.Or(c.commit(ctx), errFenced)
	case !locked:
		return false, cmp.Or(c.commit(ctx), errStillLocked)
	}
	c.locks = append(c.locks, w.key)
	return done, nil
}

// persist rides out a short outage. The caller holds w.mu.
func (w *writer) persist(op operation) error {
	if w.closed {
		return errClosed
	} else if w.failure != nil {
		return w.failure
	}
	w.failure = w.store.explain(w.store.retry(w.cancelled, op))
	return w.failure
}

// Sync has nothing to flush. It confirms that the session is still this
// writer's, since the caller is about to act on that, unless a write just did.
func (w *writer) Sync() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil && !w.closed && time.Since(w.written) < w.store.limits.fresh {
		return nil
	}
	return w.persist(w.renew)
}

func (w *writer) renew(ctx context.Context, c *conn) error {
	if _, err := w.regain(ctx, c, w.seq); err != nil {
		return err
	}
	return w.fenced(ctx, c, sql(`SELECT key FROM pollux.sessions WHERE key = $1 AND seq = $2`, w.key, w.seq))
}

func (w *writer) startHeartbeat() {
	w.stop = make(chan struct{})
	w.heartbeat.Go(func() {
		ticker := time.NewTicker(w.store.limits.lease / 3)
		defer ticker.Stop()
		for {
			select {
			case <-w.stop:
				return
			case <-ticker.C:
			}
			w.mu.Lock()
			if w.failure == nil {
				// An outage matters only if it lasts until the next write, which reports it.
				_ = w.store.attempt(context.Background(), w.renew)
			}
			w.mu.Unlock()
		}
	})
}

func (w *writer) End() session.Position {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure != nil {
		return session.Unknown
	}
	return position(w.key, w.seq)
}

// Close cannot fail: a connection that does not answer is closed, which frees the session too.
func (w *writer) Close() error {
	w.mu.Lock()
	closed := w.closed
	w.closed = true
	w.mu.Unlock()
	if closed {
		return nil
	}
	defer w.unheed()
	close(w.stop)
	w.heartbeat.Wait()

	s := w.store
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	delete(s.writers, w.key)
	if i := slices.Index(s.conn.locks, w.key); i >= 0 {
		s.conn.locks = slices.Delete(s.conn.locks, i, i+1)
		_ = s.conn.commit(context.Background())
	}
	return nil
}
