package serve

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

const (
	// A peer has peerPatience to take each piece of a message, and to answer the ping that follows a pingPause.
	peerPatience = 30 * time.Second
	pingPause    = 30 * time.Second
	pieceSize    = 256 << 10
)

// lines is a WebSocket as a stream with one text message on each line.
// Its reader limits their length.
type lines struct {
	socket *websocket.Conn
	// onClose runs before any read or write reports that the peer has gone.
	onClose func()
	open    context.Context
	end     context.CancelFunc
	message io.Reader // the one being read
	// moved excuses a late answer to a ping, which may wait behind a long message.
	moved atomic.Bool
}

func newLines(socket *websocket.Conn, onClose func()) *lines {
	socket.SetReadLimit(-1)
	l := &lines{socket: socket, onClose: onClose}
	l.open, l.end = context.WithCancel(context.Background())
	time.AfterFunc(pingPause, l.ping)
	return l
}

// ping finds out a peer that vanished without closing, as a laptop does when it sleeps.
func (l *lines) ping() {
	ctx, cancel := context.WithTimeout(l.open, peerPatience)
	defer cancel()
	l.moved.Store(false)
	if l.socket.Ping(ctx) != nil && !l.moved.Load() {
		l.close()
	} else if l.open.Err() == nil {
		time.AfterFunc(pingPause, l.ping)
	}
}

func (l *lines) close() {
	l.onClose()
	l.end()
	_ = l.socket.CloseNow() // it may be closed already
}

// Read ends with [io.EOF] however the peer goes.
func (l *lines) Read(p []byte) (int, error) {
	for l.message == nil {
		kind, message, err := l.socket.Reader(context.Background())
		if err == nil && kind == websocket.MessageText {
			l.message = message
		} else if err == nil {
			_, err = io.Copy(io.Discard, message)
		}
		if err != nil {
			l.close()
			return 0, io.EOF
		}
	}
	n, err := l.message.Read(p[:max(len(p)-1, 1)])
	l.moved.Store(true)
	for i, b := range p[:n] {
		if b == '\n' { // in JSON it can only be white space
			p[i] = ' '
		}
	}
	switch ended := err == io.EOF; { //nolint:errorlint // a wrapped one is a cut connection
	case ended && n < len(p):
		p[n], l.message = '\n', nil
		return n + 1, nil
	case ended:
		l.message = bytes.NewReader(nil) // its line end follows
	case err != nil:
		l.close()
		return 0, io.EOF
	}
	return n, nil
}

// Write takes whole lines.
func (l *lines) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if err := l.send(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			l.close()
			return 0, err
		}
	}
	return len(p), nil
}

func (l *lines) send(message []byte) error {
	stalled := time.AfterFunc(peerPatience, l.close)
	defer stalled.Stop()
	if len(message) <= pieceSize {
		return l.socket.Write(context.Background(), websocket.MessageText, message)
	}
	w, err := l.socket.Writer(context.Background(), websocket.MessageText)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(message, pieceSize) {
		if _, err := w.Write(piece); err != nil {
			return err
		}
		stalled.Reset(peerPatience)
		l.moved.Store(true)
	}
	return w.Close()
}
