package host

import (
	"context"
	"sync"
)

// queues run functions in the order given, one at a time for each key. An
// empty queue has no goroutine and takes no memory.
type queues struct {
	mu      sync.Mutex
	byKey   map[string]*queue
	running sync.WaitGroup
}

type queue struct {
	waiting []func()      // the first is running
	moved   chan struct{} // if not nil, is closed when that one ends
}

// push never blocks. It returns the length of the queue.
func (q *queues) push(key string, f func()) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if existing := q.byKey[key]; existing != nil {
		existing.waiting = append(existing.waiting, f)
		return len(existing.waiting)
	}
	if q.byKey == nil {
		q.byKey = map[string]*queue{}
	}
	fresh := &queue{waiting: []func(){f}}
	q.byKey[key] = fresh
	q.running.Go(func() {
		for next := f; next != nil; next = q.advance(key, fresh) {
			next()
		}
	})
	return 1
}

func (q *queues) advance(key string, one *queue) (next func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if one.moved != nil {
		close(one.moved)
	}
	one.waiting[0] = nil
	if one.waiting, one.moved = one.waiting[1:], nil; len(one.waiting) == 0 {
		delete(q.byKey, key)
		return nil
	}
	return one.waiting[0]
}

// await returns when a queue holds no more than limit functions, or ctx ends.
func (q *queues) await(ctx context.Context, key string, limit int) {
	for ctx.Err() == nil {
		q.mu.Lock()
		one := q.byKey[key]
		if one == nil || len(one.waiting) <= limit {
			q.mu.Unlock()
			return
		}
		if one.moved == nil {
			one.moved = make(chan struct{})
		}
		moved := one.moved
		q.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
		}
	}
}
