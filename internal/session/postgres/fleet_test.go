//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"pollux/internal/session"
	"pollux/internal/session/postgres/pgtest"
	st "pollux/internal/session/storetest"
)

func lockMany(t *testing.T, store *Store, n int) (refs []session.Ref, writers []session.Writer) {
	for range n {
		ref := st.Create(t, store)
		w := st.Lock(t, store, ref)
		t.Cleanup(func() { w.Close() })
		refs, writers = append(refs, ref), append(writers, w)
	}
	return refs, writers
}

// each calls do for all items at once.
func each[T any](t *testing.T, items []T, do func(int, T) error) {
	t.Helper()
	errs := make([]error, len(items))
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { errs[i] = do(i, item) })
	}
	all.Wait()
	st.Must(t, errs...)
}

func TestStatementsDoNotMultiply(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "fsync=off")
	bouncer := server.Bouncer(t, 2)
	for _, n := range []int{100, 400, 1000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			database, proxy := server.Database(t), pgtest.NewProxy(t, bouncer)
			url := pgtest.URL(proxy.Address, database)
			store, follower := open(t, url, ""), open(t, url, "")
			store.limits.fresh = time.Hour
			// atMost allows a number of statements, and more for each second, which a busy machine only lowers.
			atMost := func(what string, fixed, eachSecond int, work func()) {
				proxy.Statements.Store(0)
				start := time.Now()
				work()
				got, seconds := int(proxy.Statements.Load()), time.Since(start).Seconds()
				t.Logf("%s: %d statements in %.1f s", what, got, seconds)
				if limit := fixed + int(float64(eachSecond)*seconds); got == 0 || got > limit {
					t.Errorf("%s took %d statements, and may take %d", what, got, limit)
				}
			}
			refs, writers := lockMany(t, store, n)
			answer := st.Answer("Hello.")
			atMost("four writes each", 4*n*3+10, 1, func() {
				each(t, writers, func(_ int, w session.Writer) error {
					return errors.Join(w.Append(st.Prompt("hello")), w.Draft(answer), w.Draft(answer), w.Append(answer))
				})
			})
			atMost("one write among the waiting", 6, 1, func() { st.Must(t, writers[0].Append(st.Prompt("alone"))) })

			relay := store.Relay()
			var leaves []func()
			atMost("waiting", 10, 13, func() {
				for _, ref := range refs {
					leave, err := relay.Attend(ref.ID, nil)
					st.Must(t, err)
					leaves = append(leaves, leave)
				}
				for time.Sleep(time.Second); proxy.Statements.Load() == 0; {
					time.Sleep(requestPoll)
				}
			})
			for _, leave := range leaves {
				leave()
			}

			var tails []session.Tail
			for _, ref := range refs {
				tails = append(tails, follower.Relay().Tail(ref))
			}
			follow := func(times int) {
				each(t, tails, func(_ int, tail session.Tail) error {
					for range times {
						if growth, err := tail.Next(t.Context()); err != nil || !growth.Attended {
							return errors.Join(errors.New("the turn was lost from sight"), err)
						}
					}
					return nil
				})
			}
			follow(1)
			atMost("following", 10, 53, func() { follow(20) })

			atMost("unlocking", 3*n+10, 1, func() { each(t, writers, func(_ int, w session.Writer) error { return w.Close() }) })
			st.Equal(t, server.Admin(t, database, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0")
		})
	}
}

func TestIdleStoresMakeRoom(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "max_connections=6", "superuser_reserved_connections=2")
	url := pgtest.URL(server.Address, server.Database(t))
	stores := make([]*Store, 20)
	for i := range stores {
		stores[i] = open(t, url, "")
		stores[i].limits.idle, stores[i].limits.outage = 50*time.Millisecond, time.Minute
	}
	refs, writers := lockMany(t, stores[0], 1)
	busy := stores[0].conn
	for range 2 {
		each(t, stores, func(_ int, store *Store) error { return turnWithSubagent(t, store) })
	}
	st.Must(t, writers[0].Append(st.Prompt("a turn is not idle")), stores[0].do(t.Context(), func(_ context.Context, c *conn) error {
		st.Equal(t, c == busy, true)
		return nil
	}))
	st.Equal(t, len(st.Read(t, stores[1], refs[0]).Records), 1)
}
