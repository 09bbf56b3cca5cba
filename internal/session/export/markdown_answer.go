package export

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"

	"pollux/internal/wire/termtext"
)

// viewers read Markdown as others will. A table's cell ends a code span, so one with tables can see tags that one without does not.
var viewers = sync.OnceValue(func() []parser.Parser {
	return []parser.Parser{parser.New(), parser.New(parser.WithExtensions(extension.NewTableParser()))}
})

// contained returns an answer with its code blocks closed, and with nothing that
// would act on a terminal or make a viewer run or fetch something.
func contained(answer string) string {
	// Indented, it would go on a list that the answer before it ended with.
	answer = strings.TrimSpace(termtext.Safe(answer))
	if !strings.ContainsAny(answer, "<[`~") {
		return answer
	}
	// An escape can bring out what the escaped thing hid, so the result is read again.
	const rounds = 8
	source := []byte(answer + "\n")
	for range rounds {
		before := len(source)
		for _, viewer := range viewers() {
			source = disarm(source, viewer.Parse(source))
		}
		if len(source) == before {
			return string(source)
		}
	}
	return termtext.Fence(answer)
}

// disarm escapes HTML, images and links that do not lead to the web, and closes a last fence.
func disarm(source []byte, document ast.Node) []byte {
	var marks []int
	mark := func(from int, sign byte) {
		if from = max(from, 0); bytes.IndexByte(source[from:], sign) >= 0 {
			marks = append(marks, from+bytes.IndexByte(source[from:], sign))
		}
	}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.HTMLBlock:
			for _, line := range n.Value.Segments() {
				if bytes.HasPrefix(bytes.TrimSpace(line.Bytes(source)), []byte("<")) {
					mark(line.Start, '<')
				}
			}
		case *ast.RawHTML:
			mark(n.Pos(), '<')
		case *ast.AutoLink:
			if !isWeb(n.Destination.Value(source)) {
				mark(n.Pos(), '<')
			}
		case *ast.Image:
			mark(n.Pos(), '[')
		case *ast.LinkReferenceDefinition:
			mark(n.Pos(), '[')
		case *ast.Link:
			if !isWeb(n.Destination.Value(source)) {
				mark(n.Pos(), '[')
			}
		}
		return ast.WalkContinue, nil
	})
	slices.Sort(marks)
	var escaped []byte
	from := 0
	for _, at := range slices.Compact(marks) {
		escaped, from = append(append(escaped, source[from:at]...), '\\'), at
	}
	if escaped = append(escaped, source[from:]...); len(marks) > 0 {
		return escaped
	}
	return append(escaped, closingFence(source, document)...)
}

// closingFence returns what ends a code block that would swallow the rest of the export.
func closingFence(source []byte, document ast.Node) string {
	block, ok := document.LastChild().(*ast.CodeBlock)
	if !ok || block.CodeBlockKind != ast.CodeBlockKindFenced {
		return ""
	}
	opening, rest, _ := strings.Cut(strings.TrimLeft(string(source[block.Pos():]), " "), "\n")
	if strings.Count(rest, "\n") > len(block.Value.Segments()) {
		return ""
	}
	return opening[:len(opening)-len(strings.TrimLeft(opening, opening[:1]))] + "\n"
}
