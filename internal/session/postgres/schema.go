package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed schema1.sql
var schema1 string

//go:embed schema2.sql
var schema2 string

// migrations take the schema from each version to the next. One that has been
// released never changes.
func migrations() []string { return []string{schema1, schema2, schema3} }

// migrationLock lies just below the sessions' own locks.
const migrationLock int64 = 0x706c7578<<32 - 1

var errNewerSchema = errors.New("the database was set up by a newer Pollux; upgrade to use it")

// checkSchema costs one query unless there is something to migrate.
func (c *conn) checkSchema(ctx context.Context) error {
	const undefinedTable, insufficientPrivilege = "42P01", "42501"
	var version int64
	err := c.look(ctx, readVersion(&version))
	if err != nil && !hasCode(err, undefinedTable) {
		return err
	}
	switch latest := int64(len(migrations())); {
	case version > latest:
		return errNewerSchema
	case version < latest:
		if err := c.migrate(ctx); hasCode(err, insufficientPrivilege) && version > 0 {
			return fmt.Errorf("upgrade the schema: %w; run pollux --list-sessions once as the role that owns the schema pollux and its tables", err)
		} else if hasCode(err, insufficientPrivilege) {
			return fmt.Errorf("set up the schema: %w; have an administrator run CREATE SCHEMA pollux AUTHORIZATION this role", err)
		} else if err != nil {
			return fmt.Errorf("set up the schema: %w", err)
		}
	}
	return nil
}

func hasCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}

func readVersion(version *int64) statement {
	return sql(`SELECT version FROM pollux.version`).each(func(r row) { *version = r.int(0) })
}

// migrate is one transaction, for which processes that start together queue.
func (c *conn) migrate(ctx context.Context) error {
	var hasSchema, hasTables bool
	err := c.query(ctx,
		sql(`SELECT pg_advisory_xact_lock($1)`, migrationLock),
		sql(`SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'pollux'),
			EXISTS (SELECT FROM pg_tables WHERE schemaname = 'pollux' AND tablename = 'version')`,
		).each(func(r row) { hasSchema, hasTables = r.bool(0), r.bool(1) }))
	var version int64
	if err == nil && hasTables {
		err = c.query(ctx, readVersion(&version))
	} else if err == nil && !hasSchema {
		// IF NOT EXISTS would need the right to create one even where it exists.
		err = c.query(ctx, sql(`CREATE SCHEMA pollux`))
	}
	if err != nil {
		return err
	}
	if version > int64(len(migrations())) {
		return errNewerSchema
	}
	for _, script := range migrations()[version:] {
		if err := c.query(ctx, sql(`DO $script$ BEGIN `+script+` UPDATE pollux.version SET version = version + 1; END $script$`)); err != nil {
			return err
		}
	}
	return c.commit(ctx, sql(shareNewTables))
}

// shareNewTables gives the tables that this transaction has created the owner
// and the grants of the log's, so that whoever could take a turn still can.
const shareNewTables = `DO $$ DECLARE command text; BEGIN
	FOR command IN
		WITH log AS (SELECT * FROM pg_class WHERE oid = 'pollux.entries'::regclass),
		new AS (SELECT c.oid::regclass AS name FROM pg_class c, log WHERE c.relnamespace = log.relnamespace AND c.relkind = 'r'
			AND c.oid IN (SELECT typrelid FROM pg_type WHERE xmin = pg_current_xact_id()::xid))
		SELECT format('ALTER TABLE %s OWNER TO %s', name, relowner::regrole) FROM new, log
		UNION ALL
		SELECT format('GRANT %s ON %s TO %s', CASE privilege_type WHEN 'INSERT' THEN 'INSERT, UPDATE, DELETE' ELSE 'SELECT' END,
			name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
		FROM new, log, aclexplode(relacl) WHERE privilege_type IN ('SELECT', 'INSERT')
	LOOP EXECUTE command; END LOOP;
END $$`
