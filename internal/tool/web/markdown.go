package web

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A few bytes of HTML can ask for gigabytes of Markdown. A page past one of
// these limits is given as plain text, which costs no more than its size.
const (
	maxTags    = 400_000
	maxCells   = 1_000_000 // in all tables, once spans are filled in and rows padded
	maxGrowth  = 32 << 20  // bytes added by indentation and by making links absolute
	maxJoining = 10 << 30  // bytes that the converter may copy to join pieces of text

	// These only flatten what goes past them.
	maxIndent = 12 // levels of lists and quotations
	maxSpan   = 100
)

func toMarkdown(ctx context.Context, source []byte, from *url.URL) ([]byte, error) {
	if bytes.Count(source, []byte("<")) > maxTags {
		return toText(ctx, source)
	}
	document, err := html.Parse(interruptible{ctx, bytes.NewReader(formattingTag().ReplaceAll(source, []byte("<${1}"+disguise+"${2}")))})
	if err != nil { // it is nested too deeply, or ctx has ended
		return toText(ctx, source)
	}
	s := survey{baseLength: len(from.String())}
	s.visit(document, 0, &grid{})
	if s.cells > maxCells || s.growth > maxGrowth || s.joining > maxJoining {
		return toText(ctx, source)
	}
	c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve))))
	for _, tag := range []string{"svg", "template"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityStandard)
	}
	c.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // skips the element
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	markdown, err := c.ConvertNode(document, converter.WithDomain(from.String()))
	if err != nil {
		return nil, err
	}
	return append([]byte(s.title), markdown...), ctx.Err()
}

// The parser copies every formatting element that was left open into each later
// paragraph, so those go through it under names that it does not know.
const disguise = "disguised-"

var formattingTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(/?)((?i:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])`)
})

// survey readies a tree for the converter and adds up what converting it would cost.
type survey struct {
	baseLength             int
	title                  string
	cells, growth, joining int64
}

// grid is an upper bound on the shape of a table.
type grid struct{ rows, width, current, overhang, spanned int64 }

func (s *survey) visit(node *html.Node, indent int, g *grid) {
	s.growth += int64(4 * indent * (1 + strings.Count(node.Data, "\n")))
	if node.Type == html.ElementNode {
		s.tidy(node)
	}
	switch node.DataAtom {
	case atom.Ul, atom.Ol, atom.Blockquote:
		if indent++; indent > maxIndent {
			indent, node.Data, node.DataAtom = maxIndent, "div", atom.Div
		}
	case atom.Table:
		g = &grid{}
		defer func() { s.cells += g.rows*(g.width+g.overhang) + g.spanned }()
	case atom.Tr:
		g.rows, g.current = g.rows+1, 0
	case atom.Td, atom.Th:
		across, down := span(node, "colspan"), span(node, "rowspan")
		g.current += across
		g.width, g.spanned = max(g.width, g.current), g.spanned+across*down
		if down > 1 {
			g.overhang += across
		}
	}
	var pieces, text int64
	for child := range node.ChildNodes() {
		if child.Type == html.TextNode {
			pieces, text = pieces+1, text+int64(len(child.Data))
		}
		s.visit(child, indent, g)
	}
	s.joining += pieces * text
}

func (s *survey) tidy(element *html.Node) {
	if name, ok := strings.CutPrefix(element.Data, disguise); ok {
		// An anchor that was never closed would swallow the links after it.
		if name == "a" && !slices.ContainsFunc(element.Attr, func(a html.Attribute) bool { return a.Key == "href" }) {
			name = "span"
		}
		element.Data, element.DataAtom = name, atom.Lookup([]byte(name))
	}
	if s.title == "" && element.Data == "title" && element.Namespace == "" && element.FirstChild != nil {
		s.title = "Title: " + strings.Join(strings.Fields(element.FirstChild.Data), " ") + "\n\n"
	}
	for i, attribute := range element.Attr {
		switch {
		case strings.HasPrefix(attribute.Val, "data:"): // an inline image is pages of base64
			element.Attr[i].Val = ""
		case attribute.Key == "href" || attribute.Key == "src":
			s.growth += int64(s.baseLength)
		}
	}
}

// span returns a cell's colspan or rowspan, which it first cuts to the limit.
func span(cell *html.Node, name string) int64 {
	for i, attribute := range cell.Attr {
		if attribute.Key == name {
			n, _ := strconv.Atoi(attribute.Val)
			n = min(max(n, 1), maxSpan)
			cell.Attr[i].Val = strconv.Itoa(n)
			return int64(n)
		}
	}
	return 1
}

// toText returns a page's words, with a line for each block.
func toText(ctx context.Context, source []byte) ([]byte, error) {
	out := []byte("[The page is too intricate for Markdown. This is its text.]\n")
	tokens := html.NewTokenizer(interruptible{ctx, bytes.NewReader(source)})
	for skip := false; ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return out, ctx.Err()
		case html.TextToken:
			if !skip {
				out = append(out, tokens.Text()...)
			}
		default:
			name, _ := tokens.TagName()
			tag := atom.Lookup(name)
			skip = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
			switch tag {
			case atom.Td, atom.Th:
				out = append(out, ' ')
			case atom.P, atom.Div, atom.Br, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Pre, atom.Blockquote, atom.Title,
				atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
				if out[len(out)-1] != '\n' {
					out = append(out, '\n')
				}
			}
		}
	}
}

// interruptible feeds a parser in small pieces until a context ends.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p[:min(len(p), 4<<10)])
}
