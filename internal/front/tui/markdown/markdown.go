// Package markdown draws Markdown for a terminal while it is still arriving.
//
// What has scrolled away cannot be drawn again, so this reads a line at a time
// and never looks back. That rules out the parts of CommonMark in which a later
// line changes an earlier one (underlined headings, link definitions), which
// are shown as written. It is also why no parser of whole documents is used.
package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"

	"pollux/internal/front/tui/ink"
	"pollux/internal/front/tui/syntax"
)

// These bound what is held back, and with it the cost of a piece.
const (
	maxLine = 4 << 10
	maxHeld = 100 // lines of code or rows of a table
)

// Stream draws one document. Set Width before use; it may change at any time.
type Stream struct {
	Width int

	partial string // the line that has not ended yet
	done    []string
	started bool  // a row has been drawn
	gap     bool  // a blank row is due before the next
	items   []int // the source columns at which the open list items' text starts

	fence    string // what opened the code block, if one is open
	language string
	margin   int      // the column of that fence
	held     []string // the source of code or a table, which is drawn as a whole
	draft    []string // held code, highlighted a line at a time when first looked at
	drafted  int      // how many lines that is
}

// Render draws a whole document.
func Render(text string, width int) []string {
	s := Stream{Width: width}
	return append(s.Write(text), s.Close()...)
}

// Write takes the next piece and returns the rows that are now final.
func (s *Stream) Write(piece string) []string {
	for line := range strings.Lines(piece) {
		text, ended := strings.CutSuffix(line, "\n")
		for s.partial += text; len(s.partial) > maxLine; {
			n := cut(s.partial)
			s.line(s.partial[:n])
			s.partial = s.partial[n:]
		}
		if ended {
			s.line(s.partial)
			s.partial = ""
		}
	}
	return s.take()
}

// cut returns where to divide a line that is too long to hold.
func cut(line string) int {
	if i := strings.LastIndexByte(line[:maxLine], ' '); i > maxLine/2 {
		return i + 1
	}
	n := maxLine
	for n > maxLine-utf8.UTFMax && !utf8.RuneStart(line[n]) {
		n--
	}
	return n
}

// Close returns the remaining rows.
func (s *Stream) Close() []string {
	if s.partial != "" {
		s.line(s.partial)
		s.partial = ""
	}
	s.release()
	return s.take()
}

// Pending returns the rows that are not final, as they look so far.
func (s *Stream) Pending() []string {
	trial := *s
	trial.items, trial.held = slices.Clone(s.items), slices.Clip(s.held)
	if s.fence == "" {
		return trial.Close()
	}
	for ; s.drafted < len(s.held); s.drafted++ {
		s.draft = append(s.draft, s.code(s.held[s.drafted])...)
	}
	trial.emit(s.draft...)
	if line := strings.TrimLeft(s.partial, " "); !strings.HasPrefix(s.fence, line) {
		trial.emit(s.code(s.dedent(s.partial))...)
	}
	return trial.take()
}

func (s *Stream) take() []string {
	rows := s.done
	s.done = nil
	return rows
}

func (s *Stream) emit(rows ...string) {
	if len(rows) == 0 {
		return
	}
	if s.gap && s.started {
		s.done = append(s.done, "")
	}
	s.done, s.gap, s.started = append(s.done, rows...), false, true
}

func (s *Stream) line(line string) {
	line = ink.Clean(strings.TrimSuffix(line, "\r"))
	text := strings.TrimLeft(line, " ")
	column := len(line) - len(text)
	text = strings.TrimRight(text, " ")
	if s.fence != "" {
		s.codeLine(line, column < s.margin+4 && strings.HasPrefix(text, s.fence) && strings.Trim(text, s.fence[:1]) == "")
		return
	}
	if strings.HasPrefix(text, "|") {
		if s.held = append(s.held, text); len(s.held) >= maxHeld {
			s.release()
		}
		return
	}
	s.release()
	if text == "" {
		s.gap = true
		return
	}
	for len(s.items) > 0 && column < s.items[len(s.items)-1] {
		s.items = s.items[:len(s.items)-1]
	}
	s.block(text, column)
}

