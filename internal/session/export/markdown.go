package export

import (
	"bufio"
	"io"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"

	"pollux/internal/session"
	"pollux/internal/termtext"
)

// Markdown writes a conversation as a document. Answers stay the Markdown that
// they are, and everything else is escaped or fenced.
func Markdown(w io.Writer, c *session.Conversation) error {
	out := bufio.NewWriter(w)
	block := func(text string) { // Flush reports a failure
		_, _ = out.WriteString(termtext.Safe(strings.TrimRight(text, "\n")) + "\n\n")
	}
	block("# " + escapeMarkdown(title(c)))
	block(escapeMarkdown(subtitle(c)))
	numbers, markdown := turns(c), goldmark.New()
	for _, entry := range entries(c) {
		switch e := entry.(type) {
		case session.Prompt:
			block("## " + promptHeading(e, numbers[e.ID]))
			block(termtext.Fence(promptText(e)))
		case session.Text:
			if e.Thought {
				block(contained(markdown, prefixLines("> ", e.Text)))
			} else {
				block(contained(markdown, e.Text))
			}
		case *call:
			block("**Tool:** " + escapeMarkdown(e.heading()))
			for _, text := range []string{e.arguments(), e.Output} {
				if text != "" {
					block(termtext.Fence(text))
				}
			}
			for _, diff := range e.Diffs {
				block(strings.Replace(termtext.Fence(unified(diff)), "\n", "diff\n", 1))
			}
		case session.Compacted:
			block("*" + compactedText + "*")
		}
	}
	return out.Flush()
}

// contained returns an answer as it is, or in a fence if it could make a viewer
// run or fetch something, or leaves a code block open.
func contained(markdown goldmark.Markdown, answer string) string {
	source := []byte(termtext.Safe(answer) + "\n\n---\n")
	document := markdown.Parser().Parse(text.NewReader(source))
	safe := document.LastChild().Kind() == ast.KindThematicBreak
	_ = ast.Walk(document, func(n ast.Node, _ bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.HTMLBlock, *ast.RawHTML, *ast.Image:
			safe = false
		case *ast.Link:
			safe = safe && !html.IsDangerousURL(n.Destination)
		case *ast.AutoLink:
			safe = safe && !html.IsDangerousURL(n.URL(source))
		}
		return ast.WalkContinue, nil
	})
	if safe {
		return answer
	}
	return termtext.Fence(answer)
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
