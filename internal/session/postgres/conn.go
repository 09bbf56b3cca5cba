package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// conn is a connection and the session locks that it holds.
//
// The locks are advisory locks of a transaction that stays open, which makes a
// pooler keep this client on one server connection and end that with the
// client. Writes commit on the same connection with COMMIT AND CHAIN, so that a
// process never waits for a second connection while it holds a first.
type conn struct {
	pg       *pgconn.PgConn
	limits   *limits
	watchdog *watchdog
	locks    []int64
}

// query runs statements in one round trip and leaves the transaction open.
func (c *conn) query(ctx context.Context, statements ...statement) error {
	if !c.inTransaction() {
		statements = slices.Concat([]statement{sql(`BEGIN ISOLATION LEVEL READ COMMITTED`), c.settings()}, statements)
	}
	err := c.roundTrip(ctx, statements...)
	if err != nil {
		c.close() // the locks went with the transaction
	}
	return err
}

// commit runs statements and commits, in one round trip. It keeps the locks
// named in c.locks and frees any other.
func (c *conn) commit(ctx context.Context, statements ...statement) error {
	if len(c.locks) == 0 {
		return c.query(ctx, append(statements, sql(`COMMIT`))...)
	}
	// Locks of the connection bridge the instant between two transactions.
	var before, after []statement
	for _, key := range c.locks {
		before = append(before, sql(`SELECT pg_advisory_lock($1)`, key))
		after = append(after, sql(`SELECT pg_advisory_xact_lock($1), pg_advisory_unlock($1)`, key))
	}
	return c.query(ctx, slices.Concat(statements, before, []statement{sql(`COMMIT AND CHAIN`), c.settings()}, after)...)
}

// settings last for one transaction, so none reaches a pooler's other clients.
func (c *conn) settings() statement {
	return sql(`SELECT set_config('idle_in_transaction_session_timeout', $1, true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
		strconv.FormatInt(c.limits.lease.Milliseconds(), 10))
}

func (c *conn) inTransaction() bool { return c.pg.TxStatus() != 'I' }

func (c *conn) roundTrip(ctx context.Context, statements ...statement) error {
	var batch pgconn.Batch
	size := 0
	for _, s := range statements {
		s.addTo(&batch)
		for _, arg := range s.args {
			if data, ok := arg.([]byte); ok {
				size += len(data)
			}
		}
	}
	return c.watchdog.watch(ctx, c.limits.silence, size, func(ctx context.Context, heard func()) error {
		results := c.pg.ExecBatch(ctx, &batch)
		for i := 0; results.NextResult(); i++ {
			rows := results.ResultReader()
			for rows.NextRow() {
				if onRow := statements[i].onRow; onRow != nil {
					onRow(rows.Values())
					heard()
				}
			}
			_, _ = rows.Close() // its error is also that of results
		}
		return results.Close()
	})
}

func (c *conn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	_ = c.pg.Close(ctx)
	// After an error the driver closes in the background, which may take long.
	_ = c.pg.Conn().Close()
	c.locks = nil
}

// IsURL reports whether text is meant as the URL of a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// parseURL never quotes the URL: where a malformed one has its password is anyone's guess.
func parseURL(url string) (*pgconn.Config, error) {
	const form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with special characters percent-encoded"
	_, rest, _ := strings.Cut(url, "://")
	// A raw @ or / would turn a part of the password into the host's name.
	if at := strings.LastIndexByte(rest, '@'); !IsURL(url) || at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, errors.New("the PostgreSQL URL must have the form " + form)
	}
	config, err := pgconn.ParseConfig(url)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the PostgreSQL URL names a file that cannot be read: %s", pathErr.Error())
	} else if err != nil {
		return nil, errors.New("the PostgreSQL URL or one of its options is not valid; it must have the form " + form)
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "pollux"
	}
	return config, nil
}
