package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"pollux/internal/front/tui/ink"
)

const (
	gutter    = "  "
	minColumn = 6
)

// table wraps cells to make it fit. Where even that fails, each cell gets rows of its own.
func (p painter) table(table *gfm.Table, width int) (rows []string) {
	header := table.FirstChild()
	cells := [][]cell{p.cells(header, ink.Bold)}
	if body := header.NextSibling(); body != nil {
		for row := range body.Children() {
			cells = append(cells, p.cells(row, ink.Plain))
		}
	}
	widths := slices.Repeat([]int{2}, len(cells[0]))
	for _, row := range cells {
		for i, c := range row {
			for _, line := range ink.Wrap(width, c.spans...) {
				widths[i] = max(widths[i], ink.Width(line))
			}
		}
	}
	if !narrow(widths, width) {
		return stacked(cells, width)
	}
	if table.Pos() >= p.drawn {
		var dashes []string
		for _, w := range widths {
			dashes = append(dashes, strings.Repeat("─", w))
		}
		rows = append(tableRow(cells[0], widths), ink.Faint.Paint(strings.Join(dashes, gutter)))
	}
	for _, row := range cells[1:] {
		rows = append(rows, tableRow(row, widths)...)
	}
	return rows
}

type cell struct {
	spans []ink.Span
	right bool
}

func (p painter) cells(row ast.Node, style ink.Style) (cells []cell) {
	for node := range row.Children() {
		cells = append(cells, cell{p.inline(nil, node, style), node.(*gfm.TableCell).Alignment == gfm.AlignRight})
	}
	return cells
}

// stacked puts each cell after its heading.
func stacked(cells [][]cell, width int) (rows []string) {
	for y, row := range cells[min(1, len(cells)-1):] {
		if y > 0 {
			rows = append(rows, "")
		}
		for i, c := range row {
			if len(cells) > 1 {
				c.spans = slices.Concat(cells[0][i].spans, []ink.Span{{Text: ": "}}, c.spans)
			}
			rows = append(rows, ink.Wrap(width, c.spans...)...)
		}
	}
	return rows
}

// narrow takes from the widest columns until all fit, if they can.
func narrow(widths []int, width int) bool {
	excess := len(gutter)*(len(widths)-1) - width
	for _, w := range widths {
		excess += w
	}
	for ; excess > 0; excess-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < minColumn {
			return false
		}
	}
	return true
}

func tableRow(cells []cell, widths []int) []string {
	var rows []string
	column := 0
	for i, c := range cells {
		for y, line := range ink.Wrap(widths[i], c.spans...) {
			if y == len(rows) {
				rows = append(rows, "")
			}
			start := column
			if c.right {
				start += widths[i] - ink.Width(line)
			}
			rows[y] += strings.Repeat(" ", max(0, start-ink.Width(rows[y]))) + line
		}
		column += widths[i] + len(gutter)
	}
	return rows
}
