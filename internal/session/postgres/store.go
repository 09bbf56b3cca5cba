// Package postgres keeps sessions in PostgreSQL, so that any machine can take
// the next turn. A store uses one connection, whatever it is doing.
// docs/postgres.md describes the locks, the schema and the costs.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pollux/internal/session"
)

// limits are the store's times, which docs/postgres.md states.
type limits struct {
	lease   time.Duration // a silent writer keeps its sessions this long
	silence time.Duration // a silent server is waited for this long
	hurried time.Duration // and this long after a cancel
	connect time.Duration // unless the URL has connect_timeout
	outage  time.Duration // a write is tried again for this long
	fresh   time.Duration // a write proves the lock for this long
	idle    time.Duration // a connection without locks is kept this long
}

// Store is a [session.Store] in a database.
type Store struct {
	// LocalSecrets, if set before use, keeps the blobs that may not enter the database.
	LocalSecrets session.Blobs

	config    func() (database, error)
	namespace string
	limits    limits
	watchdog  watchdog
	writers   writers
	followed  followed

	turn    chan struct{} // whoever takes its value may use the fields below
	conn    *conn         // nil before first use
	idle    *time.Timer   // likewise
	checked bool          // the schema is known to be current
	closed  bool
}

// New returns the store at a postgres:// URL. It sees only the sessions of one
// namespace, of which "" is the default. It does no I/O.
func New(url, namespace string) *Store {
	s := &Store{
		config:    sync.OnceValues(func() (database, error) { return parseURL(url) }),
		namespace: namespace,
		limits: limits{
			lease: 30 * time.Second, silence: 30 * time.Second, connect: 10 * time.Second,
			hurried: time.Second, outage: 10 * time.Second, fresh: 10 * time.Millisecond, idle: 2 * time.Second,
		},
		turn: make(chan struct{}, 1),
	}
	s.watchdog.limits, s.watchdog.stalled = &s.limits, make(chan struct{})
	s.writers.store, s.writers.open = s, map[int64]*writer{}
	s.turn <- struct{}{}
	return s
}

// Close ends the connection, which frees every session.
func (s *Store) Close() error {
	s.watchdog.closing.Store(true)
	<-s.turn
	defer func() { s.turn <- struct{}{} }()
	if s.closed = true; s.conn != nil {
		s.idle.Stop()
		s.conn.close()
	}
	return nil
}

// closeIdle leaves the server's connections to processes that have a use for them.
func (s *Store) closeIdle() {
	select {
	case <-s.turn:
		if s.connected() && len(s.conn.locks) == 0 {
			s.conn.close()
		}
		s.turn <- struct{}{}
	default: // whoever has the turn sets the timer again
	}
}

var errClosed = errors.New("the store is closed")

// operation is work on the connection. It must be safe to repeat.
type operation func(ctx context.Context, c *conn) error

// do runs op when it is the caller's turn, and explains its failure.
func (s *Store) do(ctx context.Context, op operation) error {
	return s.explain(s.attempt(ctx, ctx.Done(), op))
}

// attempt gives up when ctx ends, unless that would cost other turns their
// locks. Once cancelled is closed, it does not wait for a server that has stalled.
func (s *Store) attempt(ctx context.Context, cancelled <-chan struct{}, op operation) error {
	if _, err := await(ctx, &s.watchdog, cancelled, s.turn); err != nil {
		return err
	}
	defer s.endTurn()
	return s.run(ctx, cancelled, op)
}

func (s *Store) endTurn() {
	if s.connected() {
		s.idle.Reset(s.limits.idle)
	}
	s.turn <- struct{}{}
}

