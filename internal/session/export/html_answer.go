package export

import (
	"slices"
	"strings"
)

// answer writes Markdown. Tags in it come out as the text that they are.
func (p page) answer(text string) {
	p.write(`<div class="answer">`)
	for _, b := range blocksOf(text) {
		if b.code {
			p.write("<pre><code>%s</code></pre>", strings.Join(b.lines, "\n"))
			continue
		}
		for lines := b.lines; len(lines) > 0; {
			if rows := tableRows(lines); rows > 0 {
				p.table(lines[:rows])
				lines = lines[rows:]
			} else {
				p.line(lines[0])
				lines = lines[1:]
			}
		}
	}
	p.write("</div>\n")
}

func (p page) line(line string) {
	text := strings.TrimLeft(line, " \t")
	marker, rest, _ := strings.Cut(text, " ")
	indent := line[:len(line)-len(text)]
	number := strings.TrimRight(marker, ".)")
	switch {
	case text == "":
		p.write(`<div class="gap"></div>`)
	case strings.Trim(marker, "#") == "" && rest != "":
		p.write(`<h3 dir="auto">`)
		p.inline(rest)
		p.write("</h3>")
	case len(text) >= len("---") && strings.Trim(text, "-") == "":
		p.write("<hr>")
	case marker == ">":
		p.write(`<blockquote dir="auto">`)
		p.inline(rest)
		p.write("</blockquote>")
	case marker == "-" || marker == "*" || marker == "+":
		marker = "•"
		fallthrough
	case number != "" && len(number) == len(marker)-1 && strings.Trim(number, "0123456789") == "":
		p.write(`<p class="item" dir="auto"><span>%s%s</span><span>`, indent, marker)
		p.inline(rest)
		p.write("</span></p>")
	default:
		p.write(`<p dir="auto">`)
		p.inline(line)
		p.write("</p>")
	}
}

func (p page) inline(line string) {
	spans, marks := slices.Collect(spansOf(line)), 0
	for _, s := range spans {
		if s.kind == plainSpan {
			marks += strings.Count(s.text, "**")
		}
	}
	tag, next := "<b>", "</b>"
	for _, s := range spans {
		switch {
		case s.kind == codeSpan:
			p.write("<code>%s</code>", s.text)
		case s.kind == linkSpan:
			p.write(`<a href="%s">%s</a>`, s.url, s.text)
		case marks%2 == 1:
			p.write("%s", s.text)
		default:
			for i, piece := range strings.Split(s.text, "**") {
				if i > 0 {
					p.write(tag)
					tag, next = next, tag
				}
				p.write("%s", piece)
			}
		}
	}
}

// tableRows returns the number of lines in the table that lines start with.
func tableRows(lines []string) int {
	n := 0
	if len(lines) > 1 && strings.Contains(lines[1], "-") && strings.Trim(lines[1], "|-: ") == "" {
		for n < len(lines) && strings.Contains(lines[n], "|") {
			n++
		}
	}
	return n
}

func (p page) table(rows []string) {
	p.write("<table>")
	for i, row := range rows {
		if i == 1 {
			continue // the rule under the headings
		}
		tag := "td"
		if i == 0 {
			tag = "th"
		}
		p.write("<tr>")
		row = strings.ReplaceAll(strings.Trim(strings.TrimSpace(row), "|"), `\|`, "\n")
		for cell := range strings.SplitSeq(row, "|") {
			p.write("<%s>", tag)
			p.inline(strings.ReplaceAll(cell, "\n", "|"))
			p.write("</%s>", tag)
		}
		p.write("</tr>")
	}
	p.write("</table>")
}
