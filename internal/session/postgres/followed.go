package postgres

import (
	"context"
	"sync"
	"time"
)

// followPoll is the least time between two looks at the sessions that a process follows.
const followPoll = 20 * time.Millisecond

// followed lets any number of tails share one query.
type followed struct {
	mu     sync.Mutex
	next   *survey // nil until a tail waits for one
	latest time.Time

	// The store's turn guards these.
	held   map[int64]bool
	heldAt time.Time
}

// survey finds where sessions that have a writer end.
type survey struct {
	keys []int64
	done chan struct{}
	seqs map[int64]int64
	err  error
}

// unchanged reports whether a session still ends at seq and had a writer within [lockPoll].
func (s *Store) unchanged(ctx context.Context, key, seq int64) (bool, error) {
	f := &s.followed
	f.mu.Lock()
	if f.next == nil {
		f.next = &survey{done: make(chan struct{}), seqs: map[int64]int64{}}
		time.AfterFunc(followPoll-time.Since(f.latest), s.survey)
	}
	next := f.next
	next.keys = append(next.keys, key)
	f.mu.Unlock()
	select {
	case <-next.done:
		return next.err == nil && next.seqs[key] == seq, next.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (s *Store) survey() {
	f := &s.followed
	f.mu.Lock()
	survey := f.next
	f.next, f.latest = nil, time.Now()
	f.mu.Unlock()
	defer close(survey.done)
	// A follower outlasts a restart of the server, as the writer does.
	survey.err = s.retry(nil, func() error {
		return s.attempt(context.Background(), nil, func(ctx context.Context, c *conn) error {
			var statements []statement
			if time.Since(f.heldAt) >= lockPoll {
				f.held, f.heldAt = map[int64]bool{}, time.Now()
				statements = append(statements, sql(heldKeys).each(func(r row) { f.held[r.int(0)] = true }))
			}
			return c.look(ctx, append(statements, sql(`SELECT key, seq FROM pollux.sessions WHERE key = ANY ($1)`, survey.keys).each(func(r row) {
				if f.held[r.int(0)] {
					survey.seqs[r.int(0)] = r.int(1)
				}
			}))...)
		})
	})
}
