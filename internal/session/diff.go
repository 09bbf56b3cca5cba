package session

import (
	"bytes"

	"pollux/internal/tool"
	"pollux/internal/wire/linediff"
)

// Diff is a change as the user sees it: a small file whole, or else the lines
// around the change.
type Diff struct {
	Path    string `json:"path"`
	Old     string `json:"old"`
	New     string `json:"new"`
	Created bool   `json:"created,omitzero"`
	Skipped int    `json:"skipped,omitzero"` // lines of the file before Old
	Shift   int    `json:"shift,omitzero"`   // how many more there are before New
}

const (
	wholeDiffLimit = 8 << 10
	diffContext    = 3
	maxPieces      = 1000 // each is masked, drawn and sent by itself
)

// Unified returns a diff in the format of diff -u, with the file's line numbers.
func (d Diff) Unified(from, to string) string {
	unified := linediff.Unified(from, to, d.Old, d.New, linediff.Context)
	for _, hunk := range unified.Hunks {
		hunk.FromLine += d.Skipped
		hunk.ToLine += d.Skipped + d.Shift
	}
	return unified.String()
}

// DiffOf returns the view of a change in one piece.
func DiffOf(change tool.Change) Diff {
	part, skipped := changedPart(change)
	return wholeDiff(part, skipped)
}

func wholeDiff(part tool.Change, skipped int) Diff {
	return Diff{Path: part.Path, Old: string(part.Before), New: string(part.After), Created: part.Created, Skipped: skipped}
}

// changedPart leaves out the lines of a large file that are far from the change.
func changedPart(change tool.Change) (part tool.Change, skipped int) {
	before, after := change.Before, change.After
	if len(before) <= wholeDiffLimit {
		return change, 0
	}
	head, tail := commonEnds(before, after)
	start, end := withContext(before, head, len(before)-tail)
	change.Before, change.After = before[start:end], after[start:len(after)-(len(before)-end)]
	return change, lineCount(before[:start])
}

// DiffsOf returns the view of a change: one [Diff], or several if it has places that lie far apart.
func DiffsOf(change tool.Change) []Diff {
	part, skipped := changedPart(change)
	before, after := part.Before, part.After
	if len(before) <= wholeDiffLimit {
		return []Diff{wholeDiff(part, skipped)}
	}
	const farApart = 4 * diffContext // lines
	edits := linediff.Edits(string(before), string(after))
	var diffs []Diff
	done, growth, shift := 0, 0, 0
	for len(edits) > 0 {
		n, grown := 1, len(edits[0].New)-(edits[0].End-edits[0].Start)
		isLast := len(diffs)+1 == maxPieces
		for ; n < len(edits) && (isLast || lineCount(before[edits[n-1].End:edits[n].Start]) < farApart); n++ {
			grown += len(edits[n].New) - (edits[n].End - edits[n].Start)
		}
		start, end := withContext(before, edits[0].Start, edits[n-1].End)
		old, now := before[start:end], after[start+growth:end+growth+grown]
		skipped += lineCount(before[done:start])
		diffs = append(diffs, Diff{Path: change.Path, Old: string(old), New: string(now), Skipped: skipped, Shift: shift})
		edits, done, growth, shift = edits[n:], start, growth+grown, shift+lineCount(now)-lineCount(old)
	}
	return diffs
}

func lineCount(text []byte) int { return bytes.Count(text, []byte("\n")) }

// withContext widens a part of text to whole lines, and a few more on each side.
func withContext(text []byte, start, end int) (from, to int) {
	from, to = start+1, end
	for range diffContext + 1 {
		from = bytes.LastIndexByte(text[:max(from-1, 0)], '\n') + 1
		line, _, _ := bytes.Cut(text[to:], []byte("\n"))
		to = min(to+len(line)+1, len(text))
	}
	return from, to
}

// commonEnds returns how many bytes a and b share at the start and, after those, at the end.
func commonEnds[T string | []byte](a, b T) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
