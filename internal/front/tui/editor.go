package tui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/front/tui/ink"
)

// editor is text with a cursor. Bubbles has one, but it has no undo, turns tabs
// into spaces, and searches PATH for clipboard programs at every start, in any mode.
type editor struct {
	draft
	killed string
	pastes []string // the long ones, each of which is one character in the text
	past   []draft
	typing bool // the last change added to a word, and the next may be undone with it
}

type draft struct {
	text string
	at   int // a byte offset between characters
}

const (
	undoSteps = 200
	// A paste of more than this is shown as a placeholder.
	pasteLines, pasteBytes = 10, 1000
	// firstPaste starts the private-use characters that stand for pastes.
	firstPaste, maxPastes = 0x10FF00, 250
)

func (e *editor) set(text string) { e.replace(0, len(e.text), text) }

func (e *editor) insert(text string) { e.replace(e.at, e.at, text) }

func (e *editor) replace(from, to int, text string) {
	if from == to && text == "" {
		return
	}
	typed := from == to && utf8.RuneCountInString(text) == 1 && !e.isPaste(text)
	if !typed || !e.typing {
		e.past = append(e.past[max(0, len(e.past)-undoSteps):], e.draft)
	}
	e.typing = typed && strings.TrimSpace(text) != ""
	e.draft = draft{e.text[:from] + text + e.text[to:], from + len(text)}
}

func (e *editor) undo() {
	if last := len(e.past) - 1; last >= 0 {
		e.draft, e.past = e.past[last], e.past[:last]
	}
}

// paste adds text, or a placeholder for a lot. Pasting the same again spells it out.
func (e *editor) paste(text string) {
	if e.at == 0 && asWords(text) != text {
		e.insert(" ")
	}
	last := string(rune(firstPaste + len(e.pastes) - 1))
	switch {
	case len(text) <= pasteBytes && strings.Count(text, "\n") <= pasteLines || len(e.pastes) == maxPastes:
		e.insert(text)
	case strings.HasSuffix(e.text[:e.at], last) && e.expand(last, verbatim) == text:
		e.replace(e.at-len(last), e.at, text)
	default:
		e.pastes = append(e.pastes, text)
		e.insert(string(rune(firstPaste + len(e.pastes) - 1)))
	}
}

func (e *editor) isPaste(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= firstPaste && int(r) < firstPaste+len(e.pastes)
}

// expand returns text with what spell makes of each paste.
func (e *editor) expand(text string, spell func(paste string) string) string {
	if len(e.pastes) == 0 {
		return text
	}
	var whole strings.Builder
	for _, r := range text {
		if e.isPaste(string(r)) {
			whole.WriteString(spell(e.pastes[r-firstPaste]))
		} else {
			whole.WriteRune(r)
		}
	}
	return whole.String()
}

func verbatim(paste string) string { return paste }

// value returns the text with its pastes. It is a shell command only if it looks like one.
func (e *editor) value() string {
	text := e.expand(e.text, verbatim)
	if e.isPaste(e.text) {
		return asWords(text)
	}
	return text
}

// shown returns part of the text as it is drawn.
func (e *editor) shown(text string) string {
	return ink.Clean(e.expand(text, func(paste string) string {
		if lines := strings.Count(strings.TrimRight(paste, "\n"), "\n"); lines > 0 {
			return "[Pasted " + count(lines+1, "line") + "]"
		}
		return "[Pasted " + count(utf8.RuneCountInString(paste), "character") + "]"
	}))
}

func (e *editor) kill(from, to int) {
	if from < to {
		e.killed = e.text[from:to]
		e.replace(from, to, "")
	}
}

// press handles the keys of Readline that stay within the text.
func (e *editor) press(key tea.KeyPressMsg) {
	e.typing = e.typing && key.Text != ""
	switch key.Keystroke() {
	case "ctrl+_", "ctrl+/", "ctrl+-", "ctrl+shift+-", "alt+z", "super+z":
		e.undo()
	case "left", "ctrl+b":
		e.at = e.previous()
	case "right", "ctrl+f":
		e.at = e.next()
	case "alt+left", "ctrl+left", "alt+b":
		e.at = e.wordStart(isWordBreak)
	case "alt+right", "ctrl+right", "alt+f":
		e.at = e.wordEnd()
	case "home", "ctrl+a":
		e.at = e.lineStart(e.at)
	case "end", "ctrl+e":
		e.at = e.lineEnd(e.at)
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(e.previous(), e.at, "")
	case "delete", "ctrl+d":
		e.replace(e.at, e.next(), "")
	case "ctrl+w":
		e.kill(e.wordStart(unicode.IsSpace), e.at)
	case "alt+backspace", "ctrl+backspace":
		e.kill(e.wordStart(isWordBreak), e.at)
	case "alt+d", "ctrl+delete":
		e.kill(e.at, e.wordEnd())
	case "ctrl+u":
		e.kill(min(e.lineStart(e.at), e.previous()), e.at)
	case "ctrl+k":
		e.kill(e.at, max(e.lineEnd(e.at), e.next()))
	case "ctrl+y":
		e.insert(e.killed)
	case "ctrl+j", "shift+enter", "alt+enter", "ctrl+enter":
		e.insert("\n")
	default:
		e.insert(key.Text)
	}
}

