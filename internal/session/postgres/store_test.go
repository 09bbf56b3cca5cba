//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/postgres/pgtest"
	st "pollux/internal/session/storetest"
)

func open(t testing.TB, url, namespace string) *Store {
	store := New(url, namespace)
	t.Cleanup(func() { store.Close() })
	return store
}

func TestContract(t *testing.T) {
	t.Parallel()
	// The store must not depend on the server's defaults.
	server := pgtest.Start(t, "default_transaction_isolation=serializable", "synchronous_commit=off")
	database := server.Database(t)
	// All tests share the database, so they also show that namespaces keep them apart.
	run := func(t *testing.T, url string) {
		st.Run(t, func(t *testing.T) st.Open {
			home := t.TempDir()
			return func() session.Store {
				store := open(t, url, t.Name())
				store.LocalSecrets = jsonl.New(home).SecretsFor(url)
				return store
			}
		})
	}
	t.Run("TLS", func(t *testing.T) {
		run(t, strings.Replace(pgtest.URL(server.Address, database), "disable", "verify-full&sslrootcert="+server.Certificate, 1))
	})
	t.Run("PgBouncer", func(t *testing.T) {
		run(t, pgtest.URL(server.Bouncer(t, 2), database))
		st.Equal(t, server.Admin(t, database, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0")
	})
}

func TestSchema(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for name, address := range map[string]func(*testing.T) string{
		"fifty start together":           func(*testing.T) string { return server.Address },
		"fifty share a pool of just two": func(t *testing.T) string { return server.Bouncer(t, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			database := server.Database(t)
			url := pgtest.URL(address(t), database)
			var all sync.WaitGroup
			for range 50 {
				all.Go(func() {
					if err := turnWithSubagent(t, open(t, url, "")); err != nil {
						t.Error(err)
					}
				})
			}
			all.Wait()
			st.Equal(t, server.Admin(t, database, "SELECT count(*) FROM pollux.entries"), "200")
			st.Equal(t, server.Admin(t, database, "SELECT string_agg(version::text, ',') FROM pollux.version"), "3")
		})
	}
	t.Run("the first one is migrated by ten at once", func(t *testing.T) {
		database := server.Database(t)
		url := pgtest.URL(server.Address, database)
		ref, records := firstSchema(t, server, database)
		var all sync.WaitGroup
		for range 10 {
			all.Go(func() {
				if _, err := open(t, url, "").List(t.Context(), session.Query{}); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		usesEveryTable(t, open(t, url, ""), ref, records)
		st.Equal(t, server.Admin(t, database, "SELECT (SELECT count(*) FROM pollux.blobs) + (SELECT count(*) FROM pollux.holds)"), "0")
	})
	t.Run("a role that only has grants keeps them", func(t *testing.T) {
		database := server.Database(t)
		url := pgtest.URL(server.Address, database)
		ref, records := firstSchema(t, server, database)
		server.Admin(t, database, `CREATE ROLE "the app" LOGIN PASSWORD '`+pgtest.Password+`'; GRANT USAGE ON SCHEMA pollux TO "the app";
			GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pollux TO "the app"`)
		app := open(t, strings.Replace(url, "pollux:", "the%20app:", 1), "")
		_, err := app.Read(t.Context(), ref)
		wantMessage(t, err, "once as the role that owns")
		st.Read(t, open(t, strings.Replace(url, "pollux:", "admin:", 1), ""), ref)
		usesEveryTable(t, app, ref, records)
		st.Equal(t, server.Admin(t, database, "SELECT string_agg(DISTINCT tableowner, ',') FROM pg_tables WHERE schemaname = 'pollux'"), "pollux")
	})
	t.Run("a newer one is left alone", func(t *testing.T) {
		database := server.Database(t)
		url := pgtest.URL(server.Address, database)
		ref := st.Create(t, open(t, url, ""))
		server.Admin(t, database, "UPDATE pollux.version SET version = version + 1")
		_, _, err := open(t, url, "").Lock(t.Context(), ref, session.Unknown)
		wantMessage(t, err, "newer Pollux")
	})
	t.Run("a role that may not create one", func(t *testing.T) {
		url := pgtest.URL(server.Address, "postgres")
		_, err := open(t, url, "").List(t.Context(), session.Query{})
		wantMessage(t, err, "set up the schema: ERROR: permission denied")
		server.Admin(t, "postgres", "CREATE SCHEMA pollux AUTHORIZATION pollux")
		st.Create(t, open(t, url, ""))
	})
}

// firstSchema sets a database up as the first release did, with one session.
func firstSchema(t *testing.T, server *pgtest.Server, database string) (session.Ref, []*session.Record) {
	server.Admin(t, database, `SET ROLE pollux; CREATE SCHEMA pollux; `+schema1+` UPDATE pollux.version SET version = 1`)
	old, records := open(t, pgtest.URL(server.Address, database), ""), st.Turns(2, 10)
	old.checked = true
	// Today's Create fills a column that came later.
	server.Admin(t, database, "ALTER TABLE pollux.sessions ADD turn text")
	ref := st.Create(t, old, records...)
	server.Admin(t, database, "ALTER TABLE pollux.sessions DROP turn")
	return ref, records
}

func usesEveryTable(t *testing.T, store *Store, ref session.Ref, records []*session.Record) {
	next := st.Prompt("after the upgrade")
	st.Append(t, store, ref, next)
	st.Equal(t, st.Read(t, store, ref).Records, append(records, next))
	st.Put(t, store.Blobs(), ref.ID, []byte("contents"))
	st.Equal(t, st.Has(t, store.Blobs(), ref.ID, []byte("contents")), true)
	_, err := store.Relay().Send(t.Context(), ref.ID, []byte("anyone?"))
	st.Equal(t, errors.Is(err, session.ErrUnattended), true)
	st.Must(t, store.Delete(t.Context(), ref))
}

// turnWithSubagent writes to a second session while it holds a first.
func turnWithSubagent(t *testing.T, store *Store) error {
	for range 2 {
		header := session.NewHeader("", st.Project)
		end, err := store.Create(t.Context(), header)
		if err != nil {
			return err
		}
		w, _, err := store.Lock(t.Context(), session.Ref{ID: header.ID}, end)
		if err != nil {
			return err
		}
		defer w.Close()
		if err := w.Append(st.Prompt("hello")); err != nil {
			return err
		}
	}
	return nil
}

// wantMessage also checks what no error may say.
func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	message := fmt.Sprint(err)
	if err == nil || !strings.Contains(message, want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	if errors.Is(err, session.ErrNotFound) || strings.Contains(message, "not found") || strings.Contains(message, "s3cret") {
		t.Fatalf("the error misleads or leaks: %v", err)
	}
}

func TestErrorsNameTheCauseAndNotThePassword(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := pgtest.URL(server.Address, server.Database(t))
	check := func(url, want string) {
		t.Helper()
		store, ref := open(t, url, ""), session.Ref{ID: "any"}
		_, readErr := store.Read(t.Context(), ref)
		_, listErr := store.List(t.Context(), session.Query{})
		_, createErr := store.Create(t.Context(), session.NewHeader("", st.Project))
		_, _, lockErr := store.Lock(t.Context(), ref, session.Unknown)
		for _, err := range []error{readErr, listErr, createErr, lockErr, store.Delete(t.Context(), ref)} {
			wantMessage(t, err, want)
		}
	}
	check(strings.Replace(url, "-word", "-wrong", 1), "password authentication failed")
	check(pgtest.URL(server.Address, "absent"), `database "absent" does not exist`)
	check(strings.Replace(url, "disable", "verify-full", 1), "certificate")
	check(strings.Replace(url, "disable", "verify-full&sslrootcert="+server.Certificate+".gone", 1), "server.crt.gone")
	check(strings.Replace(url, "disable", "sideways", 1), "not valid")
	for _, password := range []string{"a@s3cret", "1/s3cret", "1?s3cret", "s3cret%zz"} {
		check(strings.Replace(url, pgtest.Password, password, 1), "percent-encoded")
	}
	check(strings.Replace(url, "postgres:", "mysql:", 1), "must have the form")
	server.Kill()
	check(url, "the session store at postgres://"+server.Address+"/test1 failed")
}

func TestNamespacesAreApart(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := pgtest.URL(server.Address, server.Database(t))
	ours, theirs, prompt := open(t, url, "o'urs"), open(t, url, ""), st.Prompt("secret")
	ref := st.Create(t, ours, prompt)
	_, readErr := theirs.Read(t.Context(), ref)
	_, _, lockErr := theirs.Lock(t.Context(), ref, session.Unknown)
	for _, err := range []error{readErr, lockErr, theirs.Delete(t.Context(), ref)} {
		st.Equal(t, errors.Is(err, session.ErrNotFound), true)
	}

	w := st.Lock(t, ours, ref)
	defer w.Close()
	_, err := theirs.Create(t.Context(), session.NewHeader(ref.ID, st.Project))
	st.Must(t, err)
	st.Append(t, theirs, ref, st.Prompt("same id"))
	st.Must(t, theirs.Delete(t.Context(), ref))
	st.Equal(t, st.Read(t, ours, ref).Records, []*session.Record{prompt})
}
