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
	"net"
	"slices"
	"strconv"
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
}

// Store is a [session.Store] in a database.
type Store struct {
	// LocalSecrets, if set before use, keeps the blobs that may not enter the database.
	LocalSecrets session.Blobs

	config    func() (*pgconn.Config, error)
	namespace string
	limits    limits
	watchdog  watchdog

	turn    chan struct{} // holds a value while the fields below are in use
	conn    *conn         // nil before first use
	checked bool          // the schema is known to be current
	closed  bool
	writers map[int64]bool // by key; the server cannot tell one connection's writers apart
}

// New returns the store at a postgres:// URL. It sees only the sessions of one
// namespace, of which "" is the default. It does no I/O.
func New(url, namespace string) *Store {
	s := &Store{
		config:    sync.OnceValues(func() (*pgconn.Config, error) { return parseURL(url) }),
		namespace: namespace,
		limits: limits{
			lease: 30 * time.Second, silence: 30 * time.Second, connect: 10 * time.Second,
			hurried: 2 * time.Second, outage: 10 * time.Second, fresh: 10 * time.Millisecond,
		},
		turn:    make(chan struct{}, 1),
		writers: map[int64]bool{},
	}
	s.watchdog.limits = &s.limits
	return s
}

// Close ends the connection, which frees every session.
func (s *Store) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.closed = true; s.conn != nil {
		s.conn.close()
	}
	return nil
}

var errClosed = errors.New("the store is closed")

// operation is work on the connection. It must be safe to repeat.
type operation func(ctx context.Context, c *conn) error

// do runs op when it is the caller's turn, and explains its failure.
func (s *Store) do(ctx context.Context, op operation) error {
	return s.explain(s.attempt(ctx, op))
}

func (s *Store) attempt(ctx context.Context, op operation) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.closed {
		return errClosed
	}
	if s.connected() {
		shielded := ctx
		if len(s.conn.locks) > 0 {
			// Cancelling would close the connection, and other turns' locks with it.
			shielded = context.WithoutCancel(ctx)
			defer s.watchdog.heed(ctx)()
		}
		// A connection may have been cut at any time since its last use.
		if err := op(shielded, s.conn); err == nil || s.connected() || !transient(err) {
			return err
		}
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	return op(ctx, s.conn)
}

// retry rides out a short outage, unless cancelled is closed.
func (s *Store) retry(cancelled <-chan struct{}, op operation) error {
	giveUp := time.Now().Add(s.limits.outage)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := s.attempt(context.Background(), op)
		if err == nil || !transient(err) || time.Now().After(giveUp) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-cancelled:
			return err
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
		pg, err = pgconn.ConnectConfig(ctx, config)
		return err
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	s.conn = &conn{pg: pg, limits: &s.limits, watchdog: &s.watchdog}
	if !s.checked {
		if err := s.conn.checkSchema(ctx); err != nil {
			s.conn.close()
			return err
		}
		s.checked = true
	}
	return nil
}

// transient reports whether a new connection might succeed where err came from.
func transient(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		const tooManyConnections, idleTooLong = "53300", "25P03"
		connection, shutdown := strings.HasPrefix(pgErr.Code, "08"), strings.HasPrefix(pgErr.Code, "57P")
		return connection || shutdown || pgErr.Code == tooManyConnections || pgErr.Code == idleTooLong
	}
	for _, final := range []error{errClosed, errFenced, errSilent, context.Canceled} {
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
	return "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
}

func (s *Store) location(id string) string { return s.String() + "#" + id }

// position tells a session from an earlier one that had the same id.
func position(key, seq int64) session.Position { return session.Position(key<<32 + seq) }
