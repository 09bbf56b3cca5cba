package markdown

import (
	"bytes"
	"math"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"pollux/internal/front/tui/ink"
)

// bare starts a row that takes no margin. No text holds it once it is cleaned.
const bare = "\x00"

// minWidth is where nested blocks stop being indented.
const minWidth = 10

// painter draws a tree.
type painter struct {
	*Stream
	source []byte
	draft  bool
}

func (p painter) document(document ast.Node) []string {
	rows := p.children(document, p.Width)
	if !p.started && len(rows) > 0 && rows[0] == "" {
		rows = rows[1:]
	}
	for i, row := range rows {
		if code, ok := strings.CutPrefix(row, bare); ok {
			rows[i] = code
		} else if row != "" || strings.TrimSpace(p.Margin) != "" {
			rows[i] = p.Margin + row
		}
	}
	return rows
}

func (p painter) children(parent ast.Node, width int) (rows []string) {
	for node := range parent.Children() {
		block := p.block(node, width)
		if len(block) > 0 && node.Pos() >= p.drawn && hasGap(node, p.source) {
			rows = append(rows, "")
		}
		rows = append(rows, block...)
	}
	return rows
}

// hasGap reports whether a blank row comes before a block: where the source has one, and around code.
func hasGap(node ast.Node, source []byte) bool {
	previous, start := node.PreviousSibling(), lineStart(source, node.Pos())
	if previous == nil || start == 0 {
		return false
	}
	for previous.Kind() == ast.KindList && previous.HasChildren() || previous.Kind() == ast.KindListItem && previous.HasChildren() {
		previous = previous.LastChild()
	}
	return node.Kind() == ast.KindCodeBlock || previous.Kind() == ast.KindCodeBlock ||
		len(bytes.Trim(source[lineStart(source, start-1):start], " >\t\n")) == 0
}

func (p painter) block(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.List:
		return p.children(n, width)
	case *ast.ListItem:
		marker := p.marker(n)
		hang := strings.Repeat(" ", ink.Width(marker))
		if n.Pos() < p.drawn {
			return p.nest(n, width, hang, hang)
		} else if !n.HasChildren() {
			return ink.Wrap(width, ink.Faint.Span(marker))
		}
		return p.nest(n, width, ink.Faint.Paint(marker), hang)
	case *ast.Blockquote:
		return p.nest(n, width, ink.Faint.Paint("│ "), ink.Faint.Paint("│ "))
	case *ast.CodeBlock:
		return p.code(n, width)
	case *gfm.Table:
		return p.table(n, width)
	case *ast.ThematicBreak:
		return []string{ink.Faint.Paint(strings.Repeat("─", max(1, min(width, 40))))}
	case *ast.Heading:
		if !n.HasChildren() {
			return nil
		} else if n.Level <= 2 {
			return ink.Wrap(width, p.inline(nil, n, ink.Bold.With(ink.Magenta))...)
		}
		return ink.Wrap(width, p.inline(nil, n, ink.Bold)...)
	}
	return ink.Wrap(width, p.inline(nil, node, ink.Plain)...)
}

// marker keeps a number as it was written, since the list's start may be long gone.
func (p painter) marker(item *ast.ListItem) string {
	marker := "• "
	if list, ok := item.Parent().(*ast.List); ok && list.IsOrdered() {
		number, _, _ := bytes.Cut(p.source[item.Pos():], []byte{list.Marker})
		marker = strings.TrimSpace(string(number)) + string(list.Marker) + " "
	}
	switch status, _ := extension.TaskStatusOf(item); status {
	case extension.TaskStatusCompleted:
		marker += "[✓] "
	case extension.TaskStatusActive:
		marker += "[ ] "
	}
	return marker
}

// nest draws the blocks in another, with first before the first row and rest before the others.
func (p painter) nest(parent ast.Node, width int, first, rest string) []string {
	if width-ink.Width(rest) < minWidth {
		return p.children(parent, width)
	}
	rows := p.children(parent, width-ink.Width(rest))
	if len(rows) > 0 && first != rest && strings.HasPrefix(rows[0], bare) {
		rows = append([]string{""}, rows...)
	}
	for i, row := range rows {
		if !strings.HasPrefix(row, bare) {
			rows[i] = strings.TrimRight(first+row, " ")
		}
		first = rest
	}
	return rows
}

// code has no frame or line numbers, so that it can be copied.
func (p painter) code(block *ast.CodeBlock, width int) (rows []string) {
	if len(block.Value.Segments()) == 0 {
		return nil
	}
	language, _ := block.Language(p.source)
	margin, width := "  ", width-2
	if p.BareCode && p.draft {
		margin, width = bare, p.Width
	} else if p.BareCode {
		margin, width = bare, math.MaxInt
	}
	for _, line := range p.highlight(language, strings.TrimSuffix(block.Value.Str(p.source), "\n")) {
		rows = append(rows, ink.Indent(margin, margin, ink.Break(width, line...))...)
	}
	return rows
}

// highlight takes a draft a line at a time, so that each frame adds the work of one line.
func (p painter) highlight(language, code string) (lines [][]ink.Span) {
	if !p.draft {
		return ink.Code(language, code)
	}
	for line := range strings.SplitSeq(code, "\n") {
		spans, known := p.drafts[language+"\n"+line]
		if !known {
			if spans = ink.Code(language, line)[0]; !strings.HasSuffix(p.partial, line) {
				p.drafts[language+"\n"+line] = spans
			}
		}
		lines = append(lines, spans)
	}
	return lines
}

// inline adds the text in a node to spans. Line breaks stay where they were written.
func (p painter) inline(spans []ink.Span, parent ast.Node, style ink.Style) []ink.Span {
	for node := range parent.Children() {
		switch n := node.(type) {
		case *ast.Text:
			if spans = append(spans, style.Span(n.Value.Value(p.source))); n.SoftLineBreak() || n.HardLineBreak() {
				spans = append(spans, style.Span("\n"+p.indentAfter(n)))
			}
		case *ast.CodeSpan:
			spans = append(spans, style.With(ink.Cyan).Span(n.Value.Value(p.source)))
		case *ast.Emphasis:
			spans = p.inline(spans, n, style.With(ink.Italic))
		case *ast.Strong:
			spans = p.inline(spans, n, style.With(ink.Bold))
		case *gfm.Strikethrough:
			spans = p.inline(spans, n, style.With(ink.Struck))
		case *ast.AutoLink:
			spans = append(spans, style.With(ink.Underline).Span(n.Label.Value(p.source)))
		case *ast.Link:
			// The address is beside the label, so that neither can pass for another.
			label, address := p.inline(nil, n, style.With(ink.Underline)), n.Destination.Value(p.source)
			if spans = append(spans, label...); len(label) != 1 || label[0].Text != address {
				spans = append(spans, ink.Faint.Span(" ("+address+")"))
			}
		}
	}
	return spans
}

// indentAfter keeps the indentation of a line that was surely meant as code,
// though it goes on a paragraph.
func (p painter) indentAfter(text *ast.Text) string {
	if !ast.IsParagraph(text.Parent()) || text.Parent().Parent().Kind() != ast.KindDocument || text.Value.IsOwned() {
		return ""
	}
	next := p.source[lineEnd(p.source, text.Pos()):]
	if n := len(next) - len(bytes.TrimLeft(next, " ")); n >= 4 {
		return string(next[:n])
	}
	return ""
}
