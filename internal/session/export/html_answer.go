package export

import (
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"

	"pollux/internal/wire/commonmark"
	"pollux/internal/wire/syntax"
)

// highlightedBytes is how much of a page's code is highlighted, which takes seconds a megabyte.
const highlightedBytes = 1 << 20

// answer writes Markdown. Tags in it come out as the text that they are.
func (p *page) answer(text string) {
	if p.markdown == nil {
		p.markdown = html.New(html.WithHardWraps(),
			html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer(), extension.NewTaskListItemHTMLRenderer()),
			html.WithNodeRendererDecorators(map[ast.NodeKind]html.NodeRendererDecorator{
				ast.KindCodeBlock: func(html.NodeRenderer) html.NodeRenderer { return html.NodeRendererFunc(p.codeBlock) },
				ast.KindLink:      onlyToTheWeb,
			}))
	}
	source := []byte(strings.ToValidUTF8(text, "\uFFFD"))
	p.write(`<div class="answer">`)
	_ = p.markdown.Render(p.Writer, source, commonmark.Parse(source)) // Flush reports a failure
	p.write("</div>\n")
}

// onlyToTheWeb has any other link, which could lead nowhere in a page, written as its label and address.
func onlyToTheWeb(usual html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, node ast.Node, entering bool, rc renderer.Context) (ast.WalkStatus, error) {
		address := node.(*ast.Link).Destination.Value(source)
		if isWeb(address) {
			return usual.Render(w, source, node, entering, rc)
		}
		if entering {
			return ast.WalkContinue, nil
		}
		_, err := io.WriteString(w, " ("+escapeHTML(address)+")")
		return ast.WalkContinue, err
	})
}

func isWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

func (p *page) codeBlock(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	block := node.(*ast.CodeBlock)
	language, _ := block.Language(source)
	lines := p.highlight(language, strings.TrimSuffix(block.Value.Str(source), "\n"))
	_, err := io.WriteString(w, "<pre><code>"+strings.Join(lines, "\n")+"</code></pre>\n")
	return ast.WalkContinue, err
}

// highlight returns the markup of each line.
func (p *page) highlight(language, code string) (lines []string) {
	if language != "" {
		p.highlighted += len(code)
	}
	if p.highlighted > highlightedBytes {
		language = ""
	}
	for _, tokens := range syntax.Highlight(language, code) {
		var line strings.Builder
		for _, token := range tokens {
			if token.Kind == syntax.Plain {
				line.WriteString(escapeHTML(token.Text))
			} else {
				line.WriteString(`<span class="` + string(token.Kind) + `">` + escapeHTML(token.Text) + "</span>")
			}
		}
		lines = append(lines, line.String())
	}
	return lines
}
