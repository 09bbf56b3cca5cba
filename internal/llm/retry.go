package llm

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	defaultAttempts  = 10
	badReplyAttempts = 3
	firstDelay       = 250 * time.Millisecond
	longestDelay     = 30 * time.Second
	longestAskedWait = 5 * time.Minute
)

// Backoff paces the attempts at one request.
type Backoff struct {
	MaxAttempts int // 0 means 10

	failures, badReplies int
}

// Next counts a failure and returns how long to wait before the next attempt,
// or false if there should be none.
func (b *Backoff) Next(err error) (time.Duration, bool) {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Class != Transient && e.Class != BadReply && e.Class != Empty && e.Class != BadCall {
		return 0, false
	}
	b.failures++
	if e.Class != Transient {
		b.badReplies++
	}
	if b.failures >= cmp.Or(b.MaxAttempts, defaultAttempts) || b.badReplies >= badReplyAttempts || e.RetryAfter > longestAskedWait {
		return 0, false
	}
	delay := cmp.Or(e.RetryAfter, min(firstDelay<<min(b.failures-1, 10), longestDelay))
	// Jitter keeps a fleet that was limited together from returning together.
	return delay + rand.N(delay/10+1), true
}

// Sleep waits for d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
