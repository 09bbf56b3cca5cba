//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pollux/internal/session"
	"pollux/internal/session/postgres/pgtest"
	st "pollux/internal/session/storetest"
)

// scene is a session whose writer reaches the database through a proxy.
type scene struct {
	*testing.T
	proxy        *pgtest.Proxy
	store, rival *Store
	ref          session.Ref
}

const shortLease = 2 * time.Second

// inScenes runs a test directly on a server and through PgBouncer.
func inScenes(t *testing.T, tests map[string]func(scene)) {
	server := pgtest.Start(t)
	database := server.Database(t)
	for route, address := range map[string]func(*testing.T) string{
		"direct":    func(*testing.T) string { return server.Address },
		"PgBouncer": func(t *testing.T) string { return server.Bouncer(t, 20) },
	} {
		t.Run(route, func(t *testing.T) {
			address := address(t)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					s := scene{T: t, proxy: pgtest.NewProxy(t, address)}
					s.store, s.rival = open(t, pgtest.URL(s.proxy.Address, database), ""), open(t, pgtest.URL(address, database), "")
					s.store.limits.lease, s.rival.limits.lease = shortLease, shortLease
					s.store.limits.idle = time.Hour
					s.ref = st.Create(t, s.rival)
					test(s)
				})
			}
		})
	}
}

func (s scene) wantRecords(want ...*session.Record) {
	s.Helper()
	st.Equal(s, st.Read(s, s.rival, s.ref).Records, want)
}

// takeOver waits until the rival is the writer.
func (s scene) takeOver() session.Writer {
	s.Helper()
	for giveUp := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		w, _, err := s.rival.Lock(s.Context(), s.ref, session.Unknown)
		if !errors.Is(err, session.ErrBusy) || time.Now().After(giveUp) {
			st.Must(s, err)
			return w
		}
	}
}

func TestUnreliableNetwork(t *testing.T) {
	t.Parallel()
	inScenes(t, map[string]func(scene){
		"a lost request is sent again":                      func(s scene) { writesOnce(s, pgtest.LoseRequest) },
		"a lost acknowledgement doubles nothing":            func(s scene) { writesOnce(s, pgtest.LoseAnswer) },
		"a vanished writer is fenced":                       func(s scene) { isFenced(s, pgtest.Vanish) },
		"also one that was still sending":                   func(s scene) { isFenced(s, pgtest.VanishMidRequest) },
		"a waiting writer keeps its session":                keepsSession,
		"a closed connection frees it at once":              freesAtOnce,
		"a cancel waits out no outage":                      cancelsAtOnce,
		"nor a silent server":                               cancelsASilence,
		"and does not cut off the turn beside it":           cancelsAlone,
		"a rejected write fails only its own turn":          failsAlone,
		"a cut fences only the turn that was taken over":    regainsTheRest,
		"closing waits for no silent server":                closesInSilence,
		"a follower outlasts an outage":                     followsThroughOutage,
		"a delete is not denied for a lost acknowledgement": deletesOnce,
		"a turn's cost":                                     costs,
	})
}

func writesOnce(s scene, fault pgtest.Fault) {
	s.store.limits.lease, s.store.limits.fresh = time.Minute, 0 // so that the step takes the fault, and no heartbeat
	prompt, answer, header := st.Prompt("hello"), st.Answer("One, two."), session.NewHeader("", st.Project)
	st.Read(s, s.store, s.ref)
	s.proxy.Inject(fault)
	_, err := s.store.Create(s.Context(), header, prompt)
	st.Must(s, err)
	st.Equal(s, st.Read(s, s.rival, session.Ref{ID: header.ID}).Records, []*session.Record{prompt})

	w := st.Lock(s, s.store, s.ref)
	defer w.Close()
	for _, step := range []func() error{
		func() error { return w.Append(prompt) },
		w.Sync,
		func() error {
			_, err := session.Contents{Blobs: s.store.Blobs(), ID: s.ref.ID}.Put(s.Context(), []byte(s.ref.ID))
			return err
		},
		func() error {
			return s.store.Blobs().Put(s.Context(), s.ref.ID, session.Blob{Key: session.BlobKey([]byte(header.ID))})
		},
		func() error { return w.Draft(st.Piece(answer, "One,")) },
		func() error { return w.Draft(st.Piece(answer, " two.")) },
	} {
		before := s.proxy.Connections.Load()
		s.proxy.Inject(fault)
		st.Must(s, step())
		st.Equal(s, s.proxy.Connections.Load() > before, true)
	}
	s.wantRecords(prompt, answer)
	held, err := s.rival.Blobs().Keys(s.Context(), s.ref.ID)
	st.Must(s, err)
	st.Equal(s, len(held), 2)
	st.Equal(s, st.Has(s, s.rival.Blobs(), s.ref.ID, []byte(s.ref.ID)), true)
	s.proxy.Inject(fault)
	st.Must(s, w.Append(answer))
	s.wantRecords(prompt, answer)
	_, _, err = s.rival.Lock(s.Context(), s.ref, session.Unknown)
	st.Equal(s, errors.Is(err, session.ErrBusy), true)
}

