// Package diffview draws the change to a file.
package diffview

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pollux/internal/front/tui/ink"
	"pollux/internal/session"
)

const contextLines = 2

// View is a change, line by line.
type View struct {
	Added, Removed int
	lines          []line
}

type line struct {
	number int // in the old file if it was removed; 0 for a remark
	sign   string
	text   string
}

// New compares the two sides of a change.
func New(diff session.Diff) View {
	var v View
	// Only edits that overlap give an error, and Lines makes none.
	unified, _ := udiff.ToUnifiedDiff("", "", diff.Old, udiff.Lines(diff.Old, diff.New), contextLines)
	// Line ends are shown only where they are what changes.
	sameEnds := diff.Old == "" || strings.Contains(diff.Old, "\r\n") == strings.Contains(diff.New, "\r\n")
	for i, hunk := range unified.Hunks {
		if i > 0 {
			v.lines = append(v.lines, line{sign: " ", text: "⋮"})
		}
		old := diff.Skipped + hunk.FromLine
		current := old + v.Added - v.Removed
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
		text := ink.Break(width-digits-3, style.Span(ink.Reveal(l.text)))
		rows = append(rows, ink.Indent(ink.Faint.Paint(fmt.Sprintf("%*s", digits, number))+sign, strings.Repeat(" ", digits)+sign, text)...)
	}
	return rows, left
}
