package grep

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	maxLiterals  = 256
	maxClassSize = 16
)

// literals are byte strings of which a match contains at least one, compared
// without regard to the case of ASCII letters if the pattern folds any. They
// are nil if nothing is known.
type literals struct {
	set   []string
	whole bool // a match is one of them and nothing more
}

// extractor finds the literals of a simplified expression.
type extractor struct{ fold bool }

func foldsCase(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, foldsCase)
}

// marksOf returns ASCII punctuation that every match contains. When a pattern's
// literals are short, such as "if", it spares most of their lines the expression.
func marksOf(re *syntax.Regexp) (marks []byte) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
				marks = append(marks, byte(r))
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			marks = append(marks, marksOf(sub)...)
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

func (x extractor) of(re *syntax.Regexp) literals {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return literals{[]string{""}, true}
	case syntax.OpLiteral:
		return sequence(re.Rune, func(r rune) literals { return x.ofRune(r, re.Flags&syntax.FoldCase != 0) })
	case syntax.OpCharClass:
		return x.ofClass(re.Rune)
	case syntax.OpCapture:
		return x.of(re.Sub[0])
	case syntax.OpPlus:
		return literals{set: x.of(re.Sub[0]).set}
	case syntax.OpQuest:
		return either(literals{[]string{""}, true}, x.of(re.Sub[0]))
	case syntax.OpConcat:
		return sequence(re.Sub, x.of)
	case syntax.OpAlternate:
		all := x.of(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			all = either(all, x.of(sub))
		}
		return all
	}
	return literals{}
}

func (x extractor) ofRune(r rune, folded bool) literals {
	runes := []rune{r}
	for other := unicode.SimpleFold(r); folded && other != r; other = unicode.SimpleFold(other) {
		runes = append(runes, other)
	}
	return x.ofRunes(runes)
}

func (x extractor) ofClass(ranges []rune) literals {
	var runes []rune
	for bounds := range slices.Chunk(ranges, 2) {
		for r := bounds[0]; r <= bounds[1]; r++ {
			if runes = append(runes, r); len(runes) > maxClassSize {
				return literals{}
			}
		}
	}
	return x.ofRunes(runes)
}

func (x extractor) ofRunes(runes []rune) literals {
	var set []string
	for _, r := range runes {
		switch {
		case r == utf8.RuneError: // it also matches any byte that is not UTF-8
			return literals{}
		case x.fold && r < utf8.RuneSelf:
			r = rune(lower(byte(r)))
		case x.fold && (r == 'ſ' && slices.Contains(runes, 's') || r == '\u212a' && slices.Contains(runes, 'k')):
			// Finding the long s and the kelvin sign in place of s and k is
			// not worth doubling the set for each such letter.
			continue
		}
		set = append(set, string(r))
	}
	return literals{distinct(set), len(set) > 0}
}

// sequence joins neighbouring parts whose matches are known in full, and
// returns the most telling run of them.
func sequence[T any](parts []T, of func(T) literals) literals {
	var best []string
	run, whole := []string{""}, true
	for _, part := range parts {
		next := of(part)
		if next.whole && len(run)*len(next.set) <= maxLiterals {
			run = product(run, next.set)
			continue
		}
		best, whole = better(best, run), false
		if run = next.set; !next.whole {
			best, run = better(best, next.set), []string{""}
		}
	}
	return literals{better(best, run), whole}
}

func either(a, b literals) literals {
	if a.set == nil || b.set == nil || len(a.set)+len(b.set) > 4*maxLiterals {
		return literals{}
	}
	return literals{distinct(slices.Concat(a.set, b.set)), a.whole && b.whole}
}

func product(heads, tails []string) []string {
	var all []string
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return distinct(all)
}

func better(a, b []string) []string {
	if a == nil || shortest(b) > shortest(a) || b != nil && shortest(b) == shortest(a) && len(b) < len(a) {
		return b
	}
	return a
}

func shortest(set []string) int {
	if len(set) == 0 {
		return 0
	}
	return len(slices.MinFunc(set, func(a, b string) int { return len(a) - len(b) }))
}

func distinct(set []string) []string {
	slices.Sort(set)
	return slices.Compact(set)
}

func lower(c byte) byte {
	if c-'A' <= 'Z'-'A' {
		return c | 0x20
	}
	return c
}
