package postgres

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

var (
	errSilent = errors.New("the server did not answer in time; if it is behind a pooler, the pool may be full")
	// errHurried is transient, because the cancel may have been another session's.
	errHurried = errors.New("the server did not answer, and a cancel ended the wait")
)

// watchdog gives up on a silent server, and sooner while anyone who shares the
// connection has cancelled.
type watchdog struct {
	limits    *limits
	cancelled atomic.Int32
}

// heed makes the watchdog impatient from when ctx ends until done is called.
func (w *watchdog) heed(ctx context.Context) (done func()) {
	stop := context.AfterFunc(ctx, func() { w.cancelled.Add(1) })
	return func() {
		if !stop() {
			w.cancelled.Add(-1)
		}
	}
}

// watch runs an exchange that sends size bytes and calls heard on each sign of
// life, however long the whole of it takes.
func (w *watchdog) watch(ctx context.Context, patience time.Duration, size int, exchange func(ctx context.Context, heard func()) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	start := time.Now()
	var quietFrom atomic.Int64
	quietFrom.Store(int64(time.Duration(size) * time.Microsecond)) // a megabyte a second
	soonest := min(w.limits.hurried, patience)
	defer time.AfterFunc(soonest, func() {
		for ; ctx.Err() == nil; time.Sleep(soonest / 20) {
			if quiet := time.Since(start) - time.Duration(quietFrom.Load()); quiet >= patience {
				cancel(errSilent)
			} else if quiet >= soonest && w.cancelled.Load() > 0 {
				cancel(errHurried)
			}
		}
	}).Stop()
	err := exchange(ctx, func() { quietFrom.Store(max(quietFrom.Load(), int64(time.Since(start)))) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
