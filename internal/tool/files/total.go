package files

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"pollux/internal/fs/walk"
)

// maxCounted bounds the second pass that a total takes, since a search stops as soon as it has enough.
const maxCounted = 100_000

// hintTime bounds a search that only adds a total or a suggestion to a result.
var hintTime = 500 * time.Millisecond

// total adds up what the counters find in places, as "120" or "at least 100000".
// It is known to be at least atLeast. Each worker gets a counter of its own.
func total(ctx context.Context, places []place, atLeast int, newCounter func(context.Context, place) func(*walk.Entry) int) string {
	ctx, cancel := context.WithTimeout(ctx, hintTime)
	defer cancel()
	var sum atomic.Int64
	_, err := collect(ctx, places, 1, func(p place) walk.Visitor[struct{}] {
		count := newCounter(ctx, p)
		return func(e *walk.Entry, none []struct{}) ([]struct{}, error) {
			if sum.Add(int64(count(e))) >= maxCounted {
				cancel()
			}
			return none, nil
		}
	})
	text := strconv.Itoa(max(atLeast, int(min(sum.Load(), maxCounted))))
	if err != nil {
		return "at least " + text
	}
	return text
}

func countEntries(context.Context, place) func(*walk.Entry) int {
	return func(*walk.Entry) int { return 1 }
}

func countFiles(context.Context, place) func(*walk.Entry) int {
	return func(e *walk.Entry) int {
		if e.Type.IsDir() {
			return 0
		}
		return 1
	}
}
