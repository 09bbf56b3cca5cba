package postgres

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// conn is a connection and the sessions' advisory locks that it holds.
//
// While it holds any, a transaction stays open, which makes a pooler keep this
// client on one server connection and end that with the client. Writes commit
// on the same connection with COMMIT AND CHAIN, so that a process never waits
// for a second connection while it holds a first.
//
// A lock is taken for the transaction, so that a refusal or an error frees it.
// The next commit hands it to the connection, after which it costs nothing.
type conn struct {
	pg       *pgconn.PgConn
	limits   *limits
	watchdog *watchdog
	locks    map[int64]bool // by key; true once it is the connection's
	fresh    []int64        // those that are still the transaction's
	freed    []int64        // no longer in locks, but the connection's until the next commit
}

// keep makes a lock that this transaction has taken outlast it.
func (c *conn) keep(key int64) {
	if i := slices.Index(c.freed, key); i >= 0 {
		c.freed, c.locks[key] = slices.Delete(c.freed, i, i+1), true
	} else if !c.holds(key) {
		c.fresh, c.locks[key] = append(c.fresh, key), false
	}
}

func (c *conn) holds(key int64) bool {
	_, held := c.locks[key]
	return held
}

// free gives a lock up at the next commit.
func (c *conn) free(key int64) {
	if c.locks[key] {
		c.freed = append(c.freed, key)
	} else {
		c.fresh = slices.DeleteFunc(c.fresh, func(fresh int64) bool { return fresh == key })
	}
	delete(c.locks, key)
}

// look runs statements that only read, and starts no transaction for them.
func (c *conn) look(ctx context.Context, statements ...statement) error {
	if c.inTransaction() {
		return c.query(ctx, statements...)
	}
	_, err := c.roundTrip(ctx, statements...)
	return err
}

// query runs statements in one round trip and leaves the transaction open.
func (c *conn) query(ctx context.Context, statements ...statement) error {
	return c.transact(ctx, statements)
}

// commit runs statements and commits, in one round trip. It keeps the locks
// named in c.locks and frees any other.
func (c *conn) commit(ctx context.Context, statements ...statement) error {
	var ending []statement
	if len(c.freed) > 0 {
		ending = append(ending, sql(`SELECT count(pg_advisory_unlock(key)) FROM unnest($1) key`, c.freed))
	}
	if len(c.fresh) > 0 {
		ending = append(ending, sql(`SELECT count(pg_advisory_lock(key)) FROM unnest($1) key`, c.fresh))
	}
	if len(c.locks) > 0 {
		ending = append(ending, sql(`COMMIT AND CHAIN`), c.settings())
	} else {
		ending = append(ending, sql(`COMMIT`))
	}
	if err := c.transact(ctx, statements, ending...); err != nil {
		return err
	}
	for _, key := range c.fresh {
		c.locks[key] = true
	}
	c.fresh, c.freed = nil, nil
	return nil
}

// rejection is the server's error for one of the statements that a caller gave.
type rejection struct {
	error
	index int
}

func (r rejection) Unwrap() error { return r.error }

// transact keeps the connection's locks after a [rejection]. After any other
// failure they are in doubt, and go with the connection.
func (c *conn) transact(ctx context.Context, statements []statement, ending ...statement) error {
	var opening []statement
	if !c.inTransaction() {
		opening = []statement{sql(`BEGIN ISOLATION LEVEL READ COMMITTED`), c.settings()}
	}
	completed, err := c.roundTrip(ctx, slices.Concat(opening, statements, ending)...)
	if err == nil {
		return nil
	}
	if index := completed - len(opening); 0 <= index && index < len(statements) && rejected(err) {
		err = rejection{err, index}
		for _, key := range c.fresh {
			delete(c.locks, key)
		}
		if c.fresh = nil; len(c.locks) > 0 {
			if _, failed := c.roundTrip(ctx, sql(`ROLLBACK AND CHAIN`), c.settings()); failed == nil {
				return err
			}
		}
	}
	c.close()
	return err
}

// rejected reports whether the server answered with an error and goes on.
func rejected(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.SeverityUnlocalized == "ERROR"
}

// settings last for one transaction, so none reaches a pooler's other clients.
func (c *conn) settings() statement {
	return sql(`SELECT set_config('idle_in_transaction_session_timeout', $1, true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
		strconv.FormatInt(c.limits.lease.Milliseconds(), 10))
}

func (c *conn) inTransaction() bool { return c.pg.TxStatus() != 'I' }

// roundTrip returns how many of the statements succeeded.
func (c *conn) roundTrip(ctx context.Context, statements ...statement) (completed int, err error) {
	var batch pgconn.Batch
	size := 0
	for i, s := range statements {
		s.addTo(&batch, i > 0 && s.text == statements[i-1].text)
		size += s.size()
	}
	err = c.watchdog.watch(ctx, c.limits.silence, size, func(ctx context.Context, heard func()) error {
		results := c.pg.ExecBatch(ctx, &batch)
		for results.NextResult() {
			rows := results.ResultReader()
			for rows.NextRow() {
				if onRow := statements[completed].onRow; onRow != nil {
					onRow(rows.Values())
					heard()
				}
			}
			if _, err := rows.Close(); err == nil { // its error is also that of results
				completed++
			}
		}
		return results.Close()
	})
	return completed, err
}

func (c *conn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	_ = c.pg.Close(ctx)
	// After an error the driver closes in the background, which may take long.
	_ = c.pg.Conn().Close()
	c.locks, c.fresh, c.freed = nil, nil, nil
}
