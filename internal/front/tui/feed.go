package tui

import (
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/front/tui/ink"
	"pollux/internal/front/tui/markdown"
	"pollux/internal/session"
	"pollux/internal/tool"
)

const (
	margin     = "  "
	promptRows = 20
)

// feed turns events into rows. It keeps only what can still change, so its
// work does not grow with the conversation.
type feed struct {
	width    int
	dir      string
	unfolded bool
	lent     bool // the turn's command had the terminal, and so its output has been seen

	final   []string // for the scrollback, and not yet there
	compact bool     // the last block was a single row, which another may follow without a gap

	text       *markdown.Stream // an answer, or an unfolded thought
	textOf     session.Text     // what it is part of
	thought    string           // the start of a folded one
	gist       string           // and its latest heading
	calls      []*call
	todos      []tool.Todo // changed in this turn
	compacting bool
}

func (f *feed) add(event any) {
	switch e := event.(type) {
	case replay:
		past := feed{width: f.width, dir: f.dir, unfolded: e.unfolded}
		for _, event := range e.events {
			past.add(event)
		}
		past.endTurn()
		if f.final, f.compact = append(f.final, past.final...), false; f.text != nil {
			f.final = append(f.final, "")
		}
	case busy:
		f.unfolded = e.shell
	case *loan:
		f.lent = true
		for _, c := range f.calls {
			f.block(f.promptRows("!" + c.Title)...)
		}
	case session.Ended:
		f.add(ending(e))
	case idle:
		f.endTurn()
		f.unfolded = false
	case session.Prompt:
		if !e.Steers {
			f.endTurn()
		}
		f.block(f.promptRows(labels(e.Blocks))...)
	case session.Text:
		f.write(e)
	case session.CallStarted, agent.Resumed, session.Rewritten, agent.CallRunning, session.CallEnded, session.Subagent:
		f.addCall(e)
	case session.Todos:
		f.todos = e.Items
	case agent.Compacting:
		if f.compacting = e.Failure == nil; e.Failure != nil {
			f.notice("! ", ink.Yellow, "The history could not be compressed: "+e.Failure.Error())
		}
	case session.Compacted:
		f.compacting = false
		f.notice(margin, ink.Faint, "The model's history was compressed here.")
	case agent.Notice:
		if e.Warning {
			f.notice("! ", ink.Yellow, e.Text)
		} else {
			f.notice(margin, ink.Faint, e.Text)
		}
	case failure:
		f.notice("✗ ", ink.Red, sentence(e.err.Error()))
	}
}

func labels(blocks []session.Block) string {
	var text strings.Builder
	for _, block := range blocks {
		text.WriteString(block.Label())
	}
	return text.String()
}

// block ends what is being written and adds rows, set off from those before.
func (f *feed) block(rows ...string) {
	f.endText()
	f.final, f.compact = append(append(f.final, ""), rows...), false
}

// item is block for the steps of a turn, whose single rows stay together.
func (f *feed) item(rows ...string) {
	if f.endText(); !f.compact {
		f.final = append(f.final, "")
	}
	f.final, f.compact = append(f.final, rows...), len(rows) == 1
}

func (f *feed) notice(mark string, style ink.Style, text string) {
	f.block(ink.Indent(style.Paint(mark), margin, ink.Wrap(f.inner(), style.Span(text)))...)
}

// inner is the width inside the margin.
func (f *feed) inner() int { return f.width - len(margin) }

func (f *feed) promptRows(text string) []string {
	rows := ink.Wrap(f.inner(), ink.Bold.Span(strings.TrimRight(text, " \n")))
	if left := len(rows) - promptRows; left > 1 && !f.unfolded {
		rows = append(rows[:promptRows], more(left, "more line"))
	}
	return ink.Indent(ink.Bold.With(ink.Cyan).Paint("❯ "), margin, rows)
}

func more(n int, noun string) string { return ink.Faint.Paint("… " + count(n, noun)) }

func (f *feed) write(piece session.Text) {
	text := piece.Text
	if piece.Text = ""; piece != f.textOf {
		f.endText()
	}
	if piece.Thought && !f.unfolded {
		f.textOf = piece
		f.think(text)
		return
	}
	if f.text == nil {
		if strings.TrimSpace(text) == "" {
			return
		}
		f.block()
		f.text = &markdown.Stream{Margin: margin, BareCode: true}
		if piece.Thought {
			f.text = &markdown.Stream{Margin: ink.Faint.Paint("  ┆ ")}
		}
	}
	f.textOf, f.text.Width = piece, f.inner()-len(margin)
	f.final = append(f.final, f.text.Write(text)...)
}

// think keeps what best stands for a thought: its latest heading, or else its start.
func (f *feed) think(piece string) {
	const kept = 400
	if len(f.thought) < kept {
		f.thought += piece
		piece = f.thought
	}
	for line := range strings.Lines(piece) {
		if line = strings.TrimSpace(line); len(line) > 4 && strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**") {
			f.gist = line
		}
	}
}

func (f *feed) thoughtTitle() string {
	title := f.gist
	if title == "" {
		title = f.thought
	}
	return session.CleanTitle(strings.ReplaceAll(title, "**", ""))
}

func (f *feed) endText() {
	if f.text != nil {
		f.final, f.text = append(f.final, f.text.Close()...), nil
	}
	title := f.thoughtTitle()
	if f.thought, f.gist = "", ""; title != "" {
		f.item(ink.Clip(ink.Faint.Paint("∴ "+title), f.width))
	}
}

func (f *feed) endTurn() {
	if f.endText(); len(f.todos) > 0 {
		f.block(f.todoRows(len(f.todos))...)
	}
	f.calls, f.todos, f.compacting = nil, nil, false
}

// todoRows draws up to limit items, from about the first that is still open.
func (f *feed) todoRows(limit int) []string {
	open := slices.IndexFunc(f.todos, func(t tool.Todo) bool { return t.Status != "completed" && t.Status != "cancelled" })
	first := max(0, min(open-1, len(f.todos)-limit))
	var rows []string
	for _, todo := range f.todos[first:min(first+limit, len(f.todos))] {
		mark, style := "[ ] ", ink.Plain
		switch todo.Status {
		case "completed":
			mark, style = "[✓] ", ink.Faint
		case "in_progress":
			mark, style = "[›] ", ink.Bold
		case "cancelled":
			mark, style = "[-] ", ink.Faint
		case "blocked":
			mark, style = "[!] ", ink.Yellow
		}
		rows = append(rows, ink.Indent(margin+style.Paint(mark), margin+"    ", ink.Wrap(f.inner()-4, style.Span(todo.Description)))...)
	}
	return rows
}

// live returns the rows that can still change.
func (f *feed) live(spinner string) []string {
	const todosShown = 6
	var rows []string
	if f.text != nil {
		f.text.Width = f.inner() - len(margin)
		rows = f.text.Pending()
	}
	if calls := f.liveCalls(spinner); len(calls) > 0 {
		if !f.compact {
			rows = append(rows, "")
		}
		rows = append(rows, calls...)
	}
	if len(f.todos) > 0 {
		rows = append(append(rows, ""), f.todoRows(todosShown)...)
	}
	return rows
}

// activity says in a few words what the turn is doing.
func (f *feed) activity() string {
	switch title := f.thoughtTitle(); {
	case f.compacting:
		return "Compressing the history"
	case title != "":
		return title
	}
	return "Working"
}
