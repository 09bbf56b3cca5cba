// Package tui is the interactive front end. The conversation with the user is
// ordinary sequential code, written once against a console; the console is
// either a Bubble Tea screen or plain lines for a screen reader.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/host/follow"
	"pollux/internal/llm"
	"pollux/internal/session"
)

// Options connect the front end to a terminal and to the rest of the program.
type Options struct {
	In, Out *os.File
	Plain   bool   // lines only: no colour, and nothing redrawn
	NoColor bool   // the screen keeps bold and the like
	Editor  string // the command that edits a prompt
	Version string
	Dir     string // the project folder
	Prompt  string // sent first, if there is one
	// Started is given the way to warn the user while the screen has the terminal.
	Started func(warn func(text string))
	// Rescue is given the way to restore the terminal, for a process that must end before [Run] does.
	Rescue func(restore func())
	Client *host.Client
	// Followed is a turn that another process runs in the first session. Finish
	// carries that session's interrupted turn on, and leaves at its end.
	Followed *follow.Turn
	Finish   bool

	// Untrusted, if not empty, lists what the folder has that only trust would
	// bring into use. The user is then asked, and Trust is told the answer.
	Untrusted []string
	Trust     func(trusted bool) error
	// UseKey holds a maker's API key in memory, and SaveKey writes it to KeyFile.
	// TakesKey reports whether one is of use to a model. "" is the model to start with.
	UseKey, SaveKey func(model, key string) error
	TakesKey        func(model string) bool
	KeyFile         string

	// Start says how to open the first session, and Open another, which is new if name is empty.
	Start    func(ctx context.Context) (id string, how host.Open, err error)
	Open     func(ctx context.Context, name string) (id string, how host.Open, err error)
	Sessions session.Reader
	Age      func(time.Time) string // says how long ago a time was
	// Search returns, by id, a passage from each of the sessions that holds a text.
	Search func(ctx context.Context, sessions []session.Summary, text string) map[string]string
	// Files lists the paths that @ can complete in a folder.
	Files  func(ctx context.Context, dir string) ([]string, error)
	Branch func(dir string) string

	display *display
	// interject takes input during a turn, and report shows events. Neither waits for the session.
	interject func(input string)
	report    func(events ...any)
}

// app is the conversation with the user.
type app struct {
	Options
	console console
	current atomic.Pointer[agent.Session]
	watched atomic.Pointer[follow.Turn] // Followed, until it has ended
	leave   context.CancelFunc
	asking  chan struct{} // holds a value while a question is open

	// steered is closed when the latest words for a watched turn have had their reply.
	steered    atomic.Pointer[chan struct{}]
	catchingUp sync.Mutex

	// Of the latest turn:
	saved   atomic.Bool // the session has its input
	ended   atomic.Bool // an event has said why it ended
	rewinds atomic.Bool
	lent    atomic.Bool // its command has the terminal
}

func (a *app) session() *agent.Session { return a.current.Load() }

