package export

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// Text writes a conversation for a terminal, with each tool call on one line.
func (s *Source) Text(w io.Writer) error {
	out := bufio.NewWriter(w)
	write := func(text string) { _, _ = out.WriteString(termtext.Safe(text) + "\n") } // Flush reports a failure
	write(s.title() + "\n" + s.subtitle())
	for entry := range s.entries() {
		switch e := entry.(type) {
		case prompt:
			write("\n── " + e.heading() + "\n" + prefixLines("> ", e.text()))
		case continuation:
			write("\n── " + string(e))
		case session.Text:
			if !e.Thought {
				write("\n" + strings.TrimRight(e.Text, "\n"))
			}
		case *call:
			write("  • " + session.CleanTitle(e.heading()))
		case session.Ended:
			write("\n(" + endingText(e) + ")")
		case session.Compacted:
			write("\n(" + compactedText + ")")
		}
	}
	return errors.Join(s.err, out.Flush())
}

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}
