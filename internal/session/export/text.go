package export

import (
	"bufio"
	"io"
	"strings"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// Text writes a conversation for a terminal, with each tool call on one line.
func Text(w io.Writer, c *session.Conversation) error {
	out := bufio.NewWriter(w)
	write := func(text string) { _, _ = out.WriteString(termtext.Safe(text) + "\n") } // Flush reports a failure
	write(title(c) + "\n" + subtitle(c))
	numbers := turns(c)
	for _, entry := range entries(c) {
		switch e := entry.(type) {
		case session.Prompt:
			write("\n── " + promptHeading(e, numbers[e.ID]) + "\n" + prefixLines("> ", promptText(e)))
		case session.Text:
			if !e.Thought {
				write("\n" + strings.TrimRight(e.Text, "\n"))
			}
		case *call:
			write("  • " + session.CleanTitle(e.heading()))
		case session.Compacted:
			write("\n(" + compactedText + ")")
		}
	}
	return out.Flush()
}

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}
