//go:build unix

package pgtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pollux/internal/session/storetest"
)

// Password is that of the role "pollux", which owns the databases and is no superuser.
const Password = "s3cret-word"

// Server is a PostgreSQL cluster that lasts as long as a test.
type Server struct {
	Address string
	// Certificate is the file of the server's TLS certificate, which signs itself.
	Certificate string

	dir, bin  string
	owner     *syscall.Credential // nil unless the tests run as root, which neither program allows
	process   *process
	databases int
}

// Start creates and starts a cluster, with settings such as "fsync=off". Without
// PostgreSQL it skips the test, or fails it if POLLUX_REQUIRE_POSTGRES is set.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{Address: freeAddress(t), bin: filepath.Dir(find(t, "initdb", "/usr/lib/postgresql/*/bin"))}
	var err error
	// Unlike t.TempDir, this is within the reach of another user.
	s.dir, err = os.MkdirTemp("", "pollux-pg")
	storetest.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(s.dir) })
	if os.Getuid() == 0 {
		nobody, err := user.Lookup("nobody")
		storetest.Must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		storetest.Must(t, os.Chown(s.dir, uid, gid))
	}
	initdb := s.command(filepath.Join(s.bin, "initdb"), "-D", "data", "-U", "admin", "-E", "UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	s.writeCertificate(t)
	_, port, _ := net.SplitHostPort(s.Address)
	settings = append(settings, "listen_addresses='127.0.0.1'", "unix_socket_directories=''", "ssl=on", "port="+port)
	s.write(t, "data/postgresql.auto.conf", strings.Join(settings, "\n")+"\n")
	s.write(t, "data/pg_hba.conf", "host all all 127.0.0.1/32 scram-sha-256\n")
	single := s.command(filepath.Join(s.bin, "postgres"), "--single", "-D", "data", "postgres")
	single.Stdin = strings.NewReader(fmt.Sprintf("ALTER ROLE admin PASSWORD '%s'\nCREATE ROLE pollux LOGIN PASSWORD '%[1]s'\n", Password))
	storetest.Must(t, single.Run())
	t.Cleanup(func() { s.Kill() })
	s.Revive(t)
	return s
}

// Kill stops the server without letting it save anything.
func (s *Server) Kill() { s.process.stop(syscall.SIGQUIT) }

// Revive starts the server, and waits until it has recovered.
func (s *Server) Revive(t testing.TB) {
	t.Helper()
	s.process = start(t, s.command(filepath.Join(s.bin, "postgres"), "-D", "data"), URL(s.Address, "postgres"))
}

// Database creates an empty database and returns its name.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	s.databases++
	name := fmt.Sprint("test", s.databases)
	s.Admin(t, "postgres", "CREATE DATABASE "+name+" OWNER pollux")
	return name
}

// Admin runs SQL as a superuser, and returns the last statement's first value, if any.
func (s *Server) Admin(t testing.TB, database, sql string) string {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), strings.Replace(URL(s.Address, database), "pollux:", "admin:", 1))
	storetest.Must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	storetest.Must(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

// Bouncer starts a PgBouncer that pools transactions over at most size
// connections to each database, and returns its address.
func (s *Server) Bouncer(t testing.TB, size int) string {
	t.Helper()
	program, address := find(t, "pgbouncer", "/usr/sbin"), freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	_, serverPort, _ := net.SplitHostPort(s.Address)
	s.write(t, "users.txt", fmt.Sprintf("%q %q\n", "pollux", Password))
	s.write(t, "pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = %d
max_client_conn = 500
log_connections = 0
log_disconnections = 0
`, serverPort, port, size))
	bouncer := start(t, s.command(program, "pgbouncer.ini"), URL(address, "postgres"))
	t.Cleanup(func() { bouncer.stop(syscall.SIGKILL) })
	return address
}

// URL returns the URL of a database, without TLS.
func URL(address, database string) string {
	return "postgres://pollux:" + Password + "@" + address + "/" + database + "?sslmode=disable"
}

// find looks for a program on PATH and then where Debian puts it.
func find(t testing.TB, name, debian string) string {
	t.Helper()
	candidates, _ := filepath.Glob(filepath.Join(debian, name))
	for _, candidate := range append([]string{name}, candidates...) {
		if path, err := exec.LookPath(candidate); err == nil {
			path, err = filepath.EvalSymlinks(path)
			storetest.Must(t, err)
			return path
		}
	}
	if os.Getenv("POLLUX_REQUIRE_POSTGRES") != "" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed; .ci/postgres installs it", name)
	return ""
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *Server) write(t testing.TB, name, text string) {
	path := filepath.Join(s.dir, name)
	storetest.Must(t, os.WriteFile(path, []byte(text), 0o600))
	if s.owner != nil {
		storetest.Must(t, os.Chown(path, int(s.owner.Uid), int(s.owner.Gid)))
	}
}

func (s *Server) writeCertificate(t testing.TB) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	storetest.Must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour)}
	template.Subject.CommonName = "pgtest"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	storetest.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	storetest.Must(t, err)
	s.write(t, "data/server.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	s.write(t, "data/server.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	s.Certificate = filepath.Join(s.dir, "data/server.crt")
}

type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// start runs a server and waits until url takes connections.
func start(t testing.TB, cmd *exec.Cmd, url string) *process {
	t.Helper()
	var output strings.Builder
	cmd.Stderr = &output
	storetest.Must(t, cmd.Start())
	p := &process{cmd, make(chan struct{})}
	go func() { _ = cmd.Wait(); close(p.exited) }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, url)
		if err == nil {
			conn.Close(ctx)
			return p
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ctx.Done():
			p.stop(syscall.SIGKILL)
		case <-p.exited:
		}
		t.Fatalf("%s did not start: %v\n%s", cmd.Path, err, &output)
	}
}

func (p *process) stop(signal os.Signal) {
	if p != nil {
		_ = p.cmd.Process.Signal(signal)
		<-p.exited
	}
}
