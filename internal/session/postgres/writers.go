package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// One commit takes at most so many jobs, and no more once it has so many bytes.
const groupJobs, groupBytes = 200, 1 << 20

var (
	errStillLocked = errors.New("the connection was cut, and the session's lock could not be taken again")
	errRolledBack  = errors.New("the write was rolled back with one that the server rejected")
)

// writers are those of one store. They share a heartbeat, and what they submit
// while a commit is under way shares the next one.
type writers struct {
	store *Store

	mu       sync.Mutex
	open     map[int64]*writer // by key; the server cannot tell one connection's writers apart
	deserted chan struct{}     // closed when the last one leaves
	left     []int64           // keys whose locks are yet to be freed
	queue    []*job
	flushing bool
}

// job is a part of a commit. With no statement, it just waits for one.
type job struct {
	statement statement
	writer    *writer // if set, the statement needs its lock, and fails unless it yields a row

	result chan error
	over   atomic.Bool // it has its result, or nobody waits for one
}

func (j *job) finish(err error) {
	if !j.over.Swap(true) {
		j.result <- err
	}
}

func (ws *writers) has(key int64) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.open[key] != nil
}

// cancelOf returns the cancel of ctx or, if it has none, that of the session's turn.
func (ws *writers) cancelOf(ctx context.Context, id string) <-chan struct{} {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ctx.Done() == nil {
		for _, w := range ws.open {
			if w.id == id {
				return w.cancelled
			}
		}
	}
	return ctx.Done()
}

func (ws *writers) add(w *writer) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.open[w.key] = w; len(ws.open) == 1 {
		ws.deserted = make(chan struct{})
		go ws.heartbeat(ws.deserted)
	}
}

func (ws *writers) remove(w *writer) {
	ws.mu.Lock()
	delete(ws.open, w.key)
	if ws.left = append(ws.left, w.key); len(ws.open) == 0 {
		close(ws.deserted)
	}
	ws.mu.Unlock()
	_ = ws.submit(w.cancelled, &job{})
}

func (ws *writers) heartbeat(deserted <-chan struct{}) {
	for {
		select {
		case <-deserted:
			return
		case <-time.After(ws.store.limits.lease / 3):
		}
		// An outage matters only if it lasts until the next write, which reports it.
		if errors.Is(ws.submit(deserted, &job{}), errClosed) {
			return
		}
	}
}

// submit returns once j is committed. If it gives up after a cancel, j may still be.
func (ws *writers) submit(cancelled <-chan struct{}, j *job) error {
	j.result = make(chan error, 1)
	ws.mu.Lock()
	if ws.queue = append(ws.queue, j); !ws.flushing {
		ws.flushing = true
		go ws.flush()
	}
	ws.mu.Unlock()
	result, err := await(context.Background(), &ws.store.watchdog, cancelled, j.result)
	if err != nil {
		j.over.Store(true)
		return err
	}
	return result
}

func (ws *writers) flush() {
	for more := true; more; {
		ws.flushOnce()
		ws.mu.Lock()
		more = len(ws.queue) > 0
		ws.flushing = more
		ws.mu.Unlock()
	}
}

// flushOnce ends at least the jobs that are queued when it is called.
func (ws *writers) flushOnce() {
	s := ws.store
	<-s.turn
	defer s.endTurn()
	ws.mu.Lock()
	jobs, deserted, needed := ws.queue, ws.deserted, len(ws.open) > 0
	ws.queue = nil
	ws.mu.Unlock()
	var err error
	if needed {
		err = s.run(context.Background(), deserted, func(ctx context.Context, c *conn) error { return ws.commitAll(ctx, c, jobs) })
	} else if s.watchdog.cancelled = deserted; s.connected() && s.conn.inTransaction() {
		err = ws.commitAll(context.Background(), s.conn, jobs) // a new connection would have nothing to free
	}
	for _, j := range jobs {
		j.finish(err)
	}
}

func (ws *writers) commitAll(ctx context.Context, c *conn, jobs []*job) error {
	// The server plans once for a run of the same statement.
	slices.SortStableFunc(jobs, func(a, b *job) int { return strings.Compare(a.statement.text, b.statement.text) })
	for len(jobs) > 0 {
		n := 0
		for size := 0; n < min(len(jobs), groupJobs) && size < groupBytes; n++ {
			size += jobs[n].statement.size()
		}
		if err := ws.commit(ctx, c, jobs[:n]); err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	return nil
}

// commit finishes jobs, unless it returns an error that is not about any one of them.
func (ws *writers) commit(ctx context.Context, c *conn, jobs []*job) error {
	if err := ws.reconcile(ctx, c); err != nil {
		return err
	}
	var sent []*job
	var statements []statement
	results := make([]error, len(jobs))
	for i, j := range jobs {
		statement := j.statement
		switch w := j.writer; {
		case j.over.Load() || statement.text == "":
			continue
		case w == nil:
		case w.fenced:
			results[i] = errFenced
			continue
		case !c.holds(w.key):
			results[i] = errStillLocked
			continue
		default:
			results[i], statement = errFenced, statement.each(func(row) { results[i] = nil })
		}
		sent, statements = append(sent, j), append(statements, statement)
	}
	err := c.commit(ctx, statements...)
	if rejection, ok := errors.AsType[rejection](err); ok {
		// The others were rolled back with it.
		sent[rejection.index].finish(err)
		if c.pg.IsClosed() {
			return errRolledBack
		}
		return ws.commit(ctx, c, jobs)
	} else if err != nil {
		return err
	}
	for i, j := range jobs {
		j.finish(results[i])
	}
	return nil
}

// reconcile frees the locks of writers that have left, and takes again those
// that went with a connection, unless another process has written since.
func (ws *writers) reconcile(ctx context.Context, c *conn) error {
	ws.mu.Lock()
	for _, key := range ws.left {
		if ws.open[key] == nil {
			c.free(key)
		}
	}
	ws.left = nil
	var keys []int64
	lost := map[int64]*writer{}
	if len(c.locks) < len(ws.open) {
		for key, w := range ws.open {
			if !c.holds(key) && !w.fenced {
				keys, lost[key] = append(keys, key), w
			}
		}
	}
	ws.mu.Unlock()
	if len(keys) == 0 {
		return nil
	}
	locked, unchanged := map[int64]bool{}, map[int64]bool{}
	err := c.query(ctx,
		sql(`SELECT key, pg_try_advisory_xact_lock(key) FROM unnest($1) key`, keys).each(func(r row) { locked[r.int(0)] = r.bool(1) }),
		sql(`SELECT key, seq, writer FROM pollux.sessions WHERE key = ANY ($1)`, keys).each(func(r row) {
			w := lost[r.int(0)]
			unchanged[w.key] = r.int(1) == w.firstSeq || r.int(2) == w.token
		}))
	if err != nil {
		return err
	}
	for key, w := range lost {
		if w.fenced = !unchanged[key]; locked[key] && !w.fenced {
			c.keep(key)
		}
	}
	return nil
}
