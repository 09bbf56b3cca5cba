package postgres

import (
	"cmp"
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
	id         string
	key, token int64
	firstSeq   int64           // where the log ended when it was locked
	cancelled  <-chan struct{} // the turn is, and so waits out no outage
	fenced     bool            // found on reconnecting; the store's turn guards it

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
	// The last line finds a write whose acknowledgement was lost.
	const text = `WITH fence AS (
			UPDATE pollux.sessions SET seq = $2, writer = $3, drafting = $4,
				updated = CASE WHEN $5 THEN updated ELSE $6 END,
				title = CASE WHEN $7 OR title = '' THEN $8 ELSE title END,
				listed = listed OR $9 AND parent = '', turn = CASE WHEN $13 THEN $14 ELSE turn END
			WHERE key = $1 AND seq = $2 - 1 RETURNING key
		), dropped AS (
			DELETE FROM pollux.entries WHERE session = (SELECT key FROM fence) AND seq >= $10 AND draft
		), added AS (INSERT INTO pollux.entries SELECT key, $2, $11, $12 FROM fence)
		SELECT key FROM fence
		UNION ALL SELECT key FROM pollux.sessions WHERE key = $1 AND seq = $2 AND writer = $3`
	err := w.persist(sql(text, w.key, seq, w.token, draftFrom != 0, summary.Updated.IsZero(), summary.Updated,
		renames, []byte(summary.Title), prompts, dropFrom, change.draft, change.lines, stated, string(state)))
	if err == nil {
		w.seq, w.draftFrom, w.written = seq, draftFrom, time.Now()
	}
	return err
}

// persist commits a statement that yields a row only if this writer is up to
// date, and rides out a short outage. The caller holds w.mu.
func (w *writer) persist(s statement) error {
	if w.closed {
		return errClosed
	} else if w.failure == nil {
		w.failure = w.store.retry(w.cancelled, func() error { return w.store.writers.submit(w.cancelled, &job{writer: w, statement: s}) })
	}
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
	return w.persist(sql(`SELECT key FROM pollux.sessions WHERE key = $1 AND seq = $2`, w.key, w.seq))
}

func (w *writer) End() session.Position {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure != nil {
		return session.Unknown
	}
	return position(w.key, w.seq)
}

// Close cannot fail: if the server does not answer, the session is freed when it does, or with the connection.
func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.closed = true
		w.store.writers.remove(w)
	}
	return nil
}