// block draws a line that is neither blank nor part of a table or of code.
func (s *Stream) block(text string, column int) {
	indent := s.indent()
	if marker, rest := listMarker(text); marker != "" && !isRule(text) {
		s.items = append(s.items, column+strings.IndexByte(text, ' ')+1)
		if !s.openFence(rest, s.items[len(s.items)-1]) {
			hang := indent + strings.Repeat(" ", ink.Width(marker))
			s.emit(ink.Indent(indent+ink.Faint.Paint(marker), hang, prose(rest, s.Width-len(hang)))...)
		}
		return
	}
	if s.openFence(text, column) {
		return
	}
	if extra := column - len(indent); extra >= 4 && len(s.items) == 0 {
		s.emit(ink.Break(s.Width, ink.Plain.Span(strings.Repeat(" ", extra)+text))...)
		return
	}
	s.emit(ink.Indent(indent, indent, prose(text, s.Width-len(indent)))...)
}

// indent returns the margin of the innermost list item.
func (s *Stream) indent() string {
	if len(s.items) == 0 {
		return ""
	}
	return strings.Repeat(" ", max(0, min(s.items[len(s.items)-1], s.Width/2)))
}

func prose(text string, width int) []string {
	if quoted, ok := strings.CutPrefix(text, ">"); ok && width > 8 {
		bar := ink.Faint.Paint("│ ")
		return ink.Indent(bar, bar, prose(strings.TrimLeft(quoted, " "), width-2))
	}
	if isRule(text) {
		return []string{ink.Faint.Paint(strings.Repeat("─", max(1, min(width, 40))))}
	}
	style := ink.Plain
	if title := strings.TrimLeft(text, "#"); strings.HasPrefix(title, " ") {
		switch level := len(text) - len(title); {
		case level == 1 || level == 2:
			text, style = title[1:], ink.Bold.With(ink.Magenta)
		case level > 2 && level <= 6:
			text, style = title[1:], ink.Bold
		}
	}
	return ink.Wrap(width, inline(text, style)...)
}

func isRule(text string) bool {
	return len(text) >= 3 && strings.ContainsAny(text[:1], "-*_") && strings.Count(text, text[:1]) >= 3 && strings.Trim(text, text[:1]+" ") == ""
}

// listMarker returns the marker to draw for a list item, and the item's text.
func listMarker(text string) (marker, rest string) {
	word, rest, ok := strings.Cut(text, " ")
	switch end := strings.TrimLeft(word, "0123456789"); {
	case !ok:
	case word == "-" || word == "*" || word == "+":
		return "• ", strings.TrimLeft(rest, " ")
	case (end == "." || end == ")") && len(word) > 1 && len(word) <= 10:
		return word + " ", strings.TrimLeft(rest, " ")
	}
	return "", text
}

func (s *Stream) openFence(text string, column int) bool {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return false
	}
	info := strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return false
	}
	s.fence, s.margin, s.gap = text[:len(text)-len(info)], column, true
	s.language, _, _ = strings.Cut(strings.TrimSpace(info), " ")
	return true
}

func (s *Stream) codeLine(line string, closes bool) {
	if closes {
		s.release()
		s.fence, s.gap = "", true
		return
	}
	line = s.dedent(line)
	s.held = append(s.held, line)
	// A string or comment is least likely to go on across a blank line.
	if len(s.held) >= maxHeld || len(s.held) >= maxHeld/5 && line == "" {
		s.release()
	}
}

func (s *Stream) dedent(line string) string {
	return line[min(s.margin, len(line)-len(strings.TrimLeft(line, " "))):]
}

// code has no frame or line numbers, so that it can be copied.
func (s *Stream) code(source string) []string {
	indent := s.indent() + "  "
	return ink.Indent(indent, indent, ink.Break(s.Width-len(indent), syntax.Highlight(s.language, source)...))
}

// release draws what was held back.
func (s *Stream) release() {
	switch {
	case len(s.held) == 0:
	case s.fence != "":
		s.emit(s.code(strings.Join(s.held, "\n"))...)
	default:
		s.emit(table(s.held, s.Width)...)
	}
	s.held, s.draft, s.drafted = nil, nil, 0
}
