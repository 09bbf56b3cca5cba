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

// survey finds the progress of sessions that have a writer.
type survey struct {
	keys  []int64
	done  chan struct{}
	found map[int64]progress
	err   error
}

type progress struct {
	seq  int64
	held time.Time // when the session was last seen to have a writer
}

// progressOf waits for the next survey. Its result is zero for a session without a writer.
func (s *Store) progressOf(ctx context.Context, key int64) (progress, error) {
	f := &s.followed
	f.mu.Lock()
	if f.next == nil {
		f.next = &survey{done: make(chan struct{}), found: map[int64]progress{}}
		time.AfterFunc(followPoll-time.Since(f.latest), s.survey)
	}
	next := f.next
	next.keys = append(next.keys, key)
	f.mu.Unlock()
	select {
	case <-next.done:
		return next.found[key], next.err
	case <-ctx.Done():
		return progress{}, ctx.Err()
	}
}

func (s *Store) survey() {
	f := &s.followed
	f.mu.Lock()
	survey := f.next
	f.next, f.latest = nil, time.Now()
	f.mu.Unlock()
	defer close(survey.done)
	survey.err = s.attempt(context.Background(), nil, func(ctx context.Context, c *conn) error {
		var statements []statement
		if time.Since(f.heldAt) >= lockPoll {
			f.held, f.heldAt = map[int64]bool{}, time.Now()
			statements = append(statements, sql(heldKeys).each(func(r row) { f.held[r.int(0)] = true }))
		}
		return c.look(ctx, append(statements, sql(`SELECT key, seq FROM pollux.sessions WHERE key = ANY ($1)`, survey.keys).each(func(r row) {
			if f.held[r.int(0)] {
				survey.found[r.int(0)] = progress{r.int(1), f.heldAt}
			}
		}))...)
	})
}
