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

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/sys/proc"
)

func (s *server) connectChild(ctx context.Context) (*connection, error) {
	cmd := s.command()
	// The pipe is ours because Wait would close one of exec's with replies unread.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	var stderr tail
	cmd.Stdout, cmd.Stderr = childEnd, &stderr
	var group *proc.Group
	stdin, err := cmd.StdinPipe()
	if err == nil {
		group, err = proc.Start(context.WithoutCancel(ctx), cmd)
	}
	childEnd.Close()
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("it did not start: %w", err)
	}
	exited := make(chan error, 1)
	go func() {
		exited <- group.Wait()
		group.End() // whatever it left behind would hold its output open
	}()
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, messageLimit)
	pipes := &pipes{stdin: stdin, lines: lines, writing: make(chan struct{}, 1), changed: s.requestSync}
	return s.handshake(ctx, pipes, func() (lastWords string) {
		group.End()
		stdout.Close()
		select {
		case err := <-exited:
			if e, ok := errors.AsType[*exec.ExitError](err); ok && e.Exited() {
				lastWords = " (" + e.Error() + ")"
			}
		case <-s.set.closed:
		}
		if text := stderr.String(); text != "" {
			lastWords += "\n" + text
		}
		return lastWords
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
	cmd.Env = append([]string{"GEMINI_CLI=1"}, s.set.options.Env...)
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// pipes is the stdio transport. Unlike the SDK's, it passes over the log lines
// that many servers print, and a write to a stuck server can be cancelled.
type pipes struct {
	stdin   io.WriteCloser
	lines   *bufio.Scanner
	writing chan struct{} // held for the whole of a message
	changed func()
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
