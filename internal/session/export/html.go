package export

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/renderer"

	"pollux/internal/session"
	"pollux/internal/wire/syntax"
)

// pageStart takes a title, the style and a subtitle. Its policy lets nothing
// run and nothing load, whatever the conversation holds.
const pageStart = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s</title>
<style>
%[2]s</style>
<header><h1 dir="auto">%[1]s</h1><p>%[3]s</p></header>
<main>
`

//go:embed page.css
var style string

// HTML writes a conversation as one page that needs no other file and no script.
func (s *Source) HTML(w io.Writer) error {
	p := &page{Writer: bufio.NewWriter(w)}
	fmt.Fprintf(p, pageStart, escapeHTML(s.title()), style, escapeHTML(s.subtitle()))
	for entry := range s.entries() {
		switch e := entry.(type) {
		case prompt:
			p.prompt(e)
		case continuation:
			p.write("<h2>%s</h2>\n", string(e))
		case session.Text:
			if e.Thought {
				p.folded("thought", "Thinking", e.Text)
			} else {
				p.answer(e.Text)
			}
		case *call:
			p.call(e)
		case session.Ended:
			p.write("<p class=\"ending\">%s</p>\n", endingText(e))
		case session.Compacted:
			p.folded("compacted", compactedText, e.Summary)
		}
	}
	p.write("</main>\n</html>\n")
	return errors.Join(s.err, p.Flush())
}

// page leaves it to Flush to report a failed write.
type page struct {
	*bufio.Writer
	markdown    renderer.Renderer[io.Writer]
	highlighted int // bytes
}

// write takes constant markup, and text to escape into it. A template would
// do, but linking that package slows every start of the program.
func (p *page) write(markup string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = escapeHTML(text)
	}
	fmt.Fprintf(p, markup, escaped...)
}

func escapeHTML(text string) string { return html.EscapeString(strings.ToValidUTF8(text, "\uFFFD")) }

func (p *page) prompt(said prompt) {
	p.write(`<h2>%s</h2><div class="prompt">`, said.heading())
	for _, block := range slices.Concat(said.Blocks, said.images) {
		if media := block.Media; isImage(media) {
			p.write(`<img alt="%s" src="data:%s;base64,%s">`, block.Label(), media.MIME, media.Data)
		} else {
			p.write(`<p dir="auto">%s</p>`, block.Label())
		}
	}
	p.write("</div>\n")
}

func (p *page) folded(class, summary, text string) {
	p.write(`<details class="%s"><summary>%s</summary>`, class, summary)
	p.answer(text)
	p.write("</details>\n")
}

func (p *page) call(c *call) {
	p.write(`<details class="call" data-status="%s"><summary>%s</summary>`, string(c.Status), c.heading())
	if arguments := c.arguments(); arguments != "" {
		p.write("<pre class=\"arguments\">%s %s</pre>", c.CallStarted.Name, arguments)
	}
	if c.Output != "" {
		p.write("<pre>\n%s</pre>", c.Output)
	}
	for _, diff := range c.Diffs {
		p.diff(diff)
	}
	p.write("</details>\n")
}

func (p *page) diff(d session.Diff) {
	p.write(`<pre class="diff">`)
	// Once the file's name is on one line, only a hunk's heading starts with these signs.
	d.Path = strings.ReplaceAll(d.Path, "\n", " ")
	for i, hunk := range strings.Split(strings.TrimSuffix(unified(d), "\n"), "\n@@") {
		if i == 0 {
			p.write("<span class=\"place\">%s\n</span>", hunk)
			continue
		}
		heading, lines, _ := strings.Cut(hunk, "\n")
		p.write("<span class=\"place\">@@%s\n</span>", heading)
		p.hunk(syntax.LanguageOf(d.Path), strings.Split(lines, "\n"))
	}
	p.write("</pre>")
}

// hunk highlights the two sides apart, since only then is each of them code.
func (p *page) hunk(language string, lines []string) {
	side := func(sign byte) []string {
		var code []string
		for _, line := range lines {
			if line[0] == sign || line[0] == ' ' {
				code = append(code, line[1:])
			}
		}
		return p.highlight(language, strings.Join(code, "\n"))
	}
	before, after := side('-'), side('+')
	for _, line := range lines {
		switch line[0] {
		case '+':
			fmt.Fprintf(p, "<ins>+%s\n</ins>", after[0])
			after = after[1:]
		case '-':
			fmt.Fprintf(p, "<del>-%s\n</del>", before[0])
			before = before[1:]
		case ' ':
			fmt.Fprintf(p, " %s\n", after[0])
			before, after = before[1:], after[1:]
		default:
			p.write("<span class=\"place\">%s\n</span>", line)
		}
	}
}
