package export

import (
	"iter"
	"strings"
)

// This file reads the little of Markdown that answers mostly use; the rest stays
// text. A full parser would cost every start of the program its tables.

// block is a fenced code block, or the prose between two.
type block struct {
	code     bool
	language string
	lines    []string
}

func blocksOf(text string) []block {
	blocks := []block{{}}
	var fence, indent string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		trimmed, last := strings.TrimSpace(line), &blocks[len(blocks)-1]
		marks := max(runOf(trimmed, '`'), runOf(trimmed, '~'))
		switch {
		case last.code && marks == len(trimmed) && strings.HasPrefix(trimmed, fence):
			blocks = append(blocks, block{})
		case last.code:
			last.lines = append(last.lines, strings.TrimPrefix(line, indent))
		case marks >= len("```") && (trimmed[0] == '~' || !strings.Contains(trimmed[marks:], "`")):
			fence, indent = trimmed[:marks], line[:strings.Index(line, trimmed)]
			blocks = append(blocks, block{code: true, language: strings.ReplaceAll(trimmed[marks:], "`", "")})
		default:
			last.lines = append(last.lines, line)
		}
	}
	return blocks
}

// runOf counts the repeats of b that start text.
func runOf(text string, b byte) int {
	n := 0
	for n < len(text) && text[n] == b {
		n++
	}
	return n
}

type spanKind int

const (
	plainSpan  spanKind = iota
	escapeSpan          // a backslash and a punctuation mark
	codeSpan
	linkSpan // to the web
)

// span is a piece of a line of prose.
type span struct {
	kind         spanKind
	source, text string
	url          string
}

// maxSpan keeps the search for a span's end from taking quadratic time.
const maxSpan = 1000

func spansOf(line string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for rest := line; rest != ""; {
			s := nextSpan(rest)
			if rest = rest[len(s.source):]; !yield(s) {
				return
			}
		}
	}
}

func nextSpan(text string) span {
	plain, near := 1, text[:min(len(text), maxSpan)]
	switch text[0] {
	case '\\':
		if len(text) > 1 && strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", text[1]) >= 0 {
			return span{kind: escapeSpan, source: text[:2], text: text[1:2]}
		}
	case '`':
		plain = runOf(text, '`')
		for end := plain; end < len(near); {
			marks := runOf(text[end:], '`')
			if marks == plain {
				return span{kind: codeSpan, source: text[:end+marks], text: text[plain:end]}
			}
			end += max(marks, 1)
		}
	case '[':
		label, rest, _ := strings.Cut(near[1:], "](")
		url, _, closed := strings.Cut(rest, ")")
		web := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
		if closed && web && !strings.ContainsAny(label, "[]") && !strings.ContainsAny(url, " \t`<(\\") {
			return span{kind: linkSpan, source: "[" + label + "](" + url + ")", text: label, url: url}
		}
	default:
		if plain = strings.IndexAny(text, "\\`["); plain < 0 {
			plain = len(text)
		}
	}
	return span{source: text[:plain], text: text[:plain]}
}
