// Package ink turns text into rows for a terminal. A row fits the width asked
// for and ends every style that it starts, and whatever the text held, those
// styles are its only escape sequences.
package ink

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"pollux/internal/wire/termtext"
)

// Style is a list of SGR parameters. The colours are the terminal's own, and
// so suit a light background as well as a dark one without asking which it has.
type Style string

const (
	Plain     Style = ""
	Bold      Style = "1"
	Faint     Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Blue      Style = "34"
	Magenta   Style = "35"
	Cyan      Style = "36"
)

// With returns both styles at once.
func (s Style) With(other Style) Style {
	if s == Plain || other == Plain {
		return s + other
	}
	return s + ";" + other
}

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Span returns text in the style.
func (s Style) Span(text string) Span { return Span{text, s} }

// Paint returns text as part of a single row.
func (s Style) Paint(text string) string {
	return s.apply(strings.ReplaceAll(Clean(text), "\n", " "))
}

func (s Style) apply(clean string) string {
	if s == Plain || clean == "" {
		return clean
	}
	return "\x1b[" + string(s) + "m" + clean + "\x1b[m"
}

// Clean returns text whose only control character is the newline.
func Clean(text string) string { return strings.ReplaceAll(termtext.Safe(text), "\t", "    ") }

// Reveal spells out the characters that take no room or pass for a space, for
// text that the user must be able to take at face value.
func Reveal(text string) string {
	var revealed strings.Builder
	var previous rune
	for _, r := range text {
		// A variation selector shows only on the character that it belongs to.
		hidden := unicode.Is(unicode.Variation_Selector, r) && !unicode.Is(unicode.So, previous)
		switch previous = r; {
		case r == '\r':
			revealed.WriteRune('␍')
		case r > unicode.MaxASCII && (hidden || !unicode.IsPrint(r) || r == brailleBlank || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)):
			revealed.WriteString("<U+" + strings.ToUpper(strconv.FormatInt(int64(r), 16)) + ">")
		default:
			revealed.WriteRune(r)
		}
	}
	return revealed.String()
}

const brailleBlank = 0x2800

// Width returns how many cells a row takes. Terminals disagree about emoji
// sequences, so it is the most that any would use.
func Width(row string) int { return max(ansi.StringWidth(row), ansi.StringWidthWc(row)) }

// Cluster returns the first character of text, as a reader counts them, and its [Width].
func Cluster(text string) (string, int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return text[:1], 1
	}
	cluster, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return cluster, Width(cluster)
}

// Clip ends a row that is too wide with an ellipsis.
func Clip(row string, width int) string {
	if len(row) <= width {
		return row
	}
	return ansi.TruncateWc(ansi.Truncate(row, width, "…"), width, "…")
}

// Indent puts first before the first row and rest before the others, in place.
func Indent(first, rest string, rows []string) []string {
	for i := range rows {
		rows[i], first = first+rows[i], rest
	}
	return rows
}
