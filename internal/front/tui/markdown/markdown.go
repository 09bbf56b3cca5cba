// Package markdown draws Markdown for a terminal while it is still arriving.
//
// What has scrolled away cannot be drawn again, so a block is final once the
// next has begun, and only the rest is held and parsed again. A block that grows
// too long to hold is drawn in parts.
package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"pollux/internal/front/tui/ink"
	"pollux/internal/wire/commonmark"
)

// These bound what is held back, and with it the cost of a piece.
const (
	maxLine  = 8 << 10
	maxBytes = 16 << 10
	maxLines = 100
	// parseEvery is how many lines may pass without a look for finished blocks.
	parseEvery = 10
)

// filler stands for what is drawn already. Nothing can continue an empty heading.
const filler = "#\n"

// Stream draws one document. Set Width before use; it may change at any time.
type Stream struct {
	Width  int
	Margin string // comes before each row, and is not counted in Width
	// BareCode gives each final line of code one row, however wide, and no margin.
	// The terminal then wraps it, and a selection holds the code and nothing else.
	BareCode bool

	held    []byte // whole lines
	drawn   int    // how much of held only opens the blocks that the rest is in
	lines   int    // in the rest
	blank   bool   // the last of them is
	partial string // the line that has not ended yet
	started bool   // a row has been drawn
	drafts  map[string][]ink.Span
}

// Render draws a whole document.
func Render(text string, width int) []string {
	s := Stream{Width: width}
	return append(s.Write(text), s.Close()...)
}

// Write takes the next piece and returns the rows that are now final.
func (s *Stream) Write(piece string) (rows []string) {
	for line := range strings.Lines(piece) {
		text, ended := strings.CutSuffix(line, "\n")
		for s.partial += text; len(s.partial) > maxLine; {
			n := cut(s.partial)
			rows, s.partial = append(rows, s.add(s.partial[:n])...), s.partial[n:]
		}
		if ended {
			rows, s.partial = append(rows, s.add(s.partial)...), ""
		}
	}
	return rows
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
	source := s.source()
	return s.final(source, commonmark.Parse(source))
}

// Pending returns the rows that are not final, as they look so far. All fit the width.
func (s *Stream) Pending() []string {
	if s.drafts == nil {
		s.drafts = map[string][]ink.Span{}
	}
	source := s.source()
	if strings.Trim(s.partial, " `~-=") == "" { // it may become a fence or a list, so it underlines nothing yet
		source = s.held
	}
	return painter{Stream: s, source: source, draft: true}.document(commonmark.Parse(source))
}

func (s *Stream) source() []byte {
	if s.partial == "" {
		return s.held
	}
	return append(slices.Clip(s.held), strings.TrimSuffix(s.partial, "\r")+"\n"...)
}

func (s *Stream) final(source []byte, document ast.Node) []string {
	rows := painter{Stream: s, source: source}.document(document)
	s.started, s.drafts = s.started || len(rows) > 0, nil
	return rows
}

// add takes a line and returns the rows that it makes final.
func (s *Stream) add(line string) []string {
	afterBlank := s.blank
	s.held = append(s.held, strings.TrimSuffix(line, "\r")+"\n"...)
	s.lines, s.blank = s.lines+1, strings.TrimSpace(line) == ""
	full := s.lines >= maxLines || len(s.held) >= maxBytes
	if !full && s.lines%parseEvery != 0 && afterBlank == s.blank {
		return nil
	}
	source := s.held
	document := commonmark.Parse(source)
	last := document.LastChild()
	if last != nil && last.Kind() == ast.KindList && last.ChildCount() > 1 {
		last = last.LastChild()
	}
	// Goldmark can put an underlined heading after a table that follows it.
	if last != nil && last.PreviousSibling() != nil && last.PreviousSibling().Pos() < last.Pos() && lineStart(source, last.Pos()) > s.drawn && !full {
		opening := filler
		if hasGap(last, source) {
			opening += "\n"
		}
		last.Parent().RemoveChild(last)
		rows := s.final(source, document)
		s.hold(opening, source[lineStart(source, last.Pos()):])
		return rows
	}
	// A string or comment is least likely to go on across a blank line.
	opening, inCode := reopen(document, source)
	if !full && (!inCode || !s.blank || s.lines < maxLines/5) {
		return nil
	}
	if s.blank && !inCode {
		opening += "\n"
	}
	rows := s.final(source, document)
	s.hold(opening, nil)
	return rows
}

func (s *Stream) hold(opening string, rest []byte) {
	s.held, s.drawn, s.lines = append([]byte(opening), rest...), len(opening), bytes.Count(rest, []byte("\n"))
}

// reopen returns source that opens the blocks which are open at the end of a document.
func reopen(document ast.Node, source []byte) (opening string, inCode bool) {
	opening = filler
	for node := document.LastChild(); node != nil && node.Pos() >= 0 && len(opening) < maxLine; node = node.LastChild() {
		start := lineStart(source, node.Pos())
		end := lineEnd(source, start)
		switch n := node.(type) {
		case *ast.ListItem:
			// Where the item's first line opens more, that line is copied for the inner block.
			if first := n.FirstChild(); first != nil && first.Pos() >= start && first.Pos() < end && (first != n.LastChild() || ast.IsParagraph(first) || first.Kind() == ast.KindHeading) {
				opening += string(source[start:first.Pos()]) + filler
			}
		case *ast.CodeBlock:
			lines := n.Value.Segments()
			if n.CodeBlockKind == ast.CodeBlockKindFenced && (end == len(source) || len(lines) > 0 && lines[len(lines)-1].Stop == len(source)) {
				return opening + string(source[start:end]), true
			}
		case *gfm.Table:
			return opening + string(source[start:lineEnd(source, end)]), false
		case *ast.Paragraph, *ast.Heading:
			return opening, false
		}
	}
	return opening, false
}

func lineStart(source []byte, at int) int { return bytes.LastIndexByte(source[:max(0, at)], '\n') + 1 }

func lineEnd(source []byte, at int) int { return at + bytes.IndexByte(source[at:], '\n') + 1 }