func isWordBreak(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

func (e *editor) wordStart(isBreak func(rune) bool) int {
	before := strings.TrimRightFunc(e.text[:e.at], isBreak)
	return len(strings.TrimRightFunc(before, func(r rune) bool { return !isBreak(r) }))
}

func (e *editor) wordEnd() int {
	after := strings.TrimLeftFunc(e.text[e.at:], isWordBreak)
	return len(e.text) - len(strings.TrimLeftFunc(after, func(r rune) bool { return !isWordBreak(r) }))
}

func (e *editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.text[at:], "\n")
	return at + len(line)
}

func (e *editor) next() int {
	if e.at == len(e.text) {
		return e.at
	}
	cluster, _ := ink.Cluster(e.text[e.at:])
	return e.at + len(cluster)
}

func (e *editor) previous() int {
	// Characters can only be told apart going forward.
	at := e.lineStart(max(0, e.at-1))
	for at < e.at {
		cluster, _ := ink.Cluster(e.text[at:])
		if at+len(cluster) >= e.at {
			break
		}
		at += len(cluster)
	}
	return at
}

// extent is the part of the text that one row shows.
type extent struct{ from, to int }

// layOut wraps the lines within reach of the cursor's, and says which row it is in.
func (e *editor) layOut(width, reach int) (rows []extent, current int) {
	from, to := e.lineStart(e.at), e.lineEnd(e.at)
	for range reach {
		from, to = e.lineStart(max(0, from-1)), e.lineEnd(min(len(e.text), to+1))
	}
	used, opening := 0, from
	for at := from; at < to; {
		cluster, cells := e.shownCluster(e.text[at:to])
		switch {
		case cluster == "\n":
			rows, from, used = append(rows, extent{from, at}), at+1, 0
		case used+cells > width && at > from:
			if opening > from {
				at = opening
			}
			rows, from, used = append(rows, extent{from, at}), at, 0
			continue
		case cluster == " ":
			opening = at + 1
			fallthrough
		default:
			used += cells
		}
		at += len(cluster)
	}
	rows = append(rows, extent{from, to})
	for i, row := range rows {
		if row.from <= e.at {
			current = i
		}
	}
	return rows, current
}

// shownCluster is [ink.Cluster] for text that may hold control characters and pastes.
func (e *editor) shownCluster(text string) (string, int) {
	cluster, cells := ink.Cluster(text)
	if cluster[0] < ' ' || cluster[0] >= utf8.RuneSelf {
		cells = ink.Width(e.shown(cluster))
	}
	return cluster, cells
}

// moveRow moves the cursor up or down, unless no row is there.
func (e *editor) moveRow(step, width int) bool {
	rows, current := e.layOut(width, 1)
	if current+step < 0 || current+step >= len(rows) {
		return false
	}
	column, row := ink.Width(e.shown(e.text[rows[current].from:e.at])), rows[current+step]
	wrapped := e.lineEnd(row.to) != row.to
	for e.at = row.from; e.at < row.to; {
		cluster, cells := e.shownCluster(e.text[e.at:row.to])
		if column -= cells; column < 0 || wrapped && e.at+len(cluster) == row.to {
			break
		}
		e.at += len(cluster)
	}
	return true
}

// pane draws the rows around the cursor, after a mark.
func (e *editor) pane(mark string, width, height int) pane {
	indent := ink.Width(mark)
	rows, current := e.layOut(width-indent, height)
	first := max(0, min(current-height/2, len(rows)-height))
	rows = rows[first:min(len(rows), first+height)]
	var p pane
	if above := strings.Count(e.text[:rows[0].from], "\n"); rows[0].from > 0 {
		p.add(margin + more(max(above, first), "line") + ink.Faint.Paint(" above"))
	}
	for i, row := range rows {
		if first+i == current {
			p.cursor = &tea.Position{X: indent + ink.Width(e.shown(e.text[row.from:e.at])), Y: len(p.rows)}
		}
		p.add(mark + e.shown(e.text[row.from:row.to]))
		mark = strings.Repeat(" ", indent)
	}
	if rest := e.text[rows[len(rows)-1].to:]; rest != "" {
		p.add(margin + more(max(1, strings.Count(rest, "\n")), "line") + ink.Faint.Paint(" below"))
	}
	return p
}