func isFenced(s scene, fault pgtest.Fault) {
	s.store.limits.silence = 2 * shortLease
	shown, next := st.Answer("Shown."), st.Prompt("from the rival")
	w := st.Lock(s, s.store, s.ref)
	defer w.Close()
	st.Must(s, w.Draft(shown))
	s.proxy.Down.Store(true)
	s.proxy.Inject(fault) // on the next heartbeat
	rival := s.takeOver()
	st.Must(s, rival.Append(next), rival.Close())

	s.proxy.Down.Store(false)
	wantMessage(s.T, w.Append(st.Piece(shown, "Shown. And more.")), "another has changed the session")
	wantMessage(s.T, w.Sync(), "another has changed the session")
	st.Equal(s, w.End(), session.Unknown)
	s.wantRecords(shown, next)
}

func keepsSession(s scene) {
	const lease = 3 * shortLease // long enough for a busy machine to send its heartbeats
	s.store.limits.lease, s.rival.limits.lease = lease, lease
	w := st.Lock(s, s.store, s.ref)
	defer w.Close()
	for start := time.Now(); time.Since(start) < lease+time.Second; time.Sleep(100 * time.Millisecond) {
		_, _, err := s.rival.Lock(s.Context(), s.ref, session.Unknown)
		wantMessage(s.T, err, "busy")
	}
	st.Must(s, w.Append(st.Prompt("still here")))
	st.Equal(s, s.proxy.Connections.Load(), 1)
}

func freesAtOnce(s scene) {
	s.store.limits.lease, s.rival.limits.lease = time.Hour, time.Hour
	w := st.Lock(s, s.store, s.ref)
	defer w.Close()
	st.Must(s, w.Append(st.Prompt("last words")), s.store.conn.pg.Conn().Close())
	st.Must(s, s.takeOver().Close())
}

func cancelsAtOnce(s scene) {
	s.store.limits.lease, s.store.limits.outage = time.Hour, time.Hour
	ctx, cancel := context.WithCancel(s.Context())
	w, _, err := s.store.Lock(ctx, s.ref, session.Unknown)
	st.Must(s, err)
	defer w.Close()
	cancel()
	saved := st.Prompt("A cancelled turn is saved too.")
	st.Must(s, w.Append(saved))

	s.proxy.Down.Store(true)
	s.proxy.Inject(pgtest.LoseRequest)
	wantMessage(s.T, w.Append(st.Answer("Too late.")), "the session store at")
	s.wantRecords(saved)
}

func cancelsASilence(s scene) {
	s.store.limits.lease, s.store.limits.silence, s.store.limits.hurried = time.Hour, time.Hour, 100*time.Millisecond
	ctx, cancel := context.WithCancel(s.Context())
	w, _, err := s.store.Lock(ctx, s.ref, session.Unknown)
	st.Must(s, err)
	saved := st.Prompt("Before the silence.")
	st.Must(s, w.Append(saved))

	s.proxy.Down.Store(true)
	s.proxy.Inject(pgtest.Vanish)
	time.AfterFunc(3*s.store.limits.hurried, cancel)
	wantMessage(s.T, w.Append(st.Answer("Never shown.")), "the session store at")
	st.Equal(s, ctx.Err() != nil, true) // it waited until the cancel
	st.Must(s, w.Close())
	s.wantRecords(saved)
}

