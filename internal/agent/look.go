package agent

import (
	"context"

	"pollux/internal/session"
)

// look is a slash command that only shows something, given while a turn is
// interrupted. Unlike other input, it leaves that turn to be finished.
type look struct {
	command *Command
	args    string
	prompt  Prompt
}

func (s *Session) lookOf(prompt Prompt) (l look, ok bool) {
	if len(prompt.Blocks) == 0 || !looksLikeCommand(prompt.Blocks) {
		return l, false
	}
	command, args := s.findCommand(prompt.Blocks)
	return look{command, args, prompt}, command != nil && command.Shows != nil && command.Shows(args)
}

func (l look) do(ctx context.Context, t *Turn) (session.Ended, error) {
	t.loop.prepare(ctx)
	reply, err := l.command.Run(ctx, t, l.args)
	if err != nil || l.command.Unsaved {
		return session.Ended{}, err
	}
	answered := &session.Command{ID: session.NewRecordID(), Input: labelOf(l.prompt.Blocks), Output: reply.Text, Key: l.prompt.Key}
	return session.Ended{Stop: session.EndTurn}, t.log.note(session.Note{Command: answered})
}

// Peek returns a function that answers a line without a turn, or nil unless the
// line is a command that only shows something. Nothing of it is saved.
func (s *Session) Peek(line string) func(context.Context) (markdown string, err error) {
	l, ok := s.lookOf(Prompt{Blocks: []session.Block{{Text: line}}})
	if !ok {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		reply, err := l.command.Run(ctx, s.newTurn(&recorder{ledger: s.ledger, showErr: session.ErrBusy}), l.args)
		return reply.Text, err
	}
}
