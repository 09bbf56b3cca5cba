package ink

import "strings"

// Wrap lays out prose, breaking it between words where it can.
func Wrap(width int, spans ...Span) []string { return layOut(width, true, spans) }

// Break lays out code, filling each row and dropping nothing.
func Break(width int, spans ...Span) []string { return layOut(width, false, spans) }

// cell is one character.
type cell struct {
	text  string
	style Style
	width int
}

func layOut(width int, words bool, spans []Span) []string {
	width = max(width, 2) // a wide character
	var rows []string
	var row []cell
	used := 0
	opening := 0 // where in row a word starts, if any but the first does
	end := func(n int) {
		rows = append(rows, paint(row[:n], words))
		row, used, opening = append(row[:0], row[n:]...), 0, 0
		for _, c := range row {
			used += c.width
		}
	}
	for _, span := range spans {
		for text := Clean(span.Text); text != ""; {
			cluster, cells := Cluster(text)
			text = text[len(cluster):]
			if cluster == "\n" {
				end(len(row))
				continue
			}
			if words && cluster == " " && used >= width {
				opening = len(row)
				continue
			}
			if words && len(row) > 0 && (cells > 1 || row[len(row)-1].text == " ") {
				opening = len(row)
			}
			if used+cells > width && opening > 0 {
				end(opening)
			}
			if used+cells > width && len(row) > 0 {
				end(len(row))
			}
			row, used = append(row, cell{cluster, span.Style, cells}), used+cells
		}
	}
	end(len(row))
	return rows
}

func paint(cells []cell, trim bool) string {
	for trim && len(cells) > 0 && cells[len(cells)-1].text == " " {
		cells = cells[:len(cells)-1]
	}
	var row, run strings.Builder
	for i, c := range cells {
		run.WriteString(c.text)
		if i == len(cells)-1 || cells[i+1].style != c.style {
			row.WriteString(c.style.apply(run.String()))
			run.Reset()
		}
	}
	return row.String()
}
