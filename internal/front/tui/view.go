package tui

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/agent"
	"pollux/internal/front/tui/ink"
	"pollux/internal/guard/policy"
)

const (
	editorRows = 10
	queueShown = 3
	// chromeRows is what a question needs besides its own rows and its body:
	// a gap before each, and a row to print in.
	chromeRows = 3
)

// pane is rows, perhaps with the cursor in one.
type pane struct {
	rows   []string
	cursor *tea.Position
}

func (p *pane) add(rows ...string) { p.rows = append(p.rows, rows...) }

func (p *pane) append(other pane) {
	if other.cursor != nil {
		p.cursor = &tea.Position{X: other.cursor.X, Y: len(p.rows) + other.cursor.Y}
	}
	p.add(other.rows...)
}

// View implements [tea.Model]. No row is a full-width rule or box, which a
// narrowed window would fold into debris.
func (m *model) View() tea.View {
	if m.drawn = 1; m.closing || m.away || m.aside || m.height == 0 {
		return m.newView(" ")
	}
	var p pane
	if menu := m.openMenu(); menu != nil {
		if menu.body != nil && !menu.spilled {
			p.add("")
			p.add(menu.bodyRows(m.feed.inner())...)
		}
		p.add("")
		p.append(menu.rows(m.feed.width, m.height))
	} else {
		p = m.promptPane()
	}
	// The top gives way, and one row of the window stays free to print in.
	hidden := max(0, len(p.rows)-max(1, m.height-1))
	rows := make([]string, 0, len(p.rows))
	for _, row := range p.rows[hidden:] {
		rows = append(rows, ink.Clip(row, m.feed.width))
	}
	m.drawn = len(rows)
	view := m.newView(strings.Join(rows, "\n"))
	if p.cursor != nil && p.cursor.Y >= hidden {
		view.Cursor = tea.NewCursor(min(p.cursor.X, m.feed.width), p.cursor.Y-hidden)
	}
	return view
}

func (m *model) newView(content string) tea.View {
	view := tea.NewView(content)
	view.WindowTitle, view.ReportFocus = m.title(), true
	return view
}

// waitingRows shows what was sent and is not in the conversation yet, and when it will be.
func (m *model) waitingRows() (rows []string) {
	add := func(style ink.Style, when, text string) {
		rows = append(rows, style.Paint(fmt.Sprintf("  %s: %.500s", when, text)))
	}
	for _, w := range m.steering {
		if m.turn != nil {
			add(ink.Cyan, "steering", w.text)
		} else {
			add(ink.Cyan, "with your next prompt", w.text)
		}
	}
	for _, text := range m.queue {
		add(ink.Faint, "next", text)
	}
	if len(rows) > queueShown+1 {
		rows = append(rows[:queueShown], margin+more(len(rows)-queueShown, "more prompt"))
	}
	return rows
}

func (m *model) promptPane() pane {
	var p pane
	if m.turn != nil {
		if m.turn.sending != "" {
			p.add("", ink.Faint.Paint(fmt.Sprintf("❯ %.500s", m.turn.sending)))
		}
		elapsed := time.Since(m.turn.started)
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		spinner := string(frames[int(elapsed/spinTime)%len(frames)])
		p.add(m.feed.live(spinner)...)
		activity, tail := m.feed.activity(), fmt.Sprintf(" · %v · Esc cancels", elapsed.Truncate(time.Second))
		if m.turn.cancelled {
			activity = "Cancelling"
		} else if m.menu != nil && m.editor.text != "" {
			activity = "A question is waiting for you to stop typing"
		}
		p.add("", ink.Magenta.Paint(spinner+" "+ink.Clip(activity, max(10, m.feed.inner()-ink.Width(tail))))+ink.Faint.Paint(tail))
	}
	p.add(m.waitingRows()...)
	p.add("")
	mark := ink.Bold.With(ink.Cyan).Paint("❯ ")
	if strings.HasPrefix(m.editor.text, "!") {
		mark = ink.Bold.With(ink.Yellow).Paint("❯ ")
	}
	p.append(m.editor.pane(mark, m.feed.width, max(1, min(editorRows, m.height/2))))
	if m.editor.text == "" && m.turn == nil {
		p.rows[len(p.rows)-1] += ink.Faint.Paint("Ask anything · / commands · @ files · ! shell")
	}
	p.add("")
	if rows := m.completion.rows(max(1, m.height/3)); len(rows) > 0 {
		p.add(rows...)
	} else {
		p.add(margin + m.footer())
	}
	return p
}

// footer gives up the folder's path, then its name and then the branch, before anything else.
func (m *model) footer() string {
	if m.hint != "" {
		return ink.Yellow.Paint(m.hint)
	}
	folder := abbreviate(m.Dir)
	if m.session == nil {
		return ink.Faint.Paint(folder)
	} else if m.turn != nil && m.editor.text != "" && steers(m.editor.text) {
		return ink.Faint.Paint("Enter steers this turn · Tab queues")
	}
	branch := ""
	if m.branch != "" {
		branch = " (" + ink.Clip(m.branch, 30) + ")"
	}
	style := ink.Faint
	switch m.status.Mode {
	case policy.AutoEdit, policy.Auto:
		style = ink.Green
	case policy.Plan:
		style = ink.Blue
	case policy.Yolo:
		style = ink.Red
	}
	dot := ink.Faint.Paint(" · ")
	mode, model := style.Paint(modeName(m.status.Mode)), ink.Faint.Paint(modelName(m.status))
	used := ""
	if window := m.status.Model.InputTokens; window > 0 {
		used = dot + ink.Faint.Paint(fmt.Sprintf("%d%% of context", (m.status.Context*100+window/2)/window))
	}
	for _, place := range []string{folder + branch + " · ", filepath.Base(folder) + branch + " · ", cmp.Or(m.branch, filepath.Base(folder)) + " · ", ""} {
		if row := ink.Faint.Paint(place) + model + dot + mode + used; ink.Width(row) <= m.feed.inner() {
			return row
		}
	}
	return mode + used + dot + model
}

func modelName(status agent.Status) string { return cmp.Or(status.Model.ID, status.Model.Name) }

func modeName(mode policy.Mode) string {
	if mode == policy.AutoEdit {
		return "auto edit"
	}
	return string(mode)
}

// abbreviate writes the home folder as a tilde.
func abbreviate(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, home); err == nil && ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return "~" + rest
	}
	return path
}
