package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"pollux/internal/front/tui/ink"
)

const (
	framesPerSecond = 120
	// batchTime is how long events gather, so that a fast stream is drawn once a frame.
	batchTime = 15 * time.Millisecond
	// backlog is how far the agent can get ahead of the terminal.
	backlog = 4096
	// leaveTime is how long the screen outlasts its context.
	leaveTime = time.Second
)

// screen is the console that Bubble Tea draws. Finished rows go to the
// terminal's scrollback, and only a few below them are ever redrawn.
type screen struct {
	options Options
	events  chan any
	done    chan struct{}
	err     error
}

// These events pass from a screen to its model.
type (
	reading struct{ input chan<- string }
	asking  struct {
		dialog *dialog
		reply  func(*answer) // with nil if the user backs out
	}
	withdrawn struct{}
	closing   struct{}
)

// newScreen calls leave when the user asks to, and gone if the screen otherwise ends before it is closed.
func newScreen(ctx context.Context, leave, gone func(), options Options) *screen {
	s := &screen{options: options, events: make(chan any, backlog), done: make(chan struct{})}
	m := newModel(ctx, options, s.batch)
	m.leave = leave
	// Naming the profile saves detecting it, which under tmux runs a program.
	program := tea.NewProgram(m, tea.WithInput(keyboard{options.In, gone}), tea.WithOutput(options.display), tea.WithColorProfile(m.profile),
		tea.WithFPS(framesPerSecond), tea.WithFilter(m.filter), tea.WithoutSignalHandler())
	go func() {
		defer close(s.done)
		defer gone()
		_, _ = options.display.WriteString(saveTitle)
		_, s.err = program.Run()
		_, _ = options.display.WriteString(restoreTitle)
		for _, path := range m.images {
			_ = os.Remove(path) // the log has a copy of each that was sent
		}
	}()
	// A turn that is slow to end must not keep the terminal until the process is ended for it.
	context.AfterFunc(ctx, func() { time.AfterFunc(leaveTime, program.Quit) })
	return s
}

// keyboard tells when the terminal has gone. Bubble Tea takes no notice of
// that, and only a controlling terminal sends SIGHUP.
type keyboard struct {
	*os.File
	gone func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if errors.Is(err, io.EOF) {
		k.gone()
	}
	return n, err
}

// batch waits for events and returns all that there are.
func (s *screen) batch(notBefore time.Time) []any {
	time.Sleep(time.Until(notBefore))
	select {
	case event := <-s.events:
		events := []any{event}
		for range len(s.events) {
			events = append(events, <-s.events)
		}
		return events
	case <-s.done:
		return nil
	}
}

func (s *screen) show(events ...any) {
	for _, event := range events {
		select {
		case s.events <- event:
		case <-s.done:
		}
	}
}

func (s *screen) read(ctx context.Context) (string, error) {
	input := make(chan string, 1)
	s.show(reading{input})
	select {
	case text := <-input:
		return text, nil
	case <-ctx.Done():
		return "", io.EOF
	}
}

func (s *screen) ask(ctx context.Context, d *dialog) (answer, error) {
	replies := make(chan *answer, 1)
	s.show(asking{d, func(reply *answer) { replies <- reply }})
	select {
	case reply := <-replies:
		if reply == nil {
			return answer{}, errDismissed
		}
		return *reply, nil
	case <-ctx.Done():
		s.show(withdrawn{})
		return answer{}, ctx.Err()
	}
}

func (s *screen) lend(command *os.File) io.WriteCloser {
	l := newLoan(s.options, command, s.done)
	s.show(l)
	return l
}

func (s *screen) close() error {
	s.show(closing{})
	<-s.done
	return s.err
}

// flush asks for final rows to be printed, and redraw for nothing but a new view.
type (
	flush  struct{}
	redraw struct{}
)

// fitting returns how many of the final rows can be printed above the view. A row
// that the terminal wraps counts for several, and if it has wide characters it is
// not known for how many.
func (m *model) fitting() int {
	room, columns := max(1, m.height-m.drawn), m.feed.width+1
	for i, row := range m.feed.final {
		if width := ink.Width(row); width > columns {
			if room -= (width - 1) / columns; len(ansi.Strip(row)) != width {
				return i
			}
		}
		if room--; room < 0 {
			return i
		}
	}
	return len(m.feed.final)
}

// filter turns a flush into Bubble Tea's own message at the last moment. It
// can insert only as many rows as fit above the view, whose height may have
// changed since the flush was sent.
func (m *model) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, ok := msg.(flush); !ok {
		return msg
	}
	m.flushing = false
	n := m.fitting()
	if n == 0 {
		if !m.aside {
			m.aside = true
			return redraw{}
		}
		n = 1
	}
	m.aside = false
	var text strings.Builder
	writer := colorprofile.Writer{Forward: &text, Profile: m.profile}
	// An empty message would print nothing, where an empty row is meant.
	_, _ = writer.WriteString(strings.Join(m.feed.final[:n], "\n") + "\x1b[m")
	if m.feed.final = m.feed.final[n:]; len(m.feed.final) == 0 {
		m.feed.final = nil
	}
	return tea.Println(text.String())()
}
