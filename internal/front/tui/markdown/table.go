package markdown

import (
	"slices"
	"strings"

	"pollux/internal/front/tui/ink"
)

const (
	gutter    = "  "
	minColumn = 6
)

// table draws lines that start with a bar. Cells wrap to make the table fit,
// and where even that fails the lines are shown as written.
func table(lines []string, width int) []string {
	cells, rule := parseTable(lines)
	var widths []int
	for _, row := range cells {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 2)
			}
			for _, line := range ink.Wrap(width, cell...) {
				widths[i] = max(widths[i], ink.Width(line))
			}
		}
	}
	if len(cells) == 0 || !narrow(widths, width) {
		return ink.Break(width, ink.Plain.Span(strings.Join(lines, "\n")))
	}
	var rows []string
	for i, row := range cells {
		rows = append(rows, tableRow(row, widths, rule)...)
		if i == 0 && rule != nil {
			var dashes []string
			for _, w := range widths {
				dashes = append(dashes, strings.Repeat("─", w))
			}
			rows = append(rows, ink.Faint.Paint(strings.Join(dashes, gutter)))
		}
	}
	return rows
}

// parseTable also returns the cells of the line under the heading, if there is one.
func parseTable(lines []string) (cells [][][]ink.Span, rule []string) {
	if len(lines) > 1 && strings.Trim(lines[1], "|-: ") == "" {
		rule, lines = split(lines[1]), slices.Delete(slices.Clone(lines), 1, 2)
	}
	for i, line := range lines {
		style := ink.Plain
		if i == 0 && rule != nil {
			style = ink.Bold
		}
		var row [][]ink.Span
		for _, cell := range split(line) {
			row = append(row, inline(strings.ReplaceAll(cell, "<br>", "\n"), style))
		}
		cells = append(cells, row)
	}
	return cells, rule
}

func split(line string) []string {
	const escaped = "\x00" // no line holds one
	cells := strings.Split(strings.TrimSuffix(strings.ReplaceAll(line[1:], `\|`, escaped), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|")
	}
	return cells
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

func tableRow(cells [][]ink.Span, widths []int, rule []string) []string {
	var rows []string
	column := 0
	for i, cell := range cells {
		for y, line := range ink.Wrap(widths[i], cell...) {
			if y == len(rows) {
				rows = append(rows, "")
			}
			start := column
			if i < len(rule) && strings.HasSuffix(rule[i], ":") && !strings.HasPrefix(rule[i], ":") {
				start += widths[i] - ink.Width(line)
			}
			rows[y] += strings.Repeat(" ", max(0, start-ink.Width(rows[y]))) + line
		}
		column += widths[i] + len(gutter)
	}
	return rows
}
