package grep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	re     *regexp.Regexp
	finder *finder // nil if every line must be put to re
	whole  bool    // a match is one of the finder's literals and nothing more
	marks  []byte  // punctuation that every match has
}

// Compile parses an expression in the syntax of package regexp.
func Compile(expr string) (*Pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if needsNewline(tree) {
		return nil, errors.New("a match cannot span lines")
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	fold := foldsCase(tree)
	found := extractor{fold}.of(tree.Simplify())
	return &Pattern{re, newFinder(found.set, fold), found.whole, marksOf(tree)}, nil
}

// index returns where the first match in a line starts, or -1.
func (p *Pattern) index(ctx context.Context, line []byte) int {
	for _, mark := range p.marks {
		if bytes.IndexByte(line, mark) < 0 {
			return -1
		}
	}
	var where []int
	from := 0
	if len(line) > maxShown && p.finder != nil {
		at := p.finder.index(line)
		if at < 0 {
			return -1
		} else if p.whole {
			from = max(0, at-maxStride) // minified files have lines of megabytes
		}
	}
	if len(line)-from > bufferSize {
		where = p.re.FindReaderIndex(&runes{ctx, line[from:]})
	} else {
		where = p.re.FindIndex(line[from:])
	}
	if where == nil || ctx.Err() != nil {
		return -1
	}
	return from + where[0]
}

// runes is text that ends early with its context, which is the only way to stop package regexp.
type runes struct {
	ctx  context.Context
	text []byte
}

func (r *runes) ReadRune() (rune, int, error) {
	if len(r.text) == 0 || r.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	c, size := utf8.DecodeRune(r.text)
	r.text = r.text[size:]
	return c, size, nil
}

func needsNewline(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') ||
		re.Op == syntax.OpConcat && slices.ContainsFunc(re.Sub, needsNewline)
}
