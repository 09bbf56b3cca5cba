package tui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/front/tui/ink"
)

// editor is text with a cursor. Bubbles has one, but searches PATH for
// clipboard programs whenever the program starts, in any mode.
type editor struct {
	text   string
	at     int // a byte offset between characters
	killed string
}

func (e *editor) set(text string) { e.text, e.at = text, len(text) }

func (e *editor) insert(text string) { e.replace(e.at, e.at, text) }

func (e *editor) replace(from, to int, text string) {
	e.text, e.at = e.text[:from]+text+e.text[to:], from+len(text)
}

func (e *editor) kill(from, to int) {
	if from < to {
		e.killed = e.text[from:to]
		e.replace(from, to, "")
	}
}

// press handles the keys of Readline that stay within the text.
func (e *editor) press(key tea.KeyPressMsg) {
	switch key.Keystroke() {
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
		cluster, cells := shownCluster(e.text[at:to])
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

// shownCluster is [ink.Cluster] for text that may hold control characters.
func shownCluster(text string) (string, int) {
	cluster, cells := ink.Cluster(text)
	if cluster[0] < ' ' || cluster[0] >= utf8.RuneSelf {
		cells = ink.Width(ink.Clean(cluster))
	}
	return cluster, cells
}

// moveRow moves the cursor up or down, unless no row is there.
func (e *editor) moveRow(step, width int) bool {
	rows, current := e.layOut(width, 1)
	if current+step < 0 || current+step >= len(rows) {
		return false
	}
	column, row := ink.Width(ink.Clean(e.text[rows[current].from:e.at])), rows[current+step]
	wrapped := e.lineEnd(row.to) != row.to
	for e.at = row.from; e.at < row.to; {
		cluster, cells := shownCluster(e.text[e.at:row.to])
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
			p.cursor = &tea.Position{X: indent + ink.Width(ink.Clean(e.text[row.from:e.at])), Y: len(p.rows)}
		}
		p.add(mark + ink.Plain.Paint(e.text[row.from:row.to]))
		mark = strings.Repeat(" ", indent)
	}
	if rest := e.text[rows[len(rows)-1].to:]; rest != "" {
		p.add(margin + more(max(1, strings.Count(rest, "\n")), "line") + ink.Faint.Paint(" below"))
	}
	return p
}
