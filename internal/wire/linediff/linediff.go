// Package linediff compares texts by lines. The library searches only a few dozen
// differences deep, and takes all that is left for one change; this leads it on.
package linediff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// depth is how many added and removed lines the library is sure to find exactly.
const depth = 50

// Context is the usual number of lines around a hunk.
const Context = udiff.DefaultContextLines

// Unified returns the hunks of a change, each with context lines around it.
func Unified(from, to, before, after string, context int) udiff.UnifiedDiff {
	unified, _ := udiff.ToUnifiedDiff(from, to, before, Edits(before, after), context) // only edits that overlap fail
	return unified
}

// Edits returns the replacements of whole lines that turn before into after, in order.
func Edits(before, after string) []udiff.Edit {
	old, now := linesOf(before), linesOf(after)
	diffs := lcs.DiffLines(old, now)
	if size(diffs...) > depth {
		diffs = deepDiff(old, now)
	}
	edits := make([]udiff.Edit, len(diffs))
	line, offset := 0, 0
	advance := func(to int) int {
		for ; line < to; line++ {
			offset += len(old[line])
		}
		return offset
	}
	for i, d := range diffs {
		edits[i] = udiff.Edit{Start: advance(d.Start), End: advance(d.End), New: strings.Join(now[d.ReplStart:d.ReplEnd], "")}
	}
	return edits
}

func linesOf(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

func size(diffs ...lcs.Diff) (lines int) {
	for _, d := range diffs {
		lines += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	return lines
}

// deepDiff sets aside the lines that only one side has, which are most of those that change.
func deepDiff(old, now []string) (diffs []lcs.Diff) {
	a, placesInOld := shared(old, now)
	b, placesInNew := shared(now, a)
	var next lcs.Diff
	keep := func(i, j int) {
		if next.End, next.ReplEnd = i, j; size(next) > 0 {
			diffs = append(diffs, next)
		}
		next = lcs.Diff{Start: i + 1, ReplStart: j + 1}
	}
	match(a, b, lcs.Diff{End: len(a), ReplEnd: len(b)}, func(i, j int) { keep(placesInOld[i], placesInNew[j]) })
	keep(len(old), len(now))
	return diffs
}

// shared returns the lines that others has too, and their indexes.
func shared(lines, others []string) (found []string, places []int) {
	has := make(map[string]struct{}, len(others))
	for _, line := range others {
		has[line] = struct{}{}
	}
	for i, line := range lines {
		if _, ok := has[line]; ok {
			found, places = append(found, line), append(places, i)
		}
	}
	return found, places
}

// match passes on the pairs of lines within a span that stay, in order.
func match(a, b []string, span lcs.Diff, pair func(i, j int)) {
	i, j := span.Start, span.ReplStart
	pairUpTo := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			pair(i, j)
		}
	}
	for _, d := range lcs.DiffLines(a[span.Start:span.End], b[span.ReplStart:span.ReplEnd]) {
		d = lcs.Diff{Start: span.Start + d.Start, End: span.Start + d.End, ReplStart: span.ReplStart + d.ReplStart, ReplEnd: span.ReplStart + d.ReplEnd}
		if pairUpTo(d.Start); size(d) > depth && d != span {
			match(a, b, d, pair)
		}
		i, j = d.End, d.ReplEnd
	}
	pairUpTo(span.End)
}
