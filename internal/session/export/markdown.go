package export

import (
	"bufio"
	"io"
	"strings"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// Markdown writes a conversation as a document. Answers stay the Markdown that
// they are, and everything else is escaped or fenced.
func Markdown(w io.Writer, c *session.Conversation) error {
	out := bufio.NewWriter(w)
	writeSafe := func(text string) { _, _ = out.WriteString(strings.TrimRight(text, "\n") + "\n\n") } // Flush reports a failure
	write := func(text string) { writeSafe(termtext.Safe(text)) }
	write("# " + escapeMarkdown(title(c)))
	write(escapeMarkdown(subtitle(c)))
	numbers := turns(c)
	for _, entry := range entries(c) {
		switch e := entry.(type) {
		case session.Prompt:
			write("## " + promptHeading(e, numbers[e.ID]))
			write(termtext.Fence(promptText(e)))
		case session.Text:
			if e.Thought {
				writeSafe(prefixLines("> ", contained(e.Text)))
			} else {
				writeSafe(contained(e.Text))
			}
		case *call:
			write("**Tool:** " + escapeMarkdown(e.heading()))
			for _, text := range []string{e.arguments(), e.Output} {
				if text != "" {
					write(termtext.Fence(text))
				}
			}
			for _, diff := range e.Diffs {
				write(fence("diff", unified(diff)))
			}
		case session.Compacted:
			write("*" + compactedText + "*")
		}
	}
	return out.Flush()
}

// contained returns an answer with its code blocks closed, and with nothing that
// would act on a terminal or make a viewer run or fetch something.
func contained(answer string) string {
	var parts []string
	for _, b := range blocksOf(termtext.Safe(answer)) {
		if b.code {
			parts = append(parts, fence(b.language, strings.Join(b.lines, "\n")))
			continue
		}
		for _, line := range b.lines {
			parts = append(parts, containedLine(line))
		}
	}
	return strings.Join(parts, "\n")
}

func containedLine(line string) string {
	var out strings.Builder
	for s := range spansOf(line) {
		switch {
		case s.kind == linkSpan:
			if strings.HasSuffix(out.String(), "!") {
				out.WriteByte(' ') // or it would be an image
			}
			out.WriteString("[" + escapeMarkdown(s.text) + "](" + s.url + ")")
		case s.kind == escapeSpan, s.kind == codeSpan && !strings.Contains(s.text, "|"): // a bar ends a table's cell, and the span with it
			out.WriteString(s.source)
		case s.kind == codeSpan:
			out.WriteString(escapeMarkdown(s.text))
		default:
			out.WriteString(escape(s.source, "<[`"))
		}
	}
	return out.String()
}

func fence(language, code string) string {
	return strings.Replace(termtext.Fence(code), "\n", language+"\n", 1)
}

// escapeMarkdown returns text as one line without markup.
func escapeMarkdown(text string) string {
	return escape(strings.Join(strings.Fields(text), " "), "\\`*_[]<>&#~|$")
}

func escape(text, special string) string {
	var escaped strings.Builder
	for {
		i := strings.IndexAny(text, special)
		if i < 0 {
			return escaped.String() + text
		}
		escaped.WriteString(text[:i] + `\` + text[i:i+1])
		text = text[i+1:]
	}
}
