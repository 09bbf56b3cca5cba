package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/front/tui/ink"
	"pollux/internal/front/tui/markdown"
)

const (
	choicesShown = 8
	previewRows  = 5
	unselected   = -1
)

// menu is a dialog on the screen.
type menu struct {
	*dialog
	reply chan<- *answer

	open bool
	// wary means that the user was writing a prompt and may not have looked up.
	// No single key then answers.
	wary    bool
	spilled bool // the body is too tall, and has gone to the scrollback

	matches  []int // the choices on offer; the field comes after them
	selected int   // in matches
	ticked   []int
	typed    editor

	bodyCache  []string
	bodyWidth  int
	previews   map[int]string
	previewing bool
}

func newMenu(question asking) *menu {
	m := &menu{dialog: question.dialog, reply: question.reply, previews: map[int]string{}}
	m.narrow()
	return m
}

func (m *menu) show(wary bool) {
	if m.open, m.wary = true, wary; wary && len(m.choices) > 0 {
		m.selected = unselected
	}
}

func (m *menu) narrow() {
	m.matches, m.selected = searchChoices(m.choices, m.typed.text), 0
}

// searchChoices returns the choices that have every word of a query.
func searchChoices(choices []choice, query string) []int {
	words := strings.Fields(strings.ToLower(query))
	var matches []int
	for i, c := range choices {
		text := strings.ToLower(c.label + " " + c.hint)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			matches = append(matches, i)
		}
	}
	return matches
}

func (m *menu) onField() bool { return m.field != "" && m.selected == len(m.matches) }

func (m *menu) onChoice() bool { return m.selected >= 0 && m.selected < len(m.matches) }

// press reports whether the key ended the dialog.
func (m *menu) press(msg tea.KeyPressMsg) bool {
	entries := len(m.matches)
	if m.field != "" {
		entries++
	}
	number, _ := strconv.Atoi(msg.Text)
	switch key := msg.Keystroke(); {
	case key == "esc" || key == "alt+esc" || key == "ctrl+c":
		m.reply <- nil
		return true
	case key == "enter":
		return m.confirm()
	case key == "up" || key == "ctrl+p" || key == "shift+tab":
		m.selected = max(0, m.selected-1)
	case key == "down" || key == "ctrl+n" || key == "tab":
		m.selected = max(0, min(entries-1, m.selected+1))
	case m.multi && key == "space" && m.onChoice():
		m.tick()
	case number >= 1 && number <= entries && !m.search && !m.onField() && m.typed.text == "":
		if m.selected = number - 1; m.multi && m.onChoice() {
			m.tick()
		} else if m.onChoice() && !m.wary {
			return m.confirm()
		}
	default:
		m.edit(func(e *editor) { e.press(msg) })
	}
	return false
}

// edit changes the search or the field. Stray typing so ends up in a refusal.
func (m *menu) edit(change func(*editor)) {
	if !m.search && m.field == "" {
		return
	}
	before := m.typed.text
	if change(&m.typed); m.typed.text == before {
		return
	}
	switch {
	case m.search:
		m.narrow()
	case m.agrees(m.typed.text) && !m.wary:
		m.selected = 0
	default:
		m.selected = len(m.matches)
	}
}

func (m *menu) tick() {
	if i, found := slices.BinarySearch(m.ticked, m.selected); found {
		m.ticked = slices.Delete(m.ticked, i, i+1)
	} else {
		m.ticked = slices.Insert(m.ticked, i, m.selected)
	}
}

func (m *menu) confirm() bool {
	switch text := strings.TrimSpace(m.typed.text); {
	case len(m.ticked) > 0 || m.onField():
		m.reply <- &answer{picked: m.ticked, text: text}
	case m.onChoice():
		m.reply <- &answer{picked: []int{m.matches[m.selected]}}
	default:
		return false
	}
	return true
}

