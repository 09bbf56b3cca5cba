// Package headless runs one prompt for a script, and reports in Gemini CLI's formats.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/host/follow"
	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// The output formats.
const (
	Text       = "text"
	JSON       = "json"
	StreamJSON = "stream-json"
)

// ErrCancelled ends a run whose turn somebody else cancelled.
var ErrCancelled = errors.New("the turn was cancelled")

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
	schema    *Schema
	writeErr  error
	// unanswered is why the turn was left for a person to finish.
	unanswered error
}

// format writes to standard output.
type format interface {
	start(sessionID, model string) error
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

// End writes the one result. A nil failure means success.
func (r *Report) End(failure *Failure) error { return r.format.end(r.sessionID, &r.stats, failure) }

// Run opens a session and does the work in it. It returns nil only for a whole answer.
func (r *Report) Run(ctx context.Context, client *host.Client, id string, open host.Open, work agent.Work) error {
	open.Subscribe = func(*agent.Session) host.Subscriber { return r }
	opened, err := client.Do(ctx, id, open)
	if err != nil {
		return err
	}
	r.sessionID = opened.Session.ID()
	if err := r.format.start(r.sessionID, opened.Session.Status().Model.ID); err != nil {
		return err
	}
	result, err := client.Do(ctx, r.sessionID, host.Run{Work: work})
	switch {
	case r.unanswered != nil:
		return r.unanswered
	case errors.Is(err, session.ErrBusy):
		return fmt.Errorf("%w, or join it: pollux attach %s", err, r.sessionID)
	case err != nil || r.writeErr != nil:
		return cmp.Or(err, r.writeErr)
	}
	if err := Verdict(ctx, result.Outcome.Ended); err != nil {
		return err
	}
	return r.writeResult()
}

// Follow reports on another process's turn as [Report.Run] would have there.
func (r *Report) Follow(ctx context.Context, turn *follow.Turn, model string) error {
	r.sessionID = turn.SessionID()
	if err := r.format.start(r.sessionID, model); err != nil {
		return err
	}
	ended, err := turn.Watch(ctx, func(event session.Event) error { return r.Receive(host.Event{Event: event}) }, onlooker{r})
	if err != nil {
		return err
	}
	return Verdict(ctx, ended)
}

// Verdict returns nil only for a turn that ended with a whole answer.
func Verdict(ctx context.Context, ended session.Ended) error {
	switch ended.Stop {
	case session.EndTurn:
		return nil
	case session.Cancelled:
		return cmp.Or(context.Cause(ctx), ErrCancelled)
	case session.MaxSteps:
		return TurnLimitError(ended.Reason)
	}
	return errors.New(ended.Reason)
}

// Receive implements [host.Subscriber].
func (r *Report) Receive(numbered host.Event) error {
	event := numbered.Event
	if resumed, ok := event.(agent.Resumed); ok {
		event = resumed.CallStarted
	}
	r.stats.count(event, time.Now())
	switch e := event.(type) {
	case session.Text:
		if r.schema != nil {
			return nil
		}
	case *host.Question:
		r.unanswered = fmt.Errorf("%s, and stays open; on a terminal, it is asked again by: pollux --resume %s --finish",
			waitingFor(e.Approval, e.Questions), r.sessionID)
		return r.unanswered // which suspends the turn
	case agent.Notice:
		r.warn(e.Text)
	case session.CallEnded:
		switch e.Status {
		case session.Denied:
			r.warn(e.Name + " was not run. " + e.Output)
		case session.Failed:
			r.warn(e.Name + " failed: " + session.CleanTitle(e.Output))
		}
	}
	if r.writeErr == nil {
		r.writeErr = r.format.event(event)
	}
	return r.writeErr
}

func (r *Report) warn(text string) { fmt.Fprintln(r.errOut, "pollux:", termtext.Safe(text)) }
