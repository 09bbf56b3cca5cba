package ink

import "pollux/internal/wire/syntax"

// Code returns each line of source code, highlighted.
func Code(language, code string) [][]Span {
	tokens := syntax.Highlight(language, code)
	lines := make([][]Span, len(tokens))
	for i, line := range tokens {
		for _, token := range line {
			lines[i] = append(lines[i], styleOf(token.Kind).Span(token.Text))
		}
	}
	return lines
}

func styleOf(kind syntax.Kind) Style {
	switch kind {
	case syntax.Removed:
		return Red
	case syntax.Added, syntax.String:
		return Green
	case syntax.Constant:
		return Cyan
	case syntax.Keyword:
		return Magenta
	case syntax.Comment:
		return Faint
	case syntax.Name:
		return Blue
	}
	return Plain
}