// loadPreview reads one preview at a time, so that scrolling past many reads few.
func (m *menu) loadPreview() tea.Cmd {
	if m.preview == nil || m.previewing || !m.onChoice() {
		return nil
	}
	i := m.matches[m.selected]
	if _, ok := m.previews[i]; ok {
		return nil
	}
	m.previewing = true
	return func() tea.Msg {
		text := m.preview(i)
		return later(func() { m.previews[i], m.previewing = text, false })
	}
}

func (m *menu) bodyRows(width int) []string {
	if width != m.bodyWidth {
		m.bodyCache, m.bodyWidth = ink.Indent(margin, margin, m.body(width)), width
	}
	return m.bodyCache
}

func (m *menu) rows(width, height int) pane {
	var p pane
	title := []ink.Span{ink.Bold.Span(m.title)}
	if m.spilled {
		title = append(title, ink.Yellow.Span(" Scroll up to read all of it."))
	}
	p.add(ink.Indent(ink.Bold.With(ink.Yellow).Paint("? "), margin, ink.Wrap(width-len(margin), title...))...)
	if m.search {
		p.append(m.typed.pane(ink.Faint.Paint("  Search: "), width, 1))
	}
	first, last := window(m.selected, len(m.matches), max(1, min(choicesShown, height/3)))
	for i := first; i < last; i++ {
		p.add(m.choiceRows(i, width)...)
	}
	if m.field != "" {
		p.append(m.fieldPane(width))
	}
	if m.preview != nil && m.onChoice() && height >= 20 {
		rows := append(markdown.Render(m.previews[m.matches[m.selected]], width-4), make([]string, previewRows)...)
		p.add("")
		p.add(ink.Indent(outputBar(), outputBar(), rows[:previewRows])...)
	}
	keys := "Enter confirms · Esc cancels"
	switch {
	case m.multi:
		keys = "Space ticks · " + keys
	case len(m.matches) == 0 && m.search:
		keys = "Nothing matches · Esc cancels"
	case m.selected == unselected:
		keys = "↑↓ choose · " + keys + " · your prompt is kept"
	case last-first < len(m.matches) && m.onChoice():
		keys = fmt.Sprintf("%d of %d · %s", m.selected+1, len(m.matches), keys)
	}
	if len(p.rows)+chromeRows <= height {
		p.add("", margin+ink.Faint.Paint(keys))
	}
	return p
}

// mark returns what comes before an entry, and the entry's style.
func (m *menu) mark(i int) (string, ink.Style) {
	mark, style := margin, ink.Plain
	if i == m.selected {
		mark, style = "› ", ink.Bold.With(ink.Cyan)
	}
	if !m.search && len(m.choices) > 0 {
		mark += strconv.Itoa(i+1) + ". "
	}
	return mark, style
}

func (m *menu) choiceRows(i, width int) []string {
	c := m.choices[m.matches[i]]
	mark, style := m.mark(i)
	if slices.Contains(m.ticked, i) {
		mark += "[✓] "
	} else if m.multi {
		mark += "[ ] "
	}
	indent := ink.Width(mark)
	if m.search {
		label := ink.Clip(style.Paint(mark+c.label), max(width*2/3, width-ink.Width(c.hint)-2))
		return []string{label + ink.Faint.Paint("  "+c.hint)}
	}
	return ink.Indent(style.Paint(mark), strings.Repeat(" ", indent), ink.Wrap(width-indent, style.Span(c.label), ink.Faint.Span("  "+c.hint)))
}

func (m *menu) fieldPane(width int) pane {
	mark, style := m.mark(len(m.matches))
	label, typed := style.Paint(mark+m.field)+" ", m.typed
	if m.secret {
		typed.set(strings.Repeat("•", len(typed.text)))
	} else if m.agrees(typed.text) && !m.onField() {
		typed.set("") // it is not the start of a refusal yet
	}
	var p pane
	if ink.Width(label) > width*2/3 && typed.text != "" {
		p.add(label)
		label = margin + margin
	}
	if p.append(typed.pane(label, width, titleRows)); !m.onField() {
		p.cursor = nil
	}
	return p
}
