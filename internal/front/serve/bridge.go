package serve

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

const (
	lineLimit = 128 << 20
	// The pause between tries to reconnect grows from firstPause to longestPause.
	firstPause   = 20 * time.Millisecond
	longestPause = 2 * time.Second
	// lastWords is how long an editor that has closed its end still gets answers.
	lastWords = time.Second
	// codeFailed is the server's code for a failure that does not mean that a session is gone.
	codeFailed = -32011
)

// bridge relays between an editor and a server, and hides from the editor that
// the connection is sometimes lost. All of it belongs to one goroutine.
type bridge struct {
	remote *Remote
	editor *bufio.Writer
	warn   func(text string)
	// name begins the ids of its own requests, and the keys that it gives to prompts.
	name    string
	counter int

	server   *lines // nil while there is no connection
	received <-chan []byte
	pause    time.Duration
	retry    <-chan time.Time // for prompts that met a busy session

	hello   jsonx.Raw // the parameters of initialize, once that has been answered
	version int
	pending []*request // the editor's, in order
	// own holds what to do with the answers to its own requests. The editor's wait while restoring.
	own       map[string]func(*message)
	restoring bool
	views     map[string]*view // by session, subagents' included
	asked     []*serverRequest
	drawn     map[string][]string // the keys of the editor's prompts, by session
}

// Bridge serves an editor from a remote server until the editor's input ends. The turns that run then go on.
func Bridge(ctx context.Context, in io.Reader, out io.Writer, remote *Remote, warn func(text string)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	b := &bridge{remote: remote, editor: bufio.NewWriter(out), warn: warn, name: "bridge-" + rand.Text() + "-", views: map[string]*view{}, drawn: map[string][]string{}}
	server, err := remote.dial(ctx)
	if err != nil {
		return Refuse(in, out, err)
	}
	b.connected(ctx, server)
	refused := make(chan *jsonrpc.Request)
	sent := readLines(ctx, in, lineLimit, refused)
	if err = b.relay(ctx, sent, refused); b.server != nil {
		b.server.close()
	}
	return errors.Join(err, b.editor.Flush())
}

// Refuse answers an editor's first request with err, where its user will see it, and returns err.
func Refuse(in io.Reader, out io.Writer, err error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lastWords)
	defer cancel()
	select {
	case line := <-readLines(ctx, in, lineLimit, nil):
		if id := objectOf(line)["id"]; id != nil {
			_, _ = out.Write(failure(id, err).line()) // err is also the exit's message
		}
	case <-ctx.Done():
	}
	return err
}

func failure(id jsonx.Raw, err error) *message {
	return &message{ID: id, Error: &jsonrpc.Error{Code: codeFailed, Message: err.Error()}}
}

// readLines closes its channel at the end of in. A read cannot be interrupted, so that may be with the process.
func readLines(ctx context.Context, in io.Reader, limit int, tooLong chan<- *jsonrpc.Request) <-chan []byte {
	lines := make(chan []byte, 64)
	go func() {
		defer close(lines)
		_ = jsonrpc.NewConn(in, nil, limit).ReadLines(func(line []byte) { // an error ends the input too
			select {
			case lines <- bytes.Clone(line):
			case <-ctx.Done():
			}
		}, func(r *jsonrpc.Request) {
			select {
			case tooLong <- r:
			case <-ctx.Done():
			}
		})
	}()
	return lines
}

type dialled struct {
	server *lines
	err    error
}

func (b *bridge) relay(ctx context.Context, sent <-chan []byte, refused <-chan *jsonrpc.Request) error {
	var deadline <-chan time.Time
	redialled := make(chan dialled, 1)
	for sent != nil || slices.ContainsFunc(b.pending, func(r *request) bool { return r.ID != nil }) {
		if len(b.received) == 0 {
			if err := b.editor.Flush(); err != nil {
				return err
			}
		}
		select {
		case line, more := <-sent:
			if more {
				b.fromEditor(line)
			} else {
				sent, deadline = nil, time.After(lastWords)
			}
		case r := <-refused:
			b.toEditor(&message{ID: r.ID, Error: r.Fault})
		case line, more := <-b.received:
			if more {
				b.fromServer(line)
			} else {
				b.disconnected()
				go func(pause time.Duration) { redialled <- b.remote.redial(ctx, pause) }(b.pause)
			}
		case d := <-redialled:
			if d.err != nil {
				b.failPending(func(*request) bool { return true }, d.err)
				return d.err
			}
			b.connected(ctx, d.server)
		case <-b.retry:
			b.sendWaiting()
		case <-deadline:
			return nil
		}
	}
	return nil
}

// redial tries until it has a connection or is refused.
func (r *Remote) redial(ctx context.Context, pause time.Duration) dialled {
	for ; ; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return dialled{err: ctx.Err()}
		case <-time.After(pause):
		}
		if server, err := r.dial(ctx); err == nil || errors.As(err, new(refusal)) {
			return dialled{server, err}
		}
	}
}

func (b *bridge) connected(ctx context.Context, server *lines) {
	b.server, b.own = server, map[string]func(*message){}
	b.received = readLines(ctx, server, math.MaxInt, nil)
	b.restore()
}

func (b *bridge) disconnected() {
	if !b.restoring {
		b.warn("the connection to " + b.remote.url + " was lost; reconnecting")
	}
	b.server, b.received, b.restoring = nil, nil, true
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	b.orphanQuestions()
}

// toEditor leaves an error to the next flush.
func (b *bridge) toEditor(m *message) { _, _ = b.editor.Write(m.line()) }

// toServer leaves an error to the reader, which finds the connection closed.
func (b *bridge) toServer(line []byte) {
	if b.server != nil {
		_, _ = b.server.Write(line)
	}
}

func (b *bridge) fromEditor(line []byte) {
	m := new(message)
	switch err := jsonx.Unmarshal(line, m); {
	case err != nil || m.Version != "2.0" || m.Method == "" && m.Result == nil && m.Error == nil:
		b.toServer(line) // which says what is wrong with it
	case m.Method == "":
		b.answered(m)
	default:
		b.submit(m)
	}
}

func (b *bridge) fromServer(line []byte) {
	m := new(message)
	switch err := jsonx.Unmarshal(line, m); {
	case err != nil:
		b.warn("the server sent a message that is not JSON-RPC")
	case m.Method == "session/update":
		b.update(m)
	case m.Method == cancelRequest:
		b.withdrawn(m)
	case m.Method != "" && m.ID != nil:
		b.ask(m)
	case m.Method != "":
		b.toEditor(m)
	case b.own[string(m.ID)] != nil:
		then := b.own[string(m.ID)]
		delete(b.own, string(m.ID))
		then(m)
	default:
		b.resolve(m)
	}
}
