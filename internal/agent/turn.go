package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

const defaultSteps = 250

// Turn is the work on one prompt. Whatever it shows, it has saved first.
type Turn struct {
	*Session
	client Client
	log    session.Writer
	// root is the user's turn: this one, unless this is a subagent's. Mode,
	// approvals, undo records and usage are the root's.
	root *Turn
	spec *SubagentSpec // nil for the root

	syncing errgroup.Group
	own     []*tool.Tool // the tools that act on the turn itself
	usage   map[string]llm.Usage
	repeats repeats
	changed []tool.Change // by a subagent, for its parent to show
	// cannotCompact stops one failed summary from being tried on every step.
	cannotCompact bool
	preapproved   bool // the user typed the call
	// unrecorded is the slash command being run, which must precede its calls in the log.
	unrecorded *session.Command

	showing     sync.Mutex
	transcriber session.Transcriber
	showErr     error
}

// Prompt runs one turn. Cancelling ctx ends it with [Cancelled] and keeps the
// work so far. When Prompt returns, the turn is on stable storage.
func (s *Session) Prompt(ctx context.Context, blocks []session.Block, client Client) (Outcome, error) {
	if !slices.ContainsFunc(blocks, func(b session.Block) bool { return strings.TrimSpace(b.Label()) != "" }) {
		return Outcome{}, Invalid("the prompt is empty")
	}
	t := &Turn{Session: s, client: client}
	t.root = t
	return t.run(ctx, func() (Outcome, error) { return t.take(ctx, blocks) })
}

// run holds the session for the length of work.
func (t *Turn) run(ctx context.Context, work func() (Outcome, error)) (outcome Outcome, err error) {
	t.usage = map[string]llm.Usage{}
	known := view(t.Session, choices)
	if t.log, err = t.acquire(ctx); err == nil {
		if err = t.begin(known); err == nil {
			outcome, err = work()
		}
		if failed := t.finish(); failed != nil && !errors.Is(err, errUnsaved) {
			err = failed
		}
	}
	if ctx.Err() != nil && !errors.Is(err, errUnsaved) {
		outcome, err = Outcome{Stop: Cancelled}, nil
	}
	outcome.Usage = t.usage
	return outcome, err
}

// choices returns the stored settings that a client displays.
func choices(c *session.Conversation) [3]string {
	return [3]string{c.Settings.Mode, c.Settings.Model, c.Settings.Thinking}
}

func (t *Turn) begin(known [3]string) error {
	changedElsewhere := view(t.Session, choices) != known
	t.mu.Lock()
	// What a crash left open is closed for good, so that nothing runs it again.
	records := t.optionNotes()
	for _, call := range t.conversation.Unanswered() {
		records = append(records, session.NewInterrupted(call, ""))
	}
	err := t.write(records...)
	if err == nil {
		t.model = ""
	}
	t.mu.Unlock()
	if err != nil {
		return err
	}
	if changedElsewhere {
		return t.show(Began{}, SettingsChanged{})
	}
	return t.show(Began{})
}

func (t *Turn) finish() error {
	// Calls that could not be answered in the log are still ended on screen.
	_ = t.show(t.transcriber.End()...)
	return cmp.Or(t.sync(), t.release())
}

// sync makes all that was appended durable.
func (t *Turn) sync() error { return unsaved(cmp.Or(t.syncing.Wait(), t.log.Sync())) }

// take handles what the user typed.
func (t *Turn) take(ctx context.Context, blocks []session.Block) (Outcome, error) {
	for _, notice := range t.Notices() {
		_ = t.show(notice)
	}
	t.setup.Toolbox.Wait(ctx)
	t.showProblems()
	prompt := session.NewPrompt(blocks)
	attach := blocks
	if command, args := t.findCommand(blocks); command != nil {
		expanded, err := t.runCommand(ctx, command, args, blocks)
		if expanded == nil {
			return Outcome{Stop: EndTurn}, err
		}
		prompt, attach = expanded, blocks[1:]
	}
	if _, err := t.openModel(); err != nil {
		return Outcome{}, err
	}
	prompt.AddContext(t.setup.Context.Attachments(ctx, attach)...)
	if reason := t.beforeTurn(ctx, prompt); reason != "" {
		return Outcome{Stop: Refusal, Reason: reason}, nil
	}
	return t.converse(ctx, prompt)
}

// converse saves a prompt and has the model work on it until it is done.
func (t *Turn) converse(ctx context.Context, prompt *session.Record) (Outcome, error) {
	if err := t.savePrompt(prompt); err != nil {
		return Outcome{}, err
	}
	steps := cmp.Or(t.setup.Limits.Steps, defaultSteps)
	if t.spec != nil {
		steps = cmp.Or(t.spec.Steps, steps)
	}
	nudged := false
	for range steps {
		tools := t.allTools()
		message, outcome, err := t.respond(ctx, tools)
		if err != nil {
			return Outcome{}, err
		}
		if len(message.ToolCalls()) == 0 {
			if outcome.Stop != EndTurn {
				return outcome, nil
			}
			if nudged, err = t.afterTurn(ctx, prompt, nudged); err != nil || !nudged {
				return outcome, err
			}
			continue
		}
		results, err := t.runCalls(ctx, message, tools)
		if stop, ok := errors.AsType[stopError](err); ok && t.spec == nil {
			return Outcome{Stop: EndTurn}, t.show(Notice{Text: string(stop), Warning: true})
		} else if err != nil {
			return Outcome{}, err
		}
		if !t.setup.Limits.AllowLoops && t.repeats.stuck(message, results) {
			return Outcome{Stop: MaxSteps, Reason: "The model kept making the same call, so the turn was stopped."}, nil
		}
	}
	return Outcome{Stop: MaxSteps, Reason: fmt.Sprintf("The turn reached its limit of %d steps. Send another prompt to go on.", steps)}, nil
}

// stopError ends a turn early and without failure.
type stopError string

func (e stopError) Error() string { return string(e) }

func (t *Turn) savePrompt(prompt *session.Record) error {
	prompt.AddContext(t.modeReminder()...)
	t.mu.Lock()
	prompt.Title = t.conversation.Settings.Title
	untitled := t.conversation.Title() == ""
	t.mu.Unlock()
	if err := t.commit(prompt); err != nil {
		return err
	}
	t.syncing.Go(t.log.Sync) // beside the request, which does not depend on it
	if untitled {
		return t.show(Titled{session.TitleOf(prompt)})
	}
	return nil
}

// commit saves a record and then shows it.
func (t *Turn) commit(r *session.Record) error {
	if err := t.append(r); err != nil {
		return err
	}
	return t.show(t.transcriber.Events(r)...)
}

// show passes events to the client. Its first error stays, so a caller that
// cannot act on one may leave it to the next.
func (t *Turn) show(events ...session.Event) error {
	t.showing.Lock()
	defer t.showing.Unlock()
	for _, event := range events {
		if t.showErr == nil {
			t.showErr = t.client.Show(event)
		}
	}
	return t.showErr
}
