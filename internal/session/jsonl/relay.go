package jsonl

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"pollux/internal/session"
)

// relay keeps these in the folder turns, under a digest of the session's id:
//
//	<digest>            empty; locked for as long as a process runs the turn
//	<digest>.socket     where that process is told the name of a request, and replies
//	<digest>.<ticket>   a request
//
// A sandboxed command may be able to read the folder and reach the socket, but
// never to write there. That is why a request is a file.
type relay struct{ *Store }

const (
	socketSuffix = ".socket"
	ticketLength = 16
	// longestSocketPath is the least that the systems allow.
	longestSocketPath = 103
	// ticketPatience is how long a caller has to name its request.
	ticketPatience = 5 * time.Second
	// socketPatience is how long a running turn may be without a socket.
	socketPatience = 2 * time.Second
	socketPause    = 2 * time.Millisecond
)

// Relay returns the way to the turns of other processes on this machine.
func (s *Store) Relay() session.Relay { return relay{s} }

func (s *Store) turnPath(id string) string {
	digest := sha256.Sum256([]byte(id))
	return filepath.Join(s.home, "turns", hex.EncodeToString(digest[:10]))
}

// attended reports whether a process is running a session's turn.
func (s *Store) attended(id string) bool {
	f, err := osDisk{}.Open(s.turnPath(id), os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	return isLocked(f.Fd())
}

// state returns the state of a session whose log ends with records.
func (s *Store) state(id string, records []*session.Record) session.State {
	state, _ := session.StateAfter(records...)
	if state != "" && !s.attended(id) {
		return session.StateInterrupted
	}
	return state
}

// forgetTurn removes what a killed process left of a session whose log the caller has locked.
func (s *Store) forgetTurn(id string) {
	_ = os.Remove(s.turnPath(id) + socketSuffix) // they hold nothing
	_ = os.Remove(s.turnPath(id))
}

func (r relay) Attend(id string, handle func([]byte) []byte) (leave func(), err error) {
	path := r.turnPath(id)
	mark, err := lockMark(path)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { listen(ctx, path, handle) }) // the turn need not wait for it
	return func() {
		stop()
		serving.Wait()
		_ = os.Remove(path) // it holds nothing
		mark.Close()
	}, nil
}

// listen serves requests until ctx ends. Without a socket the turn can still be
// watched, and Send says what is wrong.
func listen(ctx context.Context, path string, handle func([]byte) []byte) {
	socket := path + socketSuffix
	_ = os.Remove(socket) // a dead process's, if any
	var listener *net.UnixListener
	if atSocket(socket, func(name string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: name})
		return err
	}) != nil {
		return
	}
	listener.SetUnlinkOnClose(false) // its name may not be the path
	defer os.Remove(socket)
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var serving sync.WaitGroup
	defer serving.Wait()
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		serving.Go(func() { serve(ctx, conn, path, handle) })
	}
}

// lockMark outwaits those who only look at the lock, and the turn before.
func lockMark(path string) (mark *lockedFile, err error) {
	for range 1000 {
		switch mark, err = openLocked(osDisk{}, path, os.O_RDWR|os.O_CREATE); {
		case errors.Is(err, session.ErrBusy):
			time.Sleep(time.Millisecond)
		case errors.Is(err, fs.ErrNotExist):
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return nil, err
			}
		default:
			return mark, err
		}
	}
	return nil, fmt.Errorf("another process holds %s", path)
}

func serve(ctx context.Context, conn net.Conn, path string, handle func([]byte) []byte) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(ticketPatience))
	defer context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	})()
	ticket := make([]byte, ticketLength)
	if _, err := io.ReadFull(conn, ticket); err != nil || !session.ValidID(string(ticket)) {
		return
	}
	name := path + "." + string(ticket)
	if request, err := os.ReadFile(name); err == nil && os.Remove(name) == nil {
		_, _ = conn.Write(handle(request)) // the sender has gone
	}
}

// Send tries again for a while, since a turn has no socket as it begins and ends.
func (r relay) Send(ctx context.Context, id string, request []byte) ([]byte, error) {
	for started := time.Now(); ; time.Sleep(socketPause) {
		reply, err := send(ctx, r.turnPath(id), request)
		switch {
		case err == nil || ctx.Err() != nil:
			return reply, errors.Join(err, ctx.Err())
		case !r.attended(id):
			return nil, session.ErrUnattended
		case time.Since(started) > socketPatience:
			return nil, fmt.Errorf("the turn's process cannot be reached: %w", err)
		}
	}
}

func send(ctx context.Context, path string, request []byte) ([]byte, error) {
	ticket := rand.Text()[:ticketLength]
	defer os.Remove(path + "." + ticket)
	if err := os.WriteFile(path+"."+ticket, request, 0o600); err != nil {
		return nil, err
	}
	var conn net.Conn
	if err := atSocket(path+socketSuffix, func(name string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", name)
		return err
	}); err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, ticket); err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(conn)
	if err == nil && len(reply) == 0 {
		err = io.ErrUnexpectedEOF
	}
	return reply, err
}

// atSocket calls use with a name for path that fits in a socket's address, if there is one.
func atSocket(path string, use func(name string) error) error {
	if len(path) <= longestSocketPath {
		return use(path)
	} else if runtime.GOOS != "linux" {
		return fmt.Errorf("%s is too long a path for a socket; choose a shorter POLLUX_HOME", path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}
