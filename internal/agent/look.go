package agent

import (
	"context"

	"pollux/internal/session"
)

// look is a slash command that only shows something, given while a turn is
// interrupted. Unlike other input, it leaves that turn to be finished.
type look struct {
	command     *Command
	args, input string
}

func (s *Session) lookOf(blocks []session.Block) (l look, ok bool) {
	if len(blocks) == 0 || !looksLikeCommand(blocks) {
		return l, false
	}
	command, args := s.findCommand(blocks)
	return look{command, args, labelOf(blocks)}, command != nil && command.Shows != nil && command.Shows(args)
}

func (l look) do(ctx context.Context, t *Turn) (session.Ended, error) {
	t.loop.prepare(ctx)
	reply, err := l.command.Run(ctx, t, l.args)
	if err != nil || l.command.Unsaved {
		return session.Ended{}, err
	}
	answered := &session.Command{ID: session.NewRecordID(), Input: l.input, Output: reply.Text}
	return session.Ended{Stop: session.EndTurn}, t.log.note(session.Note{Command: answered})
}

// Peek returns a function that answers a line without a turn, or nil unless the
// line is a command that only shows something. Nothing of it is saved.
func (s *Session) Peek(line string) func(context.Context) (markdown string, err error) {
	l, ok := s.lookOf([]session.Block{{Text: line}})
	if !ok {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		reply, err := l.command.Run(ctx, s.newTurn(&recorder{ledger: s.ledger, showErr: session.ErrBusy}), l.args)
		return reply.Text, err
	}
}