// run is [Store.attempt] for one who has the turn.
func (s *Store) run(ctx context.Context, cancelled <-chan struct{}, op operation) error {
	if s.closed {
		return errClosed
	}
	s.watchdog.cancelled = cancelled
	if s.connected() {
		shielded := ctx
		if len(s.conn.locks) > 0 {
			shielded = context.WithoutCancel(ctx)
		}
		// A connection may have been cut at any time since its last use.
		if err := op(shielded, s.conn); err == nil || s.connected() || !transient(err) || errors.Is(err, errHurried) {
			return err
		}
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	return op(ctx, s.conn)
}

// retry rides out a short outage, unless cancelled is closed.
func (s *Store) retry(cancelled <-chan struct{}, try func() error) error {
	var giveUp time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := try()
		if giveUp.IsZero() {
			giveUp = time.Now().Add(s.limits.outage)
		}
		if err == nil || !transient(err) || !time.Now().Before(giveUp) {
			return s.explain(err)
		}
		select {
		case <-time.After(pause):
		case <-cancelled:
			return s.explain(err)
		}
	}
}

func (s *Store) connected() bool { return s.conn != nil && !s.conn.pg.IsClosed() }

func (s *Store) connect(ctx context.Context) error {
	config, err := s.config()
	if err != nil {
		return err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, s.limits.connect)
	var pg *pgconn.PgConn
	// The driver applies the time limit, to each of the URL's hosts in turn.
	err = s.watchdog.watch(ctx, math.MaxInt64, 0, func(ctx context.Context, _ func()) (err error) {
		// Idle processes soon make room on a server that is full.
		for giveUp := time.Now().Add(s.limits.outage); ; {
			if pg, err = pgconn.ConnectConfig(ctx, config.Config); !full(err) || time.Now().After(giveUp) {
				return err
			}
			select {
			case <-time.After(50*time.Millisecond + rand.N(400*time.Millisecond)):
			case <-ctx.Done():
			}
		}
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	s.conn = &conn{pg: pg, limits: &s.limits, watchdog: &s.watchdog, locks: map[int64]bool{}}
	if s.idle == nil {
		s.idle = time.AfterFunc(s.limits.idle, s.closeIdle)
	}
	if !s.checked {
		if err := s.conn.checkSchema(ctx); err != nil {
			s.conn.close()
			return err
		}
		s.checked = true
	}
	return nil
}

// full reports whether the server, or PgBouncer, has no room for another connection.
func full(err error) bool {
	const tooManyConnections = "53300"
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (pgErr.Code == tooManyConnections || strings.Contains(pgErr.Message, "max_client_conn"))
}

// transient reports whether another attempt might succeed where err came from.
func transient(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		const connection, deadlock, interrupted, idleTooLong = "08", "40", "57", "25P03"
		return full(err) || slices.ContainsFunc([]string{connection, deadlock, interrupted, idleTooLong},
			func(class string) bool { return strings.HasPrefix(pgErr.Code, class) })
	}
	for _, final := range []error{errClosed, errFenced, errSilent, session.ErrNotFound, context.Canceled} {
		if errors.Is(err, final) {
			return false
		}
	}
	return true
}

// explain passes on the contract's own errors, and says of any other where it happened.
func (s *Store) explain(err error) error {
	for _, known := range []error{nil, session.ErrNotFound, session.ErrExists, session.ErrBusy, session.ErrNewer, context.Canceled} {
		if errors.Is(err, known) {
			return err
		}
	}
	if _, urlErr := s.config(); urlErr != nil {
		return urlErr
	}
	// The driver repeats itself for every address and TLS mode that it tried.
	var causes []string
	for line := range strings.Lines(err.Error()) {
		causes = append(causes, strings.TrimSpace(line))
	}
	// On these words, whatever they are about, clients start a blank session.
	cause := strings.ReplaceAll(strings.Join(slices.Compact(causes), " "), "not found", "missing")
	return fmt.Errorf("the session store at %s failed: %s", s, cause)
}

// String returns the URL without its credentials and options.
func (s *Store) String() string {
	config, err := s.config()
	if err != nil {
		return "PostgreSQL"
	}
	return config.name
}

func (s *Store) location(id string) string { return s.String() + "#" + id }

// position tells a session from an earlier one that had the same id.
func position(key, seq int64) session.Position { return session.Position(key<<32 + seq) }
