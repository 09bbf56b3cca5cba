package tui

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/front/tui/ink"
)

const (
	suggestionsShown = 8
	suggestionsKept  = 100
)

// completion suggests the rest of the /command or @file at the cursor.
type completion struct {
	commands, files source

	word      string // what the suggestions are for
	found     []suggestion
	selected  int
	dismissed string // the editor's text when the user last waved them away
}

// source is candidates that are listed in the background when first wanted.
type source struct {
	all   []suggestion
	asked bool
}

type suggestion struct{ text, folded, hint string }

func suggest(text, hint string) suggestion { return suggestion{text, strings.ToLower(text), hint} }

// expire has the candidates listed again, since a turn may have changed them.
func (c *completion) expire() { c.commands.asked, c.files.asked = false, false }

// wordAt returns the word before the cursor if it can be completed.
func wordAt(e *editor) string {
	before := e.text[:e.at]
	start := len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) }))
	if word := before[start:]; strings.HasPrefix(word, "@") && e.text[0] != '!' || start == 0 && strings.HasPrefix(word, "/") {
		return word
	}
	return ""
}

// complete brings the suggestions up to date with the editor.
func (m *model) complete() tea.Cmd {
	c, word := &m.completion, wordAt(&m.editor)
	if m.editor.text != c.dismissed {
		c.dismissed = ""
	}
	if word == "" || c.dismissed != "" || m.session == nil {
		c.word, c.found = "", nil
		return nil
	}
	dir := m.Dir
	from, list := &c.files, func() []suggestion { return m.listFiles(dir) }
	if s := m.session; word[0] == '/' {
		from, list = &c.commands, func() (all []suggestion) {
			for _, command := range allCommands(s) {
				all = append(all, suggest("/"+command.name, command.description))
			}
			return all
		}
	}
	if word != c.word {
		c.word, c.found, c.selected = word, match(from.all, word), 0
	}
	if from.asked {
		return nil
	}
	from.asked = true
	return func() tea.Msg {
		all := list()
		return later(func() { from.all, c.word = all, "" })
	}
}

func (m *model) listFiles(dir string) []suggestion {
	paths, _ := m.Files(m.ctx, dir) // a path can still be typed out
	all := make([]suggestion, len(paths))
	for i, name := range paths {
		all[i] = suggest("@"+name, "")
	}
	return all
}

// match returns the best candidates for a word, whose first byte is its sigil.
func match(all []suggestion, word string) []suggestion {
	type ranked struct{ rank, depth, index int }
	query := strings.ToLower(word[1:])
	var found []ranked
	for i, s := range all {
		name, rank := s.folded[1:], 0
		switch {
		case name == query && strings.HasSuffix(name, "/"):
			continue // the folder that is being looked into
		case name == query:
		case strings.HasPrefix(name, query):
			rank = 1
		case strings.HasPrefix(path.Base(name), query):
			rank = 2
		case strings.Contains(name, query):
			rank = 3
		case word[0] == '@' && isSubsequence(query, name):
			rank = 4
		default:
			continue
		}
		found = append(found, ranked{rank, strings.Count(strings.TrimSuffix(name, "/"), "/"), i})
	}
	slices.SortFunc(found, func(a, b ranked) int { return cmp.Or(a.rank-b.rank, a.depth-b.depth, a.index-b.index) })
	best := make([]suggestion, min(len(found), suggestionsKept))
	for i := range best {
		best[i] = all[found[i].index]
	}
	return best
}

func isSubsequence(query, text string) (found bool) {
	for _, r := range query {
		if _, text, found = strings.Cut(text, string(r)); !found {
			return false
		}
	}
	return true
}

// press reports whether the key was used up. Enter on a command also sends it.
func (c *completion) press(key string, e *editor) bool {
	if len(c.found) == 0 {
		return false
	}
	switch key {
	case "up", "ctrl+p":
		c.selected = (c.selected + len(c.found) - 1) % len(c.found)
	case "down", "ctrl+n":
		c.selected = (c.selected + 1) % len(c.found)
	case "esc":
		c.dismissed = e.text
	case "tab", "enter":
		text := c.found[c.selected].text
		// A word that is already whole, or only loosely like a path, may well be meant as it is.
		if key == "enter" && c.selected == 0 && (text == c.word || !strings.Contains(c.found[0].folded, strings.ToLower(c.word[1:]))) {
			return false
		}
		send := key == "enter" && text[0] == '/' && e.at == len(e.text)
		if strings.ContainsFunc(text, unicode.IsSpace) {
			text = `@"` + text[1:] + `"`
		}
		if !send && !strings.HasSuffix(text, "/") {
			text += " "
		}
		e.replace(e.at-len(c.word), e.at, text)
		return !send
	default:
		return false
	}
	return true
}

func (c *completion) rows(height int) []string {
	first, last := window(c.selected, len(c.found), min(height, suggestionsShown))
	width := 0
	for _, s := range c.found {
		width = max(width, ink.Width(s.text))
	}
	var rows []string
	for i := first; i < last; i++ {
		s, mark, style := c.found[i], margin, ink.Plain
		if i == c.selected {
			mark, style = "› ", ink.Bold.With(ink.Cyan)
		}
		row := style.Paint(mark + s.text)
		if s.hint != "" {
			row += strings.Repeat(" ", width-ink.Width(s.text)+2) + ink.Faint.Paint(s.hint)
		}
		rows = append(rows, row)
	}
	return rows
}

// window returns the range of a list to show so that one item is in it.
func window(selected, length, height int) (first, last int) {
	first = max(0, min(selected-height/2, length-height))
	return first, min(length, first+height)
}
