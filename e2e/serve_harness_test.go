//go:build unix

package e2e

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

// served is `pollux serve` behind a relay, which keeps its address over restarts and can cut connections.
type served struct {
	*world
	args []string
	url  string // the relay's
	cmd  *exec.Cmd
	// stderr gets all that the server wrote there, once it has ended.
	stderr chan string

	mu      sync.Mutex
	address string // the server's own
	down    bool   // the relay takes no connections
	conns   []net.Conn
	tap     io.Writer // gets a copy of what the relay carries
}

func (w *world) serve(args ...string) *served {
	w.t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &served{world: w, args: args, tap: io.Discard, url: "ws://" + listener.Addr().String() + "/acp"}
	s.start()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.relay(conn)
		}
	}()
	w.t.Cleanup(func() {
		listener.Close()
		s.stop(syscall.SIGKILL)
	})
	return s
}

func (s *served) start() {
	s.t.Helper()
	s.cmd, s.stderr = s.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, s.args...)...), make(chan string, 1)
	reader, writer, err := os.Pipe()
	check(err)
	s.cmd.Stderr = writer
	check(s.cmd.Start())
	writer.Close()
	lines := bufio.NewReader(reader)
	first, _ := lines.ReadString('\n')
	_, address, serving := strings.Cut(strings.TrimSuffix(first, "/acp\n"), "://")
	if !serving {
		s.t.Fatalf("the server said %q", first)
	}
	go func(stderr chan string) {
		defer reader.Close()
		rest, _ := io.ReadAll(lines)
		stderr <- first + string(rest)
	}(s.stderr)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.address = address
}

// stop returns the exit status.
func (s *served) stop(signal syscall.Signal) int {
	s.mu.Lock()
	s.address = "" // another test's server may get the port
	s.mu.Unlock()
	_ = s.cmd.Process.Signal(signal) // it may have ended
	_ = s.cmd.Wait()
	return s.cmd.ProcessState.ExitCode()
}

func (s *served) restart(signal syscall.Signal) {
	s.stop(signal)
	s.start()
}

func (s *served) relay(near net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down || s.address == "" {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", s.address)
	if err != nil {
		near.Close()
		return
	}
	s.conns = append(s.conns, near, far)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		source := io.TeeReader(ends[1], s.tap)
		go func() {
			_, _ = io.Copy(ends[0], source)
			ends[0].Close()
		}()
	}
}

// cut drops every connection, with whatever was on its way.
func (s *served) cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
	s.conns = nil
}

// unplugged runs f while no client can reach the server.
func (s *served) unplugged(f func()) {
	set := func(down bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.down = down
	}
	set(true)
	s.cut()
	f()
	set(false)
}

// bridged returns an editor that reaches the server through a bridge.
func (s *served) bridged() *editor { return s.editor("--connect", s.url) }

// token returns the one that the server generated.
func (s *served) token() string {
	return decode[struct{ Token string }](s.read("~/.pollux/serve/credentials.json")).Token
}
