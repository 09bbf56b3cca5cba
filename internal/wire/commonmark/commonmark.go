// Package commonmark parses the Markdown that models write, for the screen and
// the exports alike.
package commonmark

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// newParser has goldmark's usual parsers and priorities, less that of HTML blocks.
var newParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
			util.Prioritized(parser.NewEmphasisParser(parser.WithParseDelimiterFunc(delimiter)), 500)),
		parser.WithParagraphTransformers(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)),
		parser.WithExtensions(extension.NewTableParser(), extension.NewTaskListItemParser(), extension.NewStrikethroughParser()))
})

// Parse returns a tree with tables, task lists and strikethrough, in which
// nothing is hidden and nothing loads: HTML and link definitions are text, and
// an image is a link.
func Parse(source []byte) ast.Node {
	document := newParser().Parse(source)
	reveal(document, source)
	return document
}

func reveal(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		reveal(node, source)
		var shown ast.Node
		switch n := node.(type) {
		case *ast.RawHTML:
			tag := n.Value.Value(source)
			if shown = Literal(tag); parent.Kind() == gfm.KindTableCell && strings.EqualFold(strings.Trim(tag, "</ >"), "br") {
				lineBreak := Literal("")
				lineBreak.SetHardLineBreak(true)
				shown = lineBreak
			}
		case *ast.Image:
			shown = ast.NewLink(n.Destination)
			for n.HasChildren() {
				shown.AppendChild(n.FirstChild())
			}
		case *ast.Link:
			// A call such as handlers[i](event) has the form of a link, but no address.
			if address := n.Destination.Value(source); n.Reference == nil && !strings.ContainsAny(address, "/.#:") {
				parent.InsertBefore(n, Literal("["))
				for n.HasChildren() {
					parent.InsertBefore(n, n.FirstChild())
				}
				shown = Literal("](" + address + ")")
			}
		case *ast.LinkReferenceDefinition:
			paragraph := ast.NewParagraph()
			paragraph.SetSource([]text.Segment{text.NewSegment(n.Pos(), n.Pos())})
			paragraph.AppendChild(Literal(strings.TrimSpace("[" + n.Label.Value(source) + "]: " + n.Destination.Value(source) + " " + n.Title.Value(source))))
			shown = paragraph
		}
		if shown != nil {
			parent.ReplaceChild(node, shown)
			node = shown
		}
	}
}

// Literal returns a node for text that is shown as it is.
func Literal(s string) *ast.Text {
	return ast.NewText(text.NewSingleLineValueFromString(s, text.IdentityDecoder))
}

// delimiter leaves as text the marks that are more likely part of a product or a
// glob than emphasis: 2*3*4, src/**/*.go.
func delimiter(block text.Reader, minimum int, processor parser.DelimiterProcessor, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	n := 1
	for n < len(line) && line[n] == line[0] {
		n++
	}
	before := block.PrecedingCharacter()
	after, _ := utf8.DecodeRune(line[n:])
	inWord := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	if before == '/' && (n == 1 || after == '/') || n == 1 && inWord(before) && inWord(after) {
		block.Advance(n)
		return Literal(string(line[:n]))
	}
	return parser.ParseDelimiter(block, minimum, processor, pc)
}
