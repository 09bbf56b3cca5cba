package postgres

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"pollux/internal/session"
)

//go:embed schema3.sql
var schema3 string

const (
	// requestPoll is how often a process with turns looks for requests to any of
	// them. LISTEN would need a second connection, and one that no pooler shares.
	requestPoll = 250 * time.Millisecond
	replyPoll   = 25 * time.Millisecond
	// requestLife is how long a sender waits.
	requestLife = 15 * time.Second

	// heldKeys yields the keys of the sessions that have a writer. It takes no lock of theirs.
	heldKeys = `(SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND granted
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`
)

// relay passes requests through a table.
type relay struct {
	store *Store

	mu         sync.Mutex
	attendants map[string]*attendant // by session id
	timer      *time.Timer           // nil unless a poll is due or under way
}

type attendant struct {
	handle   func([]byte) []byte
	handling sync.WaitGroup
	taken    map[int64]bool // by ticket
}

// Relay returns a way to the turns of other processes, on any machine. A process needs only one.
func (s *Store) Relay() session.Relay { return &relay{store: s, attendants: map[string]*attendant{}} }

func (r *relay) Attend(id string, handle func([]byte) []byte) (leave func(), err error) {
	a := &attendant{handle: handle, taken: map[int64]bool{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.attendants[id] = a; r.timer == nil {
		r.timer = time.AfterFunc(requestPoll, r.poll)
	}
	return func() {
		r.mu.Lock()
		if r.attendants[id] == a {
			delete(r.attendants, id)
		}
		if len(r.attendants) == 0 && r.timer != nil && r.timer.Stop() {
			r.timer = nil
		}
		r.mu.Unlock()
		a.handling.Wait()
	}, nil
}

// poll leaves it to the writers to report an outage.
func (r *relay) poll() {
	writers := &r.store.writers
	find := sql(`SELECT ticket, key, id, request FROM pollux.requests JOIN pollux.sessions ON key = session
		WHERE reply = '' AND sent > clock_timestamp() - $1 * interval '1 millisecond'`, requestLife.Milliseconds(),
	).each(func(found row) {
		if key := found.int(1); writers.has(key) && r.store.conn.holds(key) {
			r.take(string(found[2]), found.int(0), bytes.Clone(found[3]))
		}
	})
	_ = writers.submit(nil, &job{statement: find})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer = nil; len(r.attendants) > 0 {
		r.timer = time.AfterFunc(requestPoll, r.poll)
	}
}

func (r *relay) take(id string, ticket int64, request []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.attendants[id]
	if a == nil || a.taken[ticket] {
		return
	}
	a.taken[ticket] = true
	a.handling.Go(func() {
		reply := sql(`UPDATE pollux.requests SET reply = $2 WHERE ticket = $1`, ticket, a.handle(request))
		// The sender reports a reply that never comes.
		r.store.tryCommit(reply)
	})
}

// tryCommit is for what is not worth a wait on a server that has stalled.
func (s *Store) tryCommit(statement statement) {
	atOnce := make(chan struct{})
	close(atOnce)
	_ = s.attempt(context.Background(), atOnce, func(ctx context.Context, c *conn) error { return c.commit(ctx, statement) })
}

func (r *relay) Send(ctx context.Context, id string, request []byte) (reply []byte, err error) {
	s, ticket := r.store, rand.Int64()
	err = s.do(ctx, func(ctx context.Context, c *conn) error {
		return c.commit(ctx, sql(`DELETE FROM pollux.requests WHERE sent < clock_timestamp() - interval '1 minute'`),
			sql(`INSERT INTO pollux.requests (ticket, session, request) SELECT $3, key, $4 FROM pollux.sessions
				WHERE namespace = $1 AND id = $2 ON CONFLICT DO NOTHING`, s.namespace, id, ticket, request))
	})
	if err != nil {
		return nil, err
	}
	defer s.tryCommit(sql(`DELETE FROM pollux.requests WHERE ticket = $1`, ticket)) // or a later sender does
	return r.await(ctx, ticket)
}

func (r *relay) await(ctx context.Context, ticket int64) (reply []byte, err error) {
	// A turn's lock goes just before its last reply comes.
	const grace = time.Second
	sent, lastHeld := time.Now(), time.Now()
	find := sql(`SELECT reply, session IN `+heldKeys+` FROM pollux.requests WHERE ticket = $1`, ticket).each(func(found row) {
		if reply = bytes.Clone(found[0]); found.bool(1) {
			lastHeld = time.Now()
		}
	})
	for {
		switch err := r.store.do(ctx, func(ctx context.Context, c *conn) error { return c.look(ctx, find) }); {
		case err != nil || len(reply) > 0:
			return reply, err
		case time.Since(lastHeld) > grace:
			return nil, session.ErrUnattended
		case time.Since(sent) > requestLife:
			return nil, errors.New("the turn's process does not answer")
		}
		select {
		case <-time.After(replyPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
