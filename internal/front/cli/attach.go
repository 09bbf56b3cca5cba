package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pollux/internal/agent"
	"pollux/internal/front/headless"
	"pollux/internal/front/tui"
	"pollux/internal/host/follow"
	"pollux/internal/session"
)

func (a *program) attachCommand() *cobra.Command {
	cmd := command("attach [SESSION]", "Join a turn that another process is running", 0, 1, a.runAttach)
	cmd.Long = cmd.Short + ".\n\nOn a terminal you can steer it, answer it, cancel it or leave it running.\n" +
		"Otherwise, or with -o, it is printed as -p would print it. It takes the flags of pollux itself."
	cmd.ValidArgsFunction = a.completeSession
	return a.withMainFlags(cmd, runFlags()...)
}

// hasScreen reports whether a person is there, and has not asked for a script's output.
func (a *program) hasScreen() bool {
	return !a.flags.headless && a.flags.outputFormat == "" && isTerminal(a.stdin) && isTerminal(a.stdout)
}

func (a *program) runAttach(ctx context.Context, operands []string) error {
	settings, err := a.localConfig()
	if err != nil {
		a.report = a.newReport(a.flags.outputFormat)
		return err
	} else if !a.hasScreen() {
		a.report = a.newReport(cmp.Or(a.flags.outputFormat, settings.OutputFormat))
	}
	var ref session.Ref
	if len(operands) == 0 {
		ref, err = a.onlyRunning(ctx)
	} else {
		ref, err = a.resolve(ctx, operands[0])
	}
	if err != nil {
		return err
	}
	turn, err := a.join(ctx, ref)
	if errors.Is(err, follow.ErrNoTurn) {
		return badInput("session %s has had no turn yet; pollux --resume %[1]s opens it", ref.ID)
	} else if err != nil {
		return err
	}
	if a.hasScreen() {
		a.flags.resume = ref.ID
		return runInteractive(ctx, a, func(options *tui.Options) {
			if turn.Live() {
				options.Followed, options.Untrusted = turn, nil
			}
		})
	}
	if turn.State == "" {
		a.warn("no turn is running in this session; this is its last one")
	}
	return a.report.Follow(ctx, turn, cmp.Or(turn.Model, settings.Model.Name))
}

func (a *program) join(ctx context.Context, ref session.Ref) (*follow.Turn, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	turn, err := follow.Join(ctx, store.Relay(), ref)
	if errors.Is(err, session.ErrNotFound) {
		if _, err := store.Read(ctx, ref); err == nil { // only Gemini CLI has it
			return nil, follow.ErrNoTurn
		}
		return nil, fmt.Errorf("%w: %q", err, ref.ID)
	}
	return turn, err
}

// onlyRunning returns the one session with a running turn in this folder, or else anywhere.
func (a *program) onlyRunning(ctx context.Context) (session.Ref, error) {
	var interrupted []session.Summary
	for _, all := range []bool{false, true} {
		query, err := a.scope(all)
		if err != nil {
			return session.Ref{}, err
		}
		sessions, err := a.list(ctx, query)
		if err != nil {
			return session.Ref{}, err
		}
		if !all {
			interrupted = inState(sessions, session.StateInterrupted)
		}
		if running := inState(sessions, session.StateRunning, session.StateWaiting); len(running) == 1 {
			return refOf(running[0]), nil
		} else if len(running) > 1 {
			return session.Ref{}, badInput("%d turns are running; name the session:%s", len(running), firstRows(running))
		}
	}
	if len(interrupted) > 0 {
		return session.Ref{}, badInput("no turn is running; pollux --resume SESSION --finish carries on one of these:%s", firstRows(interrupted))
	}
	return session.Ref{}, badInput("no turn is running")
}

func inState(sessions []session.Summary, states ...session.State) []session.Summary {
	return slices.DeleteFunc(slices.Clone(sessions), func(s session.Summary) bool { return !slices.Contains(states, s.State) })
}

func firstRows(sessions []session.Summary) string {
	const shown = 20
	var text strings.Builder
	for _, s := range sessions[:min(len(sessions), shown)] {
		text.WriteString("\n  " + strings.ReplaceAll(sessionRow(s), "\t", "  "))
	}
	return text.String()
}

// runFinish carries an interrupted turn on. One that had a person to ask keeps
// its questions: they come on the screen, and without one the turn stays open.
func (a *program) runFinish(ctx context.Context) error {
	conversation, ref, err := a.toFinish(ctx)
	if err != nil {
		a.report = a.newReport(a.flags.outputFormat)
		return err
	}
	if conversation == nil || !conversation.Turn.Open || conversation.Header.Script && conversation.Turn.Asked == nil {
		return a.runHeadless(ctx)
	}
	if !a.hasScreen() {
		a.unattended = agent.Options{CanApprove: true, CanAsk: mayAsk(conversation)}
		return a.runHeadless(ctx)
	}
	if turn, err := a.join(ctx, ref); err != nil {
		return err
	} else if turn.Live() {
		return fmt.Errorf("%w, or join it: pollux attach %s", session.ErrBusy, ref.ID)
	}
	if err := runInteractive(ctx, a, func(options *tui.Options) { options.Finish = true }); err != nil {
		return err
	}
	turn, err := a.join(ctx, ref)
	if err != nil || turn.Live() { // it is the next turn already
		return err
	}
	ended, err := turn.Watch(ctx, func(session.Event) error { return nil }, nil)
	if err != nil {
		return err
	}
	return headless.Verdict(ctx, ended)
}

// toFinish returns no conversation if the folder has none.
func (a *program) toFinish(ctx context.Context) (*session.Conversation, session.Ref, error) {
	if f := &a.flags; f.resume == "" || f.prompt != "" || f.outputSchema != "" {
		return nil, session.Ref{}, badInput("--finish needs --resume to name the session, and takes no prompt or schema")
	}
	ref, err := a.resolveResume(ctx, a.flags.resume)
	if errors.Is(err, errNoLatest) {
		return nil, ref, nil
	} else if err != nil {
		return nil, ref, err
	}
	log, err := a.readRef(ctx, ref, session.Reader.Recent)
	if err != nil {
		return nil, ref, err
	}
	a.flags.resume, a.flags.resumeUnnamed = ref.ID, false
	return session.NewConversation(log), ref, nil
}

// mayAsk reports whether a call that is still to run has a question of the model's.
func mayAsk(c *session.Conversation) bool {
	message, unanswered := c.Unanswered()
	return slices.ContainsFunc(unanswered, func(i int) bool { return message.ToolCalls()[i].Name == "ask_user" })
}
