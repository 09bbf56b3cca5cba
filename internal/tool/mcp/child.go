package mcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/sys/proc"
)

// exitWait is how long a server has to save its state once its input is closed.
const exitWait = 2 * time.Second

// child is a server's process. The pipes are ours because Wait would close
// those of exec with replies unread.
type child struct {
	group          *proc.Group
	stdin          io.WriteCloser
	stdout, stderr *os.File
	said           tail
	exited         chan error // gets a value once all of stderr is in said
}

func startChild(ctx context.Context, cmd *exec.Cmd) (*child, error) {
	stdout, theirStdout, outErr := os.Pipe()
	stderr, theirStderr, errErr := os.Pipe()
	defer theirStdout.Close()
	defer theirStderr.Close()
	cmd.Stdout, cmd.Stderr = theirStdout, theirStderr
	c := &child{stdout: stdout, stderr: stderr, exited: make(chan error, 1)}
	err := errors.Join(outErr, errErr)
	if err == nil {
		c.stdin, err = cmd.StdinPipe()
	}
	if err == nil {
		c.group, err = proc.Start(context.WithoutCancel(ctx), cmd)
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return nil, err
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&c.said, stderr) })
	go func() {
		err := c.group.Wait()
		c.group.End() // whatever it left behind would hold its output open
		// So would a process that has left the group.
		defer time.AfterFunc(500*time.Millisecond, func() { stderr.Close() }).Stop()
		copying.Wait()
		stderr.Close()
		c.exited <- err
	}()
	return c, nil
}

// dismiss lets a server end in its own time, which nobody waits for.
func (c *child) dismiss() {
	c.stdin.Close()
	c.group.EndAfter(exitWait, c.stdout, c.stderr)
	c.stdout.Close()
}

// kill ends a server that has failed and returns its last words, unless closed ends the wait.
func (c *child) kill(closed <-chan struct{}) (lastWords string) {
	c.group.End()
	c.stdout.Close()
	select {
	case err := <-c.exited:
		if e, ok := errors.AsType[*exec.ExitError](err); ok && e.Exited() {
			lastWords = " (" + e.Error() + ")"
		}
	case <-closed:
	}
	if text := c.said.String(); text != "" {
		lastWords += "\n" + text
	}
	return lastWords
}

func (s *server) connectChild(ctx context.Context) (*connection, error) {
	c, err := startChild(ctx, s.command())
	if err != nil {
		return nil, fmt.Errorf("it did not start: %w", err)
	}
	lines := bufio.NewScanner(c.stdout)
	lines.Buffer(nil, messageLimit)
	pipes := &pipes{stdin: c.stdin, lines: lines, writing: make(chan struct{}, 1), changed: s.requestSync}
	return s.handshake(ctx, pipes, func() (lastWords string) {
		// One that never answered has no state to lose.
		if s.isClosed() && pipes.answered.Load() {
			c.dismiss()
			return ""
		}
		return c.kill(s.closed)
	})
}

func (s *server) command() *exec.Cmd {
	program := s.Command
	if filepath.Base(program) == program {
		for _, dir := range filepath.SplitList(s.Env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(found) {
				program = found
				break
			}
		}
	}
	cmd := exec.Command(program, s.Args...)
	if cmd.Dir = s.Dir; !filepath.IsAbs(s.Dir) {
		cmd.Dir = filepath.Join(s.set.options.Dir, s.Dir)
	}
	cmd.Env = append([]string{"GEMINI_CLI=1"}, s.set.options.Env()...)
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// pipes is the stdio transport. Unlike the SDK's, it passes over the log lines
// that many servers print, and a write to a stuck server can be cancelled.
type pipes struct {
	stdin    io.WriteCloser
	lines    *bufio.Scanner
	writing  chan struct{} // held for the whole of a message
	changed  func()
	answered atomic.Bool
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *pipes) SessionID() string                               { return "" }

// Close asks the server to exit, which ends Read.
func (p *pipes) Close() error { return p.stdin.Close() }

func (p *pipes) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		message, err := jsonrpc.DecodeMessage(p.lines.Bytes())
		if err != nil {
			continue
		}
		// Noted here, a change is known before the reply that follows it.
		if req, ok := message.(*jsonrpc.Request); ok && strings.HasSuffix(req.Method, "/list_changed") {
			p.changed()
			continue
		}
		p.answered.Store(true)
		return message, nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it sent a message of more than %d MiB", messageLimit>>20)
	}
	return nil, cmp.Or(p.lines.Err(), errExited)
}

var errExited = errors.New("it exited")

func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := p.stdin.Write(append(data, '\n'))
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return errExited
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// tail keeps the end of a server's standard error, to show if it fails.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 1 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(len(p)-keep, 0):]...)
	t.text = t.text[max(len(t.text)-keep, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
}
