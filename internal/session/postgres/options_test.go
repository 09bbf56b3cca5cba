//go:build unix

package postgres

import (
	"context"
	"net"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"pollux/internal/session"
	"pollux/internal/session/postgres/pgtest"
	st "pollux/internal/session/storetest"
)

func TestOptionsOfLibpq(t *testing.T) {
	server := pgtest.Start(t)
	database := server.Database(t)
	_, port, _ := net.SplitHostPort(server.Address)
	at := func(host, options string) string {
		return "postgres://pollux:" + pgtest.Password + "@" + host + "/" + database + "?port=" + port + "&" + options
	}
	// seen returns what the server says of the connection.
	seen := func(url string) (facts string) {
		t.Helper()
		st.Must(t, open(t, url, "").do(t.Context(), func(ctx context.Context, c *conn) error {
			return c.look(ctx, sql(`SELECT current_setting('application_name') || ' ' || coalesce(version, 'plain')
				FROM pg_stat_ssl WHERE pid = pg_backend_pid()`).each(func(r row) { facts = string(r[0]) }))
		}))
		return facts
	}
	const local = "127.0.0.1"
	verify := "sslmode=verify-full&sslrootcert=" + server.Certificate
	for url, want := range map[string]string{
		at(local, "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000"): "pollux TLSv1.3",
		at(local, "gssencmode=prefer&gsslib=gssapi&gssdelegation=0&krbsrvname=postgres&sslcompression=0&sslcrl="):   "pollux TLSv1.3",
		at(local, "sslmode=disable&gssencmode=disable&replication=false&client_encoding=auto&requiressl=0"):         "pollux plain",
		at(local, "fallback_application_name=spare&ssl_max_protocol_version=TLSv1.2"):                               "spare TLSv1.2",
		at(local, "fallback_application_name=spare&application_name=own&requiressl=1&sslmode=require"):              "own TLSv1.3",
		at("db.invalid", "hostaddr="+local):                                              "pollux TLSv1.3",
		at("a.invalid,a.invalid", "load_balance_hosts=random&hostaddr="+local+","+local): "pollux TLSv1.3",
		at("", verify+"&hostaddr="+local):                                                "pollux TLSv1.3",
		at("%2Ftmp", verify+"&hostaddr="+local):                                          "pollux TLSv1.3",
	} {
		st.Equal(t, seen(url), want)
	}
	refused := func(url, want string) {
		t.Helper()
		_, err := open(t, url, "").List(t.Context(), session.Query{})
		wantMessage(t, err, want)
	}
	for _, option := range []string{
		"gssencmode=require", "gssencmode=s3cret", "sslcrl=a", "sslcrldir=a", "requirepeer=a", "requiressl=1", "replication=database",
		"scram_client_key=s3cret", "scram_server_key=s3cret", "oauth_issuer=a", "oauth_client_id=a", "oauth_client_secret=s3cret", "oauth_scope=a",
		"keepalives_idle=soon", "hostaddr=name.invalid", "hostaddr=127.0.0.1,127.0.0.1", "ssl_min_protocol_version=SSLv3", "load_balance_hosts=yes",
	} {
		name, _, _ := strings.Cut(option, "=")
		refused(at(local, option), "the PostgreSQL option "+name)
	}
	refused(at("db.invalid", verify+"&hostaddr="+local), "db.invalid") // the certificate is checked against the name
	refused(at(local, "sslmode=require&ssl_min_protocol_version=TLSv1.3&ssl_max_protocol_version=TLSv1.2"), "tls")

	for options, want := range map[string]bool{"keepalives=0": false, "keepalives_count=3": true} {
		store := open(t, at(local, "sslmode=disable&"+options), "")
		st.Must(t, store.do(t.Context(), func(_ context.Context, c *conn) error {
			socket, err := c.pg.Conn().(*net.TCPConn).SyscallConn()
			st.Must(t, err)
			return socket.Control(func(fd uintptr) {
				on, _ := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_KEEPALIVE)
				count, _ := unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_KEEPCNT)
				st.Equal(t, []bool{on != 0, count == 3}, []bool{want, want})
			})
		}))
	}

	t.Setenv("PGGSSENCMODE", "require")
	refused(at(local, "sslmode=require"), "PGGSSENCMODE")
	st.Equal(t, seen(at(local, "gssencmode=disable")), "pollux TLSv1.3")
}
