package tui

import (
	"context"
	"errors"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// console is the user's end of the conversation.
type console interface {
	// show takes the agent's events and those below, in order.
	show(events ...any)
	// read returns the next input, or [io.EOF] if the user is leaving.
	read(ctx context.Context) (string, error)
	// ask returns [errDismissed] if the user backs out. Nothing that was typed
	// before the question appeared can answer it.
	ask(ctx context.Context, d *dialog) (answer, error)
	// close restores the terminal.
	close() error
}

var errDismissed = errors.New("the question was dismissed")

// opened says which session is now current.
type opened struct{ session *agent.Session }

// replay is a stretch of the past.
type replay struct {
	events   []session.Event
	unfolded bool
}

// busy starts a turn and idle ends it.
type (
	busy struct {
		cancel   context.CancelFunc
		unfolded bool // the user ran a command, and wants all of its output
	}
	idle struct{ cut bool } // by a failure or by the user
)

// unsent is input that the session would not take, as when it is busy elsewhere.
type unsent struct{ text string }

// failure is an error that the session outlives.
type failure struct{ err error }

// dialog is a question.
type dialog struct {
	// body draws what the question is about. All of it is shown, however long.
	body    func(width int) []string
	title   string
	choices []choice
	// field, if set, labels a last choice that is answered by typing.
	field  string
	yes    bool // typing "y" or "yes" means the first choice
	secret bool // what is typed is not shown
	multi  bool // any number of choices can be ticked
	search bool // typing narrows the choices
	// preview returns Markdown about a choice. It may be slow.
	preview func(i int) string
}

// agrees reports whether what was typed means the first choice.
func (d *dialog) agrees(typed string) bool {
	return d.yes && typed != "" && strings.HasPrefix("yes", strings.ToLower(typed))
}

type choice struct{ label, hint string }

// answer has the choices that were picked, or else what was typed.
type answer struct {
	picked []int
	text   string
}

// choose asks a question that has no field and takes one choice.
func (a *app) choose(ctx context.Context, d *dialog) (int, error) {
	reply, err := a.console.ask(ctx, d)
	if err != nil {
		return 0, err
	}
	return reply.picked[0], nil
}
