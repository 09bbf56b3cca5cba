// Package diffview draws the change to a file.
package diffview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pollux/internal/front/tui/ink"
	"pollux/internal/session"
	"pollux/internal/wire/linediff"
	"pollux/internal/wire/syntax"
)

const contextLines = 2

// View is a change, line by line.
type View struct {
	Added, Removed int
	path           string
	lines          []line
}

type line struct {
	number int // in the old file if it was removed; 0 for a remark
	sign   string
	text   string
}

// New compares the two sides of a change.
func New(diff session.Diff) View {
	v := View{path: diff.Path}
	unified := linediff.Unified("", "", diff.Old, diff.New, contextLines)
	// Line ends are shown only where they are what changes.
	sameEnds := diff.Old == "" || strings.Contains(diff.Old, "\r\n") == strings.Contains(diff.New, "\r\n")
	for i, hunk := range unified.Hunks {
		if i > 0 {
			v.lines = append(v.lines, line{sign: " ", text: "⋮"})
		}
		old := diff.Skipped + hunk.FromLine
		current := old + diff.Shift + v.Added - v.Removed
		for _, l := range hunk.Lines {
			text, ended := strings.CutSuffix(l.Content, "\n")
			if ended && sameEnds {
				text = strings.TrimSuffix(text, "\r")
			}
			switch l.Kind {
			case udiff.Delete:
				v.lines = append(v.lines, line{old, "-", text})
				old, v.Removed = old+1, v.Removed+1
			case udiff.Insert:
				v.lines = append(v.lines, line{current, "+", text})
				current, v.Added = current+1, v.Added+1
			default:
				v.lines = append(v.lines, line{current, " ", text})
				old, current = old+1, current+1
			}
			if !ended && l.Kind != udiff.Equal && strings.HasSuffix(diff.Old, "\n") != strings.HasSuffix(diff.New, "\n") && diff.Old != "" {
				v.lines = append(v.lines, line{sign: " ", text: "(no newline at the end)"})
			}
		}
	}
	return v
}

// Rows draws the first lines, or all of them if limit is 0, and says how many are left.
func (v View) Rows(width, limit int) (rows []string, left int) {
	lines := v.lines
	if limit > 0 && len(lines) > limit+1 {
		lines, left = lines[:limit], len(lines)-limit
	}
	digits := 1
	for _, l := range lines {
		digits = max(digits, len(strconv.Itoa(l.number)))
	}
	code := v.highlight(lines)
	for _, l := range lines {
		number, style := strconv.Itoa(l.number), ink.Plain
		switch {
		case l.number == 0:
			number, style = "", ink.Faint
		case l.sign == "+":
			style = ink.Green
		case l.sign == "-":
			style = ink.Red
		}
		sign := style.Paint(" " + l.sign + " ")
		spans := []ink.Span{style.Span(ink.Reveal(l.text))}
		if l.isNew() {
			spans, code = code[0], code[1:]
			for i := range spans {
				spans[i].Style = cmp.Or(spans[i].Style, style)
			}
		}
		text := ink.Break(width-digits-3, spans...)
		rows = append(rows, ink.Indent(ink.Faint.Paint(fmt.Sprintf("%*s", digits, number))+sign, strings.Repeat(" ", digits)+sign, text)...)
	}
	return rows, left
}

// isNew reports whether the line is in the file after the change.
func (l line) isNew() bool { return l.number > 0 && l.sign != "-" }

// highlight returns the new lines. Old ones stay red all through, which tells them apart at a glance.
func (v View) highlight(lines []line) (code [][]ink.Span) {
	language := syntax.LanguageOf(v.path)
	var hunk []string
	for i, l := range lines {
		if l.isNew() {
			hunk = append(hunk, ink.Reveal(l.text))
		}
		if len(hunk) > 0 && (l.number == 0 || i == len(lines)-1) {
			code, hunk = append(code, ink.Code(language, strings.Join(hunk, "\n"))...), nil
		}
	}
	return code
}
