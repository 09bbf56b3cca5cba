package host

import (
	"cmp"
	"context"
	"errors"

	"pollux/internal/agent"
	"pollux/internal/tool"
)

// errTerminalGone is not [tool.ErrNoEditor], after which the command would be run again.
var errTerminalGone = errors.New("the editor disconnected, so it is not known how far the command came")

// routeServices has a shared session's tools use the buffers and terminal of
// whichever client began the turn, for as long as it stays.
func (l *live) routeServices(options *agent.Options) {
	onlyReads := func(e tool.Editor) bool { return e.ReadText != nil && e.WriteText == nil }
	savesItself := onlyReads(options.Editor)
	options.Editor.ReadText = func(ctx context.Context, path string) (text string, err error) {
		m := l.currentEditor(ctx)
		if m == nil || m.options.Editor.ReadText == nil || onlyReads(m.options.Editor) != savesItself {
			return "", tool.ErrNoEditor
		}
		err = l.promptly(ctx, m, func(ctx context.Context) error {
			text, err = m.options.Editor.ReadText(ctx, path)
			return err
		})
		return text, err
	}
	if !savesItself {
		options.Editor.WriteText = l.writeText
	}
	options.Terminal = l.startTerminal
	options.CommandsChanged = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, m := range l.members {
			if changed := m.options.CommandsChanged; changed != nil {
				m.outboxes.push(l.session.ID(), changed)
			}
		}
	}
}

// currentEditor returns the member whose services are in use, or nil. One that
// has any is first given time to learn of the call that needs them.
func (l *live) currentEditor(ctx context.Context) *member {
	l.mu.Lock()
	m := l.editor
	l.mu.Unlock()
	if m == nil || m.options.Terminal == nil && m.options.Editor.ReadText == nil && m.options.Editor.WriteText == nil {
		return nil
	}
	if l.promptly(ctx, m, func(ctx context.Context) error {
		m.outboxes.await(ctx, l.session.ID(), 0)
		return cmp.Or(m.subscribed.Err(), ctx.Err())
	}) != nil {
		return nil
	}
	return m
}

// promptly is [member.request] for what no person is asked about. An editor
// that takes too long has frozen, and the rest of the turn does without it.
func (l *live) promptly(ctx context.Context, m *member, call func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, l.host.sharing.Patience)
	defer cancel()
	err := m.request(limited, tool.ErrNoEditor, call)
	if err == nil || limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.editor == m {
		l.editor = nil
	}
	return tool.ErrNoEditor
}

// request runs call until the member goes, and then returns gone.
func (m *member) request(ctx context.Context, gone error, call func(context.Context) error) error {
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.subscribed, cancel)()
	err := call(bounded)
	if err != nil && ctx.Err() == nil && m.subscribed.Err() != nil {
		return gone
	}
	return err
}

func (l *live) writeText(ctx context.Context, path, text string) error {
	m := l.currentEditor(ctx)
	if m == nil || m.options.Editor.WriteText == nil {
		return cmp.Or(ctx.Err(), tool.ErrNoEditor)
	}
	return m.request(ctx, tool.ErrNoEditor, func(ctx context.Context) error { return m.options.Editor.WriteText(ctx, path, text) })
}

func (l *live) startTerminal(ctx context.Context, command tool.TerminalCommand) (tool.Process, error) {
	m := l.currentEditor(ctx)
	if m == nil || m.options.Terminal == nil {
		return nil, cmp.Or(ctx.Err(), tool.ErrNoEditor)
	}
	p := editorProcess{member: m}
	err := m.request(ctx, errTerminalGone, func(ctx context.Context) (err error) {
		p.Process, err = m.options.Terminal(ctx, command)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// editorProcess is a command in the terminal of a member, which may go at any time.
type editorProcess struct {
	tool.Process
	member *member
}

func (p editorProcess) Wait(ctx context.Context) (code int, signal string, err error) {
	err = p.member.request(ctx, errTerminalGone, func(ctx context.Context) error {
		code, signal, err = p.Process.Wait(ctx)
		return err
	})
	return code, signal, err
}

func (p editorProcess) Output(ctx context.Context) (text string, truncated bool, err error) {
	err = p.member.request(ctx, errTerminalGone, func(ctx context.Context) error {
		text, truncated, err = p.Process.Output(ctx)
		return err
	})
	return text, truncated, err
}
