package tui

import (
	"io"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// loan gives the user's terminal to a command that runs on one of its own, so
// that its output can also be kept for the model.
type loan struct {
	ownStreams
	in      *os.File
	out     io.Writer
	command *os.File

	started, ended, returned chan struct{}
	gone                     <-chan struct{} // the console has

	mu      sync.Mutex
	midLine bool
	closed  bool
}

func newLoan(options Options, command *os.File, gone <-chan struct{}) *loan {
	l := &loan{in: options.In, out: options.display, command: command, gone: gone,
		started: make(chan struct{}), ended: make(chan struct{}), returned: make(chan struct{})}
	copySize(l.command, l.in)
	return l
}

// Run passes on the keys until the command has ended.
func (l *loan) Run() error {
	const look = 20 * time.Millisecond
	defer close(l.returned)
	if state, err := term.MakeRaw(int(l.in.Fd())); err == nil {
		defer term.Restore(int(l.in.Fd()), state) //nolint:errcheck // the console sets it afresh
	}
	close(l.started)
	for keys := make([]byte, 4096); ; copySize(l.command, l.in) {
		ready := readable(l.in, look)
		select {
		case <-l.ended:
			return nil
		default:
		}
		if ready {
			n, err := l.in.Read(keys)
			if err != nil {
				return err
			}
			_, _ = l.command.Write(keys[:n]) // it may have just ended
		}
	}
}

// Write shows the command's output.
func (l *loan) Write(p []byte) (int, error) {
	l.await(l.started)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed && len(p) > 0 {
		l.midLine = p[len(p)-1] != '\n'
		_, _ = l.out.Write(p) // the model still gets it
	}
	return len(p), nil
}

// Close returns when the console has the terminal back.
func (l *loan) Close() error {
	l.mu.Lock()
	if l.midLine {
		_, _ = io.WriteString(l.out, "\r\n")
	}
	if !l.closed {
		close(l.ended)
	}
	l.closed, l.midLine = true, false
	l.mu.Unlock()
	l.await(l.returned)
	return nil
}

func (l *loan) await(event <-chan struct{}) {
	select {
	case <-event:
	case <-l.gone:
	}
}

// clearing empties the window. It leaves the top row free: tmux copies
// to its history every redraw that starts there.
type clearing struct {
	ownStreams
	out io.Writer
}

func (c clearing) Run() error {
	_, err := io.WriteString(c.out, ansi.CursorHomePosition+ansi.EraseEntireScreen+"\r\n")
	return err
}

// ownStreams makes what can run a [tea.ExecCommand].
type ownStreams struct{}

func (ownStreams) SetStdin(io.Reader)  {}
func (ownStreams) SetStdout(io.Writer) {}
func (ownStreams) SetStderr(io.Writer) {}

// giveWay takes the view off the terminal while a command runs.
func (m *model) giveWay(command tea.ExecCommand) tea.Cmd {
	m.away = true
	return tea.Exec(command, func(error) tea.Msg { return later(func() { m.away = false }) })
}
