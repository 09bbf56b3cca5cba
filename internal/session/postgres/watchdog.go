package postgres

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

var (
	errSilent  = errors.New("the server did not answer in time; if it is behind a pooler, the pool may be full")
	errHurried = errors.New("the server did not answer, and a cancel ended the wait")
)

// watchdog gives up on a silent server. Long before that it reports a stall,
// on which those who have cancelled stop waiting, and the others do not.
type watchdog struct {
	limits    *limits
	cancelled <-chan struct{} // of whoever has the store's turn
	closing   atomic.Bool     // counts as everyone's cancel

	mu      sync.Mutex
	stalled chan struct{} // closed from a stall until the next sign of life
}

func (w *watchdog) stall() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stalled
}

func (w *watchdog) setStalled(stalled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if was := isClosed(w.stalled); stalled && !was {
		close(w.stalled)
	} else if was && !stalled {
		w.stalled = make(chan struct{})
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// await receives from ready, unless ctx ends, or cancelled is closed and the server stalls.
func await[T any](ctx context.Context, w *watchdog, cancelled <-chan struct{}, ready <-chan T) (value T, err error) {
	var stalled <-chan struct{}
	for {
		select {
		case value = <-ready:
			return value, nil
		case <-ctx.Done():
			return value, ctx.Err()
		case <-cancelled:
			cancelled, stalled = nil, w.stall()
		case <-stalled:
			return value, errHurried
		}
	}
}

// watch runs an exchange that sends size bytes and calls heard on each sign of
// life, however long the whole of it takes.
func (w *watchdog) watch(ctx context.Context, patience time.Duration, size int, exchange func(ctx context.Context, heard func()) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var heard atomic.Bool
	tick, stopped := min(w.limits.hurried, patience)/20, make(chan struct{})
	timer := time.AfterFunc(tick, func() {
		defer close(stopped)
		// Ticks are counted, since time in which this process was paused is not the server's silence.
		for quiet := tick - time.Duration(size)*time.Microsecond; ; quiet += tick { // a megabyte a second
			if heard.Swap(false) {
				quiet = min(quiet, 0)
				w.setStalled(false)
			} else if quiet >= patience {
				cancel(errSilent)
			} else if quiet >= w.limits.hurried {
				if w.setStalled(true); isClosed(w.cancelled) || w.closing.Load() {
					cancel(errHurried)
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(tick):
			}
		}
	})
	err := exchange(ctx, func() { heard.Store(true) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if cancel(nil); !timer.Stop() {
		<-stopped
	}
	if !errors.Is(err, errHurried) {
		w.setStalled(false)
	}
	return err
}
