// Package tui is the interactive front end. The conversation with the user is
// ordinary sequential code, written once against a console; the console is
// either a Bubble Tea screen or plain lines for a screen reader.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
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
	Client  *host.Client
	report  func(events ...any)

	// Untrusted, if not empty, lists what the folder has that only trust would
	// bring into use. The user is then asked, and Trust is told the answer.
	Untrusted []string
	Trust     func(trusted bool) error
	// UseKey holds a Gemini API key in memory, and SaveKey writes it to KeyFile.
	UseKey, SaveKey func(key string) error
	KeyFile         string
	// IsGemini reports whether such a key is of use to a model; "" is the one to start with.
	IsGemini func(model string) bool

	// Start says how to open the first session, and Open another, which is new if name is empty.
	Start    func(ctx context.Context) (id string, how host.Open, err error)
	Open     func(ctx context.Context, name string) (id string, how host.Open, err error)
	Sessions session.Reader
	Age      func(time.Time) string // says how long ago a time was
	// Files lists the paths that @ can complete.
	Files func(ctx context.Context) ([]string, error)
}

// app is the conversation with the user.
type app struct {
	Options
	console console
	session *agent.Session

	began bool // the session has taken the turn's input
}

// Run returns when the user leaves or ctx ends, with the terminal as it was.
func Run(ctx context.Context, options Options) error {
	inner, cancel := context.WithCancel(ctx)
	a := new(app)
	options.report = func(events ...any) { a.console.show(events...) }
	a.Options = options
	if options.Plain {
		a.console = newPlain(options)
	} else {
		a.console = newScreen(inner, cancel, options)
	}
	a.Started(func(text string) { a.console.show(agent.Notice{Text: text, Warning: true}) })
	err := func() (err error) {
		defer func() { err = errors.Join(err, a.console.close()) }() // after a panic too
		defer cancel()
		if err = a.converse(inner); inner.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, errDismissed) {
			return nil
		}
		return err
	}()
	if a.session != nil {
		if len(a.session.Prompts()) > 0 {
			fmt.Fprintf(a.Out, "\nTo go on with this session:\n%s\n", resumeCommand(a.session))
		}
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
	if strings.TrimSpace(a.Prompt) != "" {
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

func (a *app) dispatch(ctx context.Context, input string) error {
	if line, ok := strings.CutPrefix(input, "!"); ok && strings.TrimSpace(line) != "" {
		a.work(ctx, input, agent.Shell{Command: strings.TrimSpace(line)})
		return nil
	}
	word, args, _ := strings.Cut(strings.TrimSpace(input), " ")
	for _, c := range commands() {
		if (word == "/"+c.name || c.alias != "" && word == "/"+c.alias) && (args == "" || c.hint != "") {
			return c.run(a, ctx, strings.TrimSpace(args))
		}
	}
	a.prompt(ctx, input)
	return nil
}

func (a *app) prompt(ctx context.Context, text string) {
	blocks := []session.Block{{Text: text}}
	a.console.show(session.Prompt{Blocks: blocks})
	a.work(ctx, text, agent.Prompt{Blocks: blocks})
}

// work runs a turn. However it ends, the session goes on.
func (a *app) work(ctx context.Context, input string, work agent.Work) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, unfolded := work.(agent.Shell)
	a.began = false
	a.console.show(busy{cancel: cancel, unfolded: unfolded})
	result, err := a.Client.Do(ctx, a.session.ID(), host.Run{Work: work})
	outcome := result.Outcome
	a.console.show(idle{cut: err != nil || outcome.Stop == session.Cancelled})
	if err != nil && !a.began && input != "" {
		a.console.show(unsent{input})
	}
	switch {
	case isAuth(err) && a.IsGemini(a.session.Status().Model.Name):
		a.console.show(failure{err}, agent.Notice{Text: "/auth takes a Gemini API key."})
	case err != nil:
		a.console.show(failure{err})
	case outcome.Stop == session.Cancelled:
		a.console.show(agent.Notice{Text: "Cancelled. The work so far is saved."})
	case outcome.Reason != "":
		a.console.show(agent.Notice{Text: outcome.Reason, Warning: true})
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
	if previous := a.session; previous != nil && previous.ID() != s.ID() {
		if len(previous.Prompts()) > 0 {
			a.console.show(agent.Notice{Text: "The session that you left is kept:\n" + resumeCommand(previous)})
		}
		a.Client.Submit(previous.ID(), host.Close{}, func(host.Result, error) {})
	}
	a.session = s
	events, earlier := lastTurns(s)
	if earlier > 0 {
		a.console.show(agent.Notice{Text: count(earlier, "earlier prompt") + "; /transcript shows everything."})
	}
	a.console.show(opened{s}, replay{events: events})
	for _, notice := range s.Notices() {
		a.console.show(notice)
	}
}

// lastTurns returns the end of the transcript, and how many prompts come before it.
func lastTurns(s *agent.Session) (events []session.Event, earlier int) {
	events = slices.Collect(s.Transcript(context.Background()))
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
		return events, 0
	}
	return events[start:], earlier
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
