package syntax

import (
	"slices"
	"strings"
	"testing"

	"pollux/internal/front/tui/ink"
)

var samples = map[string][2]string{
	"Go": {"return nil", "return"}, "py": {"def f(): pass", "def"}, "js": {"const a = 1", "const"}, "sh": {"if a; then b; fi", "then"},
	"json": {`{"a": true}`, "true"}, "yml": {"a: 1", "1"}, "rs": {"fn main() {}", "fn"}, "c": {"return 0;", "return"},
	"java": {"class A {}", "class"}, "sql": {"select 1", "select"}, "toml": {"a = true", "true"}, "diff": {"+new", "+new"}, "html": {"<p>a</p>", "<p"},
}

func TestEveryLexerHighlights(t *testing.T) {
	for language, sample := range samples {
		spans := Highlight(language, sample[0])
		if !slices.ContainsFunc(spans, func(s ink.Span) bool { return s.Text == sample[1] && s.Style != ink.Plain }) {
			t.Errorf("%s: %q is not styled in %v", language, sample[1], spans)
		}
	}
}

func FuzzHighlightKeepsTheCode(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample[0] + "\r\n/* \"open \xff")
	}
	f.Fuzz(func(t *testing.T, code string) {
		for language := range samples {
			var shown strings.Builder
			for _, span := range Highlight(language, code) {
				shown.WriteString(span.Text)
			}
			if shown.String() != code {
				t.Errorf("%s made %q of %q", language, &shown, code)
			}
		}
	})
}
