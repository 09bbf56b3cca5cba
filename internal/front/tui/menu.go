package tui

import (
	"fmt"
	"maps"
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
	reply func(*answer)

	open bool
	// midSentence means that the user was writing a prompt and may not have looked
	// up. What they type may be the end of it, so only the arrows choose.
	midSentence bool
	spilled     bool // the body is too tall, and has gone to the scrollback

	matches   []int // the choices on offer; the field comes after them
	selected  int   // in matches
	ticked    []int
	typed     editor
	answering bool // the user chose the field, so a number there is text

	bodyCache  []string
	bodyWidth  int
	previews   map[int]string
	previewing bool
	found      map[int]string // by [dialog.find], for the query foundFor
	foundFor   string
	finding    bool
}

func newMenu(question asking) *menu {
	m := &menu{dialog: question.dialog, reply: question.reply, previews: map[int]string{}}
	m.narrow()
	return m
}

// show opens the menu, with nothing selected if the user has just been typing.
func (m *menu) show(typing, midSentence bool) {
	if m.open, m.midSentence = true, midSentence; typing && len(m.choices) > 0 {
		m.selected = unselected
	}
}

func (m *menu) narrow() {
	m.matches, m.selected = searchChoices(m.choices, m.typed.text), 0
}

// findMore adds what [dialog.find] finds to the matches. One query is under way at a time.
func (m *menu) findMore() tea.Cmd {
	const shortest = 2
	query := m.typed.text
	if m.find == nil || m.finding || query == m.foundFor || len(strings.TrimSpace(query)) < shortest {
		return nil
	}
	m.finding = true
	return func() tea.Msg {
		found := m.find(strings.TrimSpace(query))
		return later(func() {
			if m.finding = false; m.typed.text == query {
				m.found, m.foundFor, m.matches = found, query, withFound(m.matches, found)
			}
		})
	}
}

func withFound(matches []int, found map[int]string) []int {
	more := slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(i int) bool { return slices.Contains(matches, i) })
	return append(matches, more...)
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
		m.reply(nil)
		return true
	case key == "enter":
		return m.confirm()
	case key == "tab" && m.notes:
		if m.onChoice() {
			m.reply(&answer{picked: []int{m.selected}, noted: true})
		}
		return m.onChoice()
	case key == "up" || key == "ctrl+p" || key == "shift+tab":
		m.moveTo(m.selected - 1)
	case key == "down" || key == "ctrl+n" || key == "tab" || key == "ctrl+r":
		m.moveTo(min(entries-1, m.selected+1))
	case m.multi && key == "space" && m.onChoice():
		m.tick()
	case m.multi && number >= 1 && number <= len(m.matches) && m.typed.text == "" && !m.onField():
		m.selected = number - 1
		m.tick()
	default:
		m.edit(func(e *editor) { e.press(msg) })
	}
	return false
}

func (m *menu) moveTo(entry int) {
	if _, named := m.names(m.typed.text); named && !m.answering || m.field == "" && !m.search {
		m.typed.set("")
	}
	m.selected = max(0, entry)
	m.answering = m.onField()
}

// edit changes the search or the field. Typing selects a choice only while all
// of it names one, so a sentence ends up in the field, or else selects nothing.
func (m *menu) edit(change func(*editor)) {
	before := m.typed.text
	if change(&m.typed); m.typed.text == before {
		return
	}
	switch picked, named := m.names(m.typed.text); {
	case m.search:
		m.foundFor = ""
		m.narrow()
	case named && !m.multi && !m.midSentence && !m.answering:
		m.selected = picked
	case named && !m.multi && !m.answering, m.field == "":
		m.selected = unselected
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
	case m.onField() && text == strconv.Itoa(len(m.choices)+1) && len(m.choices) > 0 && !m.answering:
		m.typed.set("") // that was the field's own number
		m.answering = true
		return false
	case len(m.ticked) > 0 || m.onField():
		m.reply(&answer{picked: m.ticked, text: text})
	case m.onChoice():
		m.reply(&answer{picked: []int{m.matches[m.selected]}})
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
	case m.finding:
		keys = "Searching · " + keys
	case len(m.matches) == 0 && m.search:
		keys = "Nothing matches · Esc cancels"
	case m.selected == unselected:
		if keys = "↑↓ choose · " + keys; m.midSentence {
			keys += " · your prompt is kept"
		}
	case m.notes && m.onChoice():
		keys = "Enter confirms · Tab adds a note · Esc cancels"
	case last-first < len(m.matches) && m.onChoice():
		keys = fmt.Sprintf("%d of %d · %s", m.selected+1, len(m.matches), keys)
	}
	if rows := ink.Wrap(width-len(margin), ink.Faint.Span(keys)); len(p.rows)+len(rows)+chromeRows <= height {
		p.add("")
		p.add(ink.Indent(margin, margin, rows)...)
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
		label := ink.Clip(style.Paint(fmt.Sprintf("%s%.500s", mark, c.label)), max(width*2/3, width-ink.Width(c.hint)-2))
		rows := []string{label + ink.Faint.Paint("  "+c.hint)}
		if passage := m.found[m.matches[i]]; passage != "" && m.foundFor == m.typed.text && i == m.selected {
			rows = append(rows, ink.Faint.Paint("    "+passage))
		}
		return rows
	}
	return ink.Indent(style.Paint(mark), strings.Repeat(" ", indent), ink.Wrap(width-indent, style.Span(c.label), ink.Faint.Span("  "+c.hint)))
}

func (m *menu) fieldPane(width int) pane {
	mark, style := m.mark(len(m.matches))
	label, typed := style.Paint(mark+m.field)+" ", m.typed
	if m.secret {
		typed.set(strings.Repeat("•", len(typed.text)))
	} else if _, named := m.names(typed.text); named && !m.onField() {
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
