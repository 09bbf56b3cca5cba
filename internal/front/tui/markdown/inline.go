package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"pollux/internal/front/tui/ink"
)

// maxNesting bounds the work on a line that is full of delimiters.
const maxNesting = 4

// inline styles the code, emphasis and links in a line. A delimiter that is
// never closed stays as it was written.
func inline(text string, style ink.Style) []ink.Span { return nested(text, style, 0) }

func nested(text string, style ink.Style, depth int) []ink.Span {
	var spans []ink.Span
	start := 0
	for i := 0; i < len(text) && depth < maxNesting; {
		var inner []ink.Span
		n := 1
		switch text[i] {
		case '\\':
			if i+1 < len(text) && strings.IndexByte("\\`*_~[]()#+-.!|<>", text[i+1]) >= 0 {
				inner, n = []ink.Span{style.Span(text[i+1 : i+2])}, 2
			}
		case '`':
			var code string
			if code, n = codeSpan(text[i:]); code != "" {
				inner = []ink.Span{style.With(ink.Cyan).Span(code)}
			}
		case '*', '_', '~':
			inner, n = emphasis(text, i, style, depth)
		case '[':
			inner, n = link(text[i:], style, depth)
		}
		if inner != nil {
			spans = append(append(spans, style.Span(text[start:i])), inner...)
			start = i + n
		}
		i += n
	}
	return append(spans, style.Span(text[start:]))
}

// run returns how often the first byte of text is repeated.
func run(text string) int {
	n := 1
	for n < len(text) && text[n] == text[0] {
		n++
	}
	return n
}

// codeSpan returns the code that text starts with, if any, and how much to skip.
func codeSpan(text string) (code string, n int) {
	ticks := run(text)
	for i := ticks; i < len(text); i += run(text[i:]) {
		if text[i] == '`' && run(text[i:]) == ticks {
			if code = text[ticks:i]; len(code) > 2 && code[0] == ' ' && code[len(code)-1] == ' ' {
				code = code[1 : len(code)-1]
			}
			return code, i + ticks
		}
	}
	return "", ticks
}

// emphasis reads the delimiters at text[at]. Single ones do not count inside a
// word, where they are more likely part of a name, a product or a glob.
func emphasis(text string, at int, style ink.Style, depth int) ([]ink.Span, int) {
	mark, n := text[at], run(text[at:])
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	rest := text[at+n:]
	strict := mark == '_' || n == 1
	if n > 3 || mark == '~' && n != 2 || rest == "" || rest[0] == ' ' || strict && (inWord(before) || before == '/') {
		return nil, n
	}
	added := []ink.Style{ink.Italic, ink.Bold, ink.Bold.With(ink.Italic)}[n-1]
	if mark == '~' {
		added = ink.Struck
	}
	for i := 0; i < len(rest); {
		step := run(rest[i:])
		switch rest[i] {
		case '\\':
			step = 2
		case '`':
			_, step = codeSpan(rest[i:])
		case mark:
			after, _ := utf8.DecodeRuneInString(rest[i+step:])
			if (step == n || step == 3) && rest[i-1] != ' ' && (!strict || !inWord(after) && rest[i-1] != '/') {
				return nested(rest[:i+step-n], style.With(added), depth+1), n + i + step
			}
		}
		i += step
	}
	return nil, n
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// link shows the address beside the label, so that neither can pass for another.
func link(text string, style ink.Style, depth int) ([]ink.Span, int) {
	label, rest, _ := strings.Cut(text[1:], "]")
	address, _, closed := strings.Cut(rest, ")")
	address, opened := strings.CutPrefix(address, "(")
	if !opened || !closed || !strings.ContainsAny(address, "/.#:") || strings.Contains(address, " ") {
		return nil, 1
	}
	spans := nested(label, style.With(ink.Underline), depth+1)
	if address != label {
		spans = append(spans, ink.Faint.Span(" ("+address+")"))
	}
	return spans, len(label) + len(address) + len("[]()")
}