func (s scene) wantBusy(ref session.Ref) {
	s.Helper()
	_, _, err := s.rival.Lock(s.Context(), ref, session.Unknown)
	wantMessage(s.T, err, "busy")
}

func cancelsAlone(s scene) {
	s.store.limits.lease, s.store.limits.silence, s.store.limits.hurried = time.Hour, time.Hour, 100*time.Millisecond
	ctx, cancel := context.WithCancel(s.Context())
	other := st.Create(s, s.rival)
	cancelled, _, err := s.store.Lock(ctx, other, session.Unknown)
	st.Must(s, err)
	w, shown, prompt := st.Lock(s, s.store, s.ref), st.Prompt("shown"), st.Prompt("patient")
	defer w.Close()
	st.Must(s, cancelled.Append(shown))

	s.proxy.Frozen.Store(true)
	saved := make(chan error)
	go func() { saved <- w.Append(prompt) }()
	<-s.store.watchdog.stall()
	cancel()
	wantMessage(s.T, s.store.Blobs().Release(context.Background(), other.ID), "a cancel ended the wait")
	wantMessage(s.T, cancelled.Append(st.Answer("Never shown.")), "a cancel ended the wait")
	st.Must(s, cancelled.Close())

	s.proxy.Frozen.Store(false)
	st.Must(s, <-saved, w.Sync(), w.Append(prompt))
	st.Equal(s, s.proxy.Connections.Load(), 1)
	s.wantBusy(s.ref)
	st.Equal(s, st.Read(s, s.rival, other).Records, []*session.Record{shown})
	st.Append(s, s.rival, other, st.Prompt("it is free"))
}

func closesInSilence(s scene) {
	s.store.limits.silence, s.store.limits.hurried = time.Hour, 100*time.Millisecond
	st.Read(s, s.store, s.ref)
	s.proxy.Frozen.Store(true)
	read := make(chan error)
	go func() { _, err := s.store.Read(s.Context(), s.ref); read <- err }()
	<-s.store.watchdog.stall()
	st.Must(s, s.store.Close())
	wantMessage(s.T, <-read, "did not answer")
}

func followsThroughOutage(s scene) {
	s.store.limits.outage, s.rival.limits.lease = time.Minute, time.Hour
	w, tail, prompt := st.Lock(s, s.rival, s.ref), s.store.Relay().Tail(s.ref), st.Prompt("hello")
	next := func() session.Growth {
		growth, err := tail.Next(s.Context())
		st.Must(s, err)
		return growth
	}
	st.Equal(s, next().Attended, true)
	st.Must(s, w.Append(prompt), s.rival.conn.pg.Conn().Close())
	s.proxy.Down.Store(true)
	s.proxy.Inject(pgtest.LoseRequest)
	time.AfterFunc(2*lockPoll, func() { s.proxy.Down.Store(false) })
	st.Equal(s, next(), session.Growth{Records: []*session.Record{prompt}, Attended: true})

	st.Must(s, w.Sync(), w.Close())
	for next().Attended { // until it sees the writer go
	}
}

func failsAlone(s scene) {
	s.store.limits.lease, s.rival.limits.lease = time.Hour, time.Hour
	refs, writers := lockMany(s.T, s.store, 20)
	first, second := st.Prompt("first"), st.Prompt("second")
	each(s.T, writers, func(_ int, w session.Writer) error { return w.Append(first) })
	const failing = 7
	w := writers[failing].(*writer)
	st.Must(s, s.rival.do(s.Context(), func(ctx context.Context, c *conn) error {
		return c.commit(ctx, sql(`INSERT INTO pollux.entries VALUES ($1, $2, false, '')`, w.key, w.seq+1)) // in the way of its next write
	}))
	each(s.T, writers, func(i int, w session.Writer) error {
		if err := w.Append(second); i != failing {
			return err
		} else if err == nil || !strings.Contains(err.Error(), "duplicate key") {
			return fmt.Errorf("the rejected write ended with %w", err)
		}
		return nil
	})
	st.Equal(s, s.proxy.Connections.Load(), 1)
	for _, ref := range slices.Delete(refs, failing, failing+1) {
		st.Equal(s, st.Read(s, s.rival, ref).Records, []*session.Record{first, second})
		s.wantBusy(ref)
	}
}

