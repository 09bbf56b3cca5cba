package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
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
	// lend gives the terminal to a command; see [tool.Env.Attach].
	lend(command *os.File) io.WriteCloser
	// close restores the terminal.
	close() error
}

var errDismissed = errors.New("the question was dismissed")

// opened says which session is now current.
type opened struct{ session *agent.Session }

// located says where it works.
type located struct{ dir, branch string }

// replay is shown apart from the running turn, which it leaves as it is.
type replay struct {
	events   []session.Event
	unfolded bool
}

// busy starts a turn and idle ends it.
type (
	busy struct {
		cancel context.CancelFunc
		input  string // as it was typed
		shell  bool   // the user ran a command, and wants all of its output
	}
	idle struct{ cut bool } // by a failure or by the user
)

// unsent is input that the session would not take, as when it is busy elsewhere.
type unsent struct{ text string }

// deferred is input from during a turn that has to wait for its end.
type deferred struct{ text string }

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
	notes  bool // a choice can be made with a note
	urgent bool // a turn waits for it
	secret bool // what is typed is not shown
	multi  bool // any number of choices can be ticked
	search bool // typing narrows the choices
	// find returns more choices for a search, each with why it matches. It may be slow.
	find func(query string) map[int]string
	// preview returns Markdown about a choice. It may be slow.
	preview func(i int) string
}

// names returns the choice that what was typed stands for, if all of it does. So
// no sentence makes a choice, however it starts.
func (d *dialog) names(typed string) (int, bool) {
	typed = strings.ToLower(strings.TrimSpace(typed))
	if d.yes && typed != "" && strings.HasPrefix("yes", typed) {
		return 0, true
	}
	n, err := strconv.Atoi(typed)
	return n - 1, err == nil && typed[0] != '+' && n >= 1 && n <= len(d.choices) && !d.search
}

type choice struct{ label, hint string }

// answer has the choices that were picked, or else what was typed.
type answer struct {
	picked []int
	text   string
	noted  bool // the user wants to add a note
}

// choose asks a question that has no field and takes one choice.
func (a *app) choose(ctx context.Context, d *dialog) (int, error) {
	reply, err := a.ask(ctx, d)
	if err != nil {
		return 0, err
	}
	return reply.picked[0], nil
}

// ask lets one question be open at a time: a command may have one while a turn runs.
func (a *app) ask(ctx context.Context, d *dialog) (answer, error) {
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
		return a.console.ask(ctx, d)
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
}
