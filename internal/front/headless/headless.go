// Package headless runs one prompt for a script, and reports in Gemini CLI's formats.
package headless

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// The output formats.
const (
	Text       = "text"
	JSON       = "json"
	StreamJSON = "stream-json"
)

// TurnLimitError is why a turn was stopped before the model was done.
type TurnLimitError string

func (e TurnLimitError) Error() string { return string(e) }

// Failure is how a run that did not succeed ends.
type Failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Code    int    `json:"code,omitzero"` // the exit status
}

// Report is the output of one run. However the run goes, End is called once.
type Report struct {
	format    format
	errOut    io.Writer
	stats     stats
	sessionID string
}

// format writes to standard output.
type format interface {
	start(sessionID, model, prompt string) error
	event(session.Event) error
	end(sessionID string, stats *stats, failure *Failure) error
}

// NewReport returns a report in the named format, or else in text. A terminal
// is sent no control characters.
func NewReport(name string, out, errOut io.Writer, terminal bool) *Report {
	r := &Report{errOut: errOut, stats: newStats(), format: &textFormat{out: out, terminal: terminal}}
	switch name {
	case JSON:
		r.format = &jsonFormat{out: out}
	case StreamJSON:
		r.format = &streamFormat{out: out}
	}
	return r
}

// Run runs the prompt. It returns nil only for a whole answer.
func (r *Report) Run(ctx context.Context, s *agent.Session, prompt session.Block) error {
	r.sessionID = s.ID()
	if err := r.format.start(s.ID(), s.Status().Model.ID, prompt.Text); err != nil {
		return err
	}
	outcome, err := s.Prompt(ctx, []session.Block{prompt}, client{r})
	switch {
	case err != nil || outcome.Stop == agent.EndTurn:
		return err
	case outcome.Stop == agent.Cancelled:
		return context.Cause(ctx)
	case outcome.Stop == agent.MaxSteps:
		return TurnLimitError(outcome.Reason)
	}
	return errors.New(outcome.Reason)
}

// End writes the one result. A nil failure means success.
func (r *Report) End(failure *Failure) error { return r.format.end(r.sessionID, &r.stats, failure) }

// client is a front end with nobody to ask.
type client struct{ *Report }

func (c client) Show(event session.Event) error {
	c.stats.count(event, time.Now())
	switch e := event.(type) {
	case agent.Notice:
		c.warn(e.Text)
	case session.CallEnded:
		switch e.Status {
		case session.Denied:
			c.warn(e.Name + " was not run. " + e.Output)
		case session.Failed:
			c.warn(e.Name + " failed: " + session.CleanTitle(e.Output))
		}
	}
	return c.format.event(event)
}

func (c client) warn(text string) { fmt.Fprintln(c.errOut, "pollux:", termtext.Safe(text)) }

func (client) Approve(context.Context, *agent.Approval) (agent.Decision, error) {
	return agent.Decision{}, nil
}

func (client) Ask(context.Context, string, []agent.Question) ([]string, error) { return nil, nil }
