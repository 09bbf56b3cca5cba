package export

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// Markdown writes a conversation as a document. Answers stay the Markdown that
// they are, and everything else is escaped or fenced.
func (s *Source) Markdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	writeSafe := func(text string) { _, _ = out.WriteString(strings.TrimRight(text, "\n") + "\n\n") } // Flush reports a failure
	write := func(text string) { writeSafe(termtext.Safe(text)) }
	write("# " + escapeMarkdown(s.title()))
	write(escapeMarkdown(s.subtitle()))
	for entry := range s.entries() {
		switch e := entry.(type) {
		case prompt:
			write("## " + e.heading())
			write(termtext.Fence(e.text()))
		case continuation:
			write("## " + string(e))
		case session.Text:
			if e.Thought {
				writeSafe(contained(prefixLines("> ", e.Text)))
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
		case session.Ended:
			write("*" + escapeMarkdown(endingText(e)) + "*")
		case session.Compacted:
			write("*" + compactedText + "*")
		}
	}
	return errors.Join(s.err, out.Flush())
}

func fence(language, code string) string {
	return strings.Replace(termtext.Fence(code), "\n", language+"\n", 1)
}

// escapeMarkdown returns text as one line without markup.
func escapeMarkdown(text string) string {
	var escaped strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>&#~|$", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
