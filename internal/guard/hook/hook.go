// Package hook runs the user's commands at fixed moments of a session, with
// Gemini CLI's input, output and exit codes.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	sessionStart        = "SessionStart"
	sessionEnd          = "SessionEnd"
	beforeAgent         = "BeforeAgent"
	afterAgent          = "AfterAgent"
	beforeTool          = "BeforeTool"
	afterTool           = "AfterTool"
	beforeModel         = "BeforeModel"
	afterModel          = "AfterModel"
	beforeToolSelection = "BeforeToolSelection"
	notification        = "Notification"
	preCompress         = "PreCompress"
)

// Hook is one command from the settings, with the event and group it is under.
type Hook struct {
	Event      string
	Matcher    string
	Sequential bool
	Name       string
	Command    string
	Timeout    time.Duration     // 0 means a minute
	Env        map[string]string // added to [Session.Env]

	FromExtension bool
}

// Session is what every hook is told.
type Session struct {
	ID         string
	Transcript string // the path of the log, if it is a file
	Dir        string
	Env        []string // NAME=value, without credentials
	// Mask, if set, takes secrets out of what hooks say to the user or the model.
	Mask func(text string) string
}

// Runner runs one session's hooks. It is safe for concurrent use, and a nil
// Runner does nothing.
type Runner struct {
	session Session
	hooks   map[string][]*entry
}

type entry struct {
	Hook
	pattern func() (*regexp2.Regexp, error)
	warned  atomic.Bool // about a matcher that does not compile
}

// New returns a runner, which is nil if there are no hooks, and a message for
// each hook that it leaves out.
func New(hooks []Hook, session Session) (r *Runner, problems []string) {
	if len(hooks) == 0 {
		return nil, nil
	}
	events := []string{sessionStart, sessionEnd, beforeAgent, afterAgent, beforeTool, afterTool,
		beforeModel, afterModel, beforeToolSelection, notification, preCompress}
	r = &Runner{session: session, hooks: map[string][]*entry{}}
	for _, h := range hooks {
		i := slices.IndexFunc(events, func(event string) bool { return strings.EqualFold(event, h.Event) })
		if i < 0 {
			problems = append(problems, fmt.Sprintf("%s is left out: the events are %s", h.label(), strings.Join(events, ", ")))
			continue
		}
		h.Event, h.Matcher = events[i], strings.TrimSpace(h.Matcher)
		// Matchers are JavaScript's, and "all tools but" needs its lookahead.
		pattern := sync.OnceValues(func() (*regexp2.Regexp, error) { return regexp2.Compile(h.Matcher, regexp2.ECMAScript) })
		r.hooks[h.Event] = append(r.hooks[h.Event], &entry{Hook: h, pattern: pattern})
	}
	return r, problems
}

func (h Hook) label() string {
	return fmt.Sprintf("%s hook %q", h.Event, cmp.Or(h.Name, h.Command))
}

// matches reports whether the hook applies to subject: a tool's name, the
// cause of a session's start, or "" for an event that has nothing to match.
func (e *entry) matches(subject string) (bool, error) {
	if subject == "" || e.Matcher == "" || e.Matcher == "*" || e.Matcher == subject {
		return true, nil
	}
	if e.Event != beforeTool && e.Event != afterTool {
		// Gemini CLI matches no list. One in an extension, or with a value that only
		// Claude Code has, marks a hook that was written for that agent.
		values := strings.Split(e.Matcher, "|")
		return slices.Contains(values, subject) && !e.FromExtension && !slices.Contains(values, "compact"), nil
	}
	pattern, err := e.pattern()
	if err != nil {
		return false, err
	}
	return pattern.MatchString(subject)
}

// matching returns an event's hooks for subject, each once.
func (r *Runner) matching(event, subject string) (hooks []*entry, warnings []string) {
	for _, e := range r.hooks[event] {
		matches, err := e.matches(subject)
		if err != nil && !e.warned.Swap(true) {
			warnings = append(warnings, fmt.Sprintf("%s never runs, because its matcher is not a regular expression: %v", e.label(), err))
		}
		same := func(other *entry) bool { return other.Name == e.Name && other.Command == e.Command }
		if matches && !slices.ContainsFunc(hooks, same) {
			hooks = append(hooks, e)
		}
	}
	return hooks, warnings
}

func (r *Runner) has(event string) bool { return r != nil && len(r.hooks[event]) > 0 }

// fire runs the hooks that match and combines their answers in the order of the settings.
func (r *Runner) fire(ctx context.Context, event, subject string, in input) Outcome {
	if !r.has(event) {
		return Outcome{}
	}
	hooks, warnings := r.matching(event, subject)
	in.SessionID, in.TranscriptPath, in.Cwd = r.session.ID, r.session.Transcript, r.session.Dir
	in.Event, in.Timestamp = event, time.Now().UTC().Format("2006-01-02T15:04:05.000Z")

	answers := make([]answer, len(hooks))
	if slices.ContainsFunc(hooks, func(e *entry) bool { return e.Sequential }) {
		next := in
		for i, e := range hooks {
			answers[i] = r.run(ctx, e.Hook, next)
			next = next.after(answers[i].Specific)
		}
	} else {
		var running sync.WaitGroup
		for i, e := range hooks {
			running.Go(func() { answers[i] = r.run(ctx, e.Hook, in) })
		}
		running.Wait()
	}
	if len(hooks) > 0 && ctx.Err() != nil {
		// A guard that was cut short has allowed nothing.
		return Outcome{Blocked: true, Reason: "cancelled"}
	}
	o := combine(in, answers)
	o.Warnings = append(o.Warnings, warnings...)
	if mask := r.session.Mask; mask != nil {
		o.Context, o.Reason = mask(o.Context), mask(o.Reason)
		for _, texts := range [][]string{o.Messages, o.Warnings} {
			for i := range texts {
				texts[i] = mask(texts[i])
			}
		}
	}
	return o
}
