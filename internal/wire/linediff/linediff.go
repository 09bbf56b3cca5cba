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

// place counts a line on both sides, and says where the new one has it.
type place struct{ inOld, inNew, index int32 }

// deepDiff sets aside the lines that only one side has, which are most of those
// that change, and compares the rest between anchors.
func deepDiff(old, now []string) []lcs.Diff {
	places := make(map[string]place, len(old))
	for _, line := range old {
		places[line] = place{inOld: places[line].inOld + 1}
	}
	var a, b []string
	var indexesInOld, indexesInNew []int
	for j, line := range now {
		if p, shared := places[line]; shared {
			places[line] = place{p.inOld, p.inNew + 1, int32(len(b))}
			b, indexesInNew = append(b, line), append(indexesInNew, j)
		}
	}
	var unique []pair
	for i, line := range old {
		if p := places[line]; p.inNew > 0 {
			if p.inOld == 1 && p.inNew == 1 {
				unique = append(unique, pair{len(a), int(p.index)})
			}
			a, indexesInOld = append(a, line), append(indexesInOld, i)
		}
	}

	between := func(anchors []pair) (diffs []lcs.Diff) {
		var next lcs.Diff
		keep := func(i, j int) {
			if next.End, next.ReplEnd = i, j; size(next) > 0 {
				diffs = append(diffs, next)
			}
			next = lcs.Diff{Start: i + 1, ReplStart: j + 1}
		}
		var from pair
		for _, anchor := range append(anchors, pair{len(a), len(b)}) {
			match(a, b, lcs.Diff{Start: from.i, End: anchor.i, ReplStart: from.j, ReplEnd: anchor.j}, func(i, j int) { keep(indexesInOld[i], indexesInNew[j]) })
			from = anchor
		}
		keep(len(old), len(now))
		return diffs
	}
	diffs := between(longestRising(unique))
	// An anchor may be the very line that moved, across many that repeat.
	if oneSided := len(old) - len(a) + len(now) - len(b); len(unique) > 0 && size(diffs...) > oneSided {
		if unanchored := between(nil); size(unanchored...) < size(diffs...) {
			return unanchored
		}
	}
	return diffs
}

// pair is where a line is on the old side and on the new.
type pair struct{ i, j int }

// longestRising returns the most pairs that are in order on the new side too.
func longestRising(pairs []pair) []pair {
	var ends []int // of the best run of each length
	lengths := make([]int, len(pairs))
	for n, p := range pairs {
		k, _ := slices.BinarySearch(ends, p.j)
		ends, lengths[n] = slices.Replace(ends, k, min(k+1, len(ends)), p.j), k+1
	}
	run, missing := make([]pair, len(ends)), len(ends)
	for n, p := range slices.Backward(pairs) {
		if lengths[n] == missing {
			missing--
			run[missing] = p
		}
	}
	return run
}

// match passes on the pairs of lines within a span that stay, in order.
func match(a, b []string, span lcs.Diff, stays func(i, j int)) {
	i, j := span.Start, span.ReplStart
	pairUpTo := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			stays(i, j)
		}
	}
	for ; i < span.End && j < span.ReplEnd && a[i] == b[j]; i, j = i+1, j+1 {
		stays(i, j)
	}
	if span.Start, span.ReplStart = i, j; i == span.End || j == span.ReplEnd {
		return
	}
	for _, d := range lcs.DiffLines(a[span.Start:span.End], b[span.ReplStart:span.ReplEnd]) {
		d = lcs.Diff{Start: span.Start + d.Start, End: span.Start + d.End, ReplStart: span.ReplStart + d.ReplStart, ReplEnd: span.ReplStart + d.ReplEnd}
		if pairUpTo(d.Start); size(d) > depth && d != span {
			match(a, b, d, stays)
		}
		i, j = d.End, d.ReplEnd
	}
	pairUpTo(span.End)
}