// Run returns when the user leaves or ctx ends, with the terminal as it was.
func Run(ctx context.Context, options Options) error {
	inner, end := context.WithCancelCause(ctx)
	cancel := func() { end(nil) }
	a := &app{leave: cancel, asking: make(chan struct{}, 1)}
	options.display = &display{File: options.Out}
	ready := make(chan struct{})
	options.Rescue(rescue(options, func() {
		<-ready
		_ = a.console.close()
	}))
	options.interject = func(input string) { a.interject(inner, input) }
	options.report = func(events ...any) { a.console.show(events...) }
	a.Options = options
	a.watched.Store(options.Followed)
	if options.Plain {
		a.console = newPlain(options)
	} else {
		a.console = newScreen(inner, cancel, func() { end(agent.ErrSuspended) }, options)
	}
	close(ready)
	a.Started(func(text string) { a.console.show(agent.Notice{Text: text, Warning: true}) })
	err := func() (err error) {
		defer func() { err = errors.Join(err, a.console.close()) }() // after a panic too
		defer cancel()
		if err = a.converse(inner); inner.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, errDismissed) {
			return nil
		}
		return err
	}()
	if t := a.watched.Load(); t != nil {
		fmt.Fprintf(a.display, "\nThe turn goes on. To join it again:\npollux attach %s\n", t.SessionID())
	} else if s := a.session(); s != nil && s.Prompted() {
		fmt.Fprintf(a.display, "\nTo go on with this session:\n%s\n", resumeCommand(s))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func resumeCommand(s *agent.Session) string { return "pollux --resume " + s.ID() }

func (a *app) converse(ctx context.Context) error {
	if err := a.start(ctx); err != nil {
		return err
	}
	if a.Finish {
		return a.finish(ctx, "")
	} else if a.Followed != nil {
		a.watch(ctx, a.Followed)
	} else if strings.TrimSpace(a.Prompt) != "" {
		a.prompt(ctx, a.Prompt)
	}
	for {
		input, err := a.console.read(ctx)
		if err != nil {
			return err
		}
		if err := a.dispatch(ctx, input); errors.Is(err, io.EOF) || ctx.Err() != nil {
			return err
		} else if err != nil && !errors.Is(err, errDismissed) {
			a.console.show(failure{err})
		}
	}
}

// open opens a session in the way that Start or Open gave.
func (a *app) open(ctx context.Context, id string, how host.Open) (*agent.Session, error) {
	how.Subscribe = func(s *agent.Session) host.Subscriber { return subscriber{a, s.ID()} }
	result, err := a.Client.Do(ctx, id, how)
	return result.Session, err
}

func (a *app) openNamed(ctx context.Context, name string) (*agent.Session, error) {
	id, how, err := a.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return a.open(ctx, id, how)
}

func (a *app) set(ctx context.Context, s *agent.Session, changes host.Set) error {
	_, err := a.Client.Do(ctx, s.ID(), changes)
	return err
}

func isAuth(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && e.Class == llm.Auth
}

// Opening a session shows its last turns: at least one, and more up to these limits.
const (
	replayedTurns = 20
	replayedBytes = 12 << 10
)

// enter makes s the current session.
func (a *app) enter(s *agent.Session) {
	if previous := a.session(); previous != nil && previous.ID() != s.ID() {
		if previous.Prompted() {
			a.console.show(agent.Notice{Text: "The session that you left is kept:\n" + resumeCommand(previous)})
		}
		a.Client.Submit(previous.ID(), host.Close{}, func(host.Result, error) {})
	}
	a.current.Store(s)
	events, earlier := lastTurns(a.past(s))
	if earlier > 0 {
		a.console.show(agent.Notice{Text: count(earlier, "earlier prompt") + "; /transcript shows everything."})
	}
	a.locate()
	a.console.show(opened{s}, replay{events: events})
	if s.Unfinished() && a.watched.Load() == nil && !a.Finish {
		a.console.show(agent.Notice{Text: "The last turn has not ended. /finish carries it on; if another process is on it, `pollux attach` joins that."})
	}
	for _, notice := range s.Notices() {
		a.console.show(notice)
	}
}

func (a *app) locate() {
	dir := a.session().Status().Dir
	a.console.show(located{dir, a.Branch(dir)})
}

// lastTurns returns the end of the transcript, and how many prompts come before it.
func lastTurns(transcript iter.Seq[session.Event], before int) (events []session.Event, earlier int) {
	events = slices.Collect(transcript)
	start, turns, size := 0, 0, 0
	for i, event := range slices.Backward(events) {
		switch e := event.(type) {
		case session.Text:
			if !e.Thought {
				size += len(e.Text)
			}
		case session.CallEnded:
			size += 256 // about what a folded call shows
		case session.Prompt:
			if turns++; turns == 1 || turns <= replayedTurns && size <= replayedBytes {
				start = i
			} else {
				earlier++
			}
		}
	}
	if earlier == 0 {
		return events, before
	}
	return events[start:], before + earlier
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
