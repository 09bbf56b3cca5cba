package headless

import (
	"io"
	"strings"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// textFormat writes the answer as it comes.
type textFormat struct {
	out      io.Writer
	terminal bool
	midLine  bool
}

func (*textFormat) start(_, _ string) error { return nil }

func (f *textFormat) event(event session.Event) error {
	switch e := event.(type) {
	case session.Text:
		if !e.Thought {
			return f.write(e.Text)
		}
	case session.CallStarted, session.Prompt:
		return f.endLine()
	}
	return nil
}

func (f *textFormat) end(string, *stats, *Failure) error { return f.endLine() }

func (f *textFormat) endLine() error {
	if !f.midLine {
		return nil
	}
	return f.write("\n")
}

func (f *textFormat) write(text string) error {
	if f.terminal {
		text = termtext.Safe(text)
	}
	f.midLine = !strings.HasSuffix(text, "\n")
	_, err := io.WriteString(f.out, text)
	return err
}