func regainsTheRest(s scene) {
	s.store.limits.lease, s.rival.limits.lease = time.Hour, time.Hour
	overtaken := st.Lock(s, s.store, s.ref)
	defer overtaken.Close()
	refs, writers := lockMany(s.T, s.store, 5)
	st.Must(s, writers[0].Append(st.Prompt("before")), s.store.conn.pg.Conn().Close())
	rival, next := s.takeOver(), st.Prompt("from the rival")
	st.Must(s, rival.Append(next), rival.Close())

	each(s.T, writers, func(_ int, w session.Writer) error { return w.Sync() })
	st.Must(s, writers[0].Append(st.Prompt("after")))
	for _, ref := range refs {
		s.wantBusy(ref)
	}
	st.Must(s, s.takeOver().Close())
	wantMessage(s.T, overtaken.Append(st.Prompt("too late")), "another has changed the session")
	s.wantRecords(next)
}

func deletesOnce(s scene) {
	st.Read(s, s.store, s.ref)
	s.proxy.InjectAfter(1, pgtest.LoseAnswer) // the first request takes the locks
	st.Must(s, s.store.Delete(s.Context(), s.ref))
	st.Equal(s, s.proxy.Connections.Load() > 1, true)
	st.Equal(s, errors.Is(s.store.Delete(s.Context(), s.ref), session.ErrNotFound), true)
}

// costs holds the figures in docs/postgres.md.
func costs(s scene) {
	s.store.limits.lease, s.store.limits.fresh = time.Minute, time.Minute
	st.Must(s, s.store.do(s.Context(), func(context.Context, *conn) error { return nil }))
	const authentication, schemaCheck = 2, 1
	st.Equal(s, s.proxy.Requests.Swap(0), authentication+schemaCheck)
	seen := st.Read(s, s.store, s.ref).End
	st.Equal(s, s.proxy.Requests.Swap(0), 1)
	w, _, err := s.store.Lock(s.Context(), s.ref, seen)
	st.Must(s, err)
	answer := st.Answer("Hello.")
	st.Must(s, w.Append(st.Prompt("hello")), w.Sync(), w.Draft(answer), w.Append(answer), w.Sync(), w.Close())
	st.Equal(s, s.proxy.Requests.Load(), 5)
	st.Equal(s, s.proxy.Connections.Load(), 1)
}

func TestDatabaseCrash(t *testing.T) {
	t.Parallel()
	// With these settings a crash loses any commit that the store did not have flushed.
	server := pgtest.Start(t, "synchronous_commit=off", "wal_writer_delay=10s")
	database := server.Database(t)
	store := open(t, pgtest.URL(server.Address, database), "")
	store.limits.outage = time.Minute
	prompt, answer := st.Prompt("hello"), st.Answer("One, two.")
	ref := st.Create(t, store)
	w := st.Lock(t, store, ref)
	st.Must(t, w.Append(prompt), w.Draft(st.Piece(answer, "One,")))

	server.Kill()
	riddenOut := make(chan error)
	go func() { riddenOut <- w.Draft(st.Piece(answer, " two.")) }()
	server.Revive(t)
	st.Must(t, <-riddenOut)

	server.Kill()
	store.limits.outage = 0
	wantMessage(t, w.Append(st.Piece(answer, "One, two. Three.")), "connection refused")
	server.Revive(t)
	wantMessage(t, w.Append(st.Prompt("after a gap")), "connection refused")
	st.Must(t, w.Close())

	next := st.Prompt("again")
	st.Append(t, store, ref, next)
	st.Equal(t, st.Read(t, store, ref).Records, []*session.Record{prompt, answer, next})
	st.Equal(t, server.Admin(t, database, "SELECT count(*) FROM pollux.entries WHERE draft"), "0")

	// The rows are a log as the file store would write it, and damage to one stays local.
	server.Admin(t, database, `UPDATE pollux.entries SET lines = substr(lines, 1, 20) WHERE position('hello' IN lines) > 0`)
	log := st.Read(t, store, ref)
	st.Equal(t, log.Records, []*session.Record{answer, next})
	if len(log.Damage) != 1 || log.Damage[0].Line != 2 || strings.Contains(log.Damage[0].Location, pgtest.Password) {
		t.Errorf("damage is %+v", log.Damage)
	}
}
