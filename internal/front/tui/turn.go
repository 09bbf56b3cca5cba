package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/session"
)

func shellCommand(input string) (string, bool) {
	line, ok := strings.CutPrefix(input, "!")
	return strings.TrimSpace(line), ok && strings.TrimSpace(line) != ""
}

// asWords keeps text that the user did not type as a shell command from being one.
// An error of LaTeX's starts with "!", and so does an image in Markdown.
func asWords(text string) string {
	if strings.HasPrefix(text, "!") {
		return " " + text
	}
	return text
}

// isCommand tells a slash command from a prompt that starts with a path.
func isCommand(input string) bool {
	words := strings.Fields(input)
	return len(words) > 0 && strings.HasPrefix(words[0], "/") && !strings.Contains(words[0][1:], "/")
}

// steers reports whether input is words for the model.
func steers(input string) bool {
	_, isShell := shellCommand(input)
	return !isShell && !isCommand(input)
}

func (a *app) dispatch(ctx context.Context, input string) error {
	if line, ok := shellCommand(input); ok {
		a.work(ctx, input, agent.Shell{Command: line, Attach: func(terminal *os.File) io.WriteCloser {
			a.lent.Store(true)
			return a.console.lend(terminal)
		}})
		return nil
	}
	if c, args := a.findCommand(input); c != nil {
		return c.run(a, ctx, args)
	}
	a.prompt(ctx, input)
	return nil
}

// interject takes input during a turn. Words steer it, a command that needs no
// turn runs beside it, and the rest is [deferred].
func (a *app) interject(ctx context.Context, input string) {
	if !steers(input) {
		go func() {
			if err := a.runBeside(ctx, input); err != nil && !errors.Is(err, errDismissed) && ctx.Err() == nil {
				a.console.show(replay{events: []session.Event{agent.Notice{Text: sentence(err.Error()), Warning: true}}})
			}
		}()
		return
	}
	a.steer(ctx, input, func(err error) {
		if errors.Is(err, agent.ErrNotSteerable) {
			a.console.show(deferred{input})
		} else if err != nil {
			a.console.show(failure{err}, unsent{input})
		}
	})
}

func (a *app) runBeside(ctx context.Context, input string) error {
	c, args := a.findCommand(input)
	if c == nil || c.name != "quit" { // which must not wait for a store
		if err := a.catchUp(ctx, false); err != nil {
			return err
		}
	}
	if c != nil && c.beside {
		return c.run(a, ctx, args)
	}
	if peek := a.session().Peek(input); c == nil && peek != nil {
		text, err := peek(ctx)
		a.console.show(replay{events: []session.Event{session.Prompt{Blocks: []session.Block{{Text: input}}}, session.Text{Text: text}}})
		return err
	}
	a.console.show(deferred{input})
	return nil
}

func (a *app) prompt(ctx context.Context, text string) {
	a.work(ctx, text, agent.Prompt{Blocks: []session.Block{{Text: text}}})
}

// work runs a turn. However it ends, the session goes on.
func (a *app) work(ctx context.Context, input string, work agent.Work) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, shell := work.(agent.Shell)
	_, rewinds := work.(agent.Rewind)
	a.rewinds.Store(rewinds)
	a.saved.Store(false)
	a.ended.Store(false)
	a.lent.Store(false)
	a.console.show(busy{cancel: cancel, input: input, shell: shell})
	result, err := a.Client.Do(ctx, a.session().ID(), host.Run{Work: work})
	switch {
	case a.ended.Load():
	case err != nil:
		a.console.show(failure{err})
	case result.Outcome.Stop != session.EndTurn:
		a.console.show(result.Outcome.Ended)
	}
	if isAuth(err) && a.TakesKey(a.session().Status().Model.Name) {
		a.console.show(agent.Notice{Text: "/auth takes an API key."})
	}
	a.locate()
	cut := err != nil || result.Outcome.Stop == session.Cancelled
	a.console.show(idle{cut: cut})
	if cut && !a.saved.Load() && input != "" {
		a.console.show(unsent{input})
	}
}

// ending says why a turn ended early. It is nil if it did not.
func ending(e session.Ended) any {
	switch {
	case e.Stop == session.Errored:
		return failure{errors.New(e.Reason)}
	case e.Stop == session.Cancelled:
		return agent.Notice{Text: "Cancelled. The work so far is saved."}
	case e.Reason != "":
		return agent.Notice{Text: e.Reason, Warning: true}
	}
	return nil
}
