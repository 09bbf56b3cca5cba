// Package parallel spreads numbered jobs over the processor's cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1 on at most limit goroutines, its own among them, and
// starts no call once ctx has ended. A goroutine passes the same scratch to all of
// its calls, so that they can reuse a buffer.
func Each[S any](ctx context.Context, n, limit int, do func(scratch *S, i int)) {
	var taken atomic.Int64
	work := func() {
		var scratch S
		for i := int(taken.Add(1)); i <= n && ctx.Err() == nil; i = int(taken.Add(1)) {
			do(&scratch, i-1)
		}
	}
	var others sync.WaitGroup
	defer others.Wait()
	for range min(n, limit, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
}
