package session

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"pollux/internal/wire/linediff"
)

const (
	// maxDiffs is how many bytes of diffs a result keeps. Every later load reads and replays them.
	maxDiffs = 1 << 20
	// Unchanged text that runs longer than longLine without a line end keeps lineEnds bytes of each end.
	longLine, lineEnds = 8 << 10, 200
)

// LineCounts is the size of a change.
type LineCounts struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// Add counts the lines that a diff changes.
func (c *LineCounts) Add(diff Diff) {
	count := func(text string) (n int) {
		for range strings.Lines(text) {
			n++
		}
		return n
	}
	for _, edit := range linediff.Edits(diff.Old, diff.New) {
		c.Added, c.Removed = c.Added+count(edit.New), c.Removed+count(diff.Old[edit.Start:edit.End])
	}
}

// Abridge bounds an outcome's diffs, and counts what it leaves out. It must follow
// the masking of secrets, since one that is cut is no longer recognised.
func (o *Outcome) Abridge() {
	var kept []Diff
	room := maxDiffs
	for _, diff := range o.Diffs {
		if diff = diff.withShortLines(); diff.size() <= room {
			kept, room = append(kept, diff), room-diff.size()
		} else {
			o.Unshown.Add(diff)
		}
	}
	o.Diffs = kept
}

// AddChanges takes in the diffs of another outcome.
func (o *Outcome) AddChanges(other *Outcome) {
	o.Diffs = append(o.Diffs, other.Diffs...)
	o.Unshown.Added, o.Unshown.Removed = o.Unshown.Added+other.Unshown.Added, o.Unshown.Removed+other.Unshown.Removed
	o.Abridge()
}

// size returns about how many bytes a diff takes in a log.
func (d Diff) size() int {
	return len(`{"path":"","old":"","new":"","skipped":0},`) + len(d.Path) + len(d.Old) + len(d.New)
}

// withShortLines shortens the long lines before and after the change, alike on both sides.
func (d Diff) withShortLines() Diff {
	if len(d.Old) <= longLine {
		return d
	}
	head, tail := commonEnds(d.Old, d.New)
	before, after := shortLines(d.Old[:head]), shortLines(d.Old[len(d.Old)-tail:])
	d.Old, d.New = before+d.Old[head:len(d.Old)-tail]+after, before+d.New[head:len(d.New)-tail]+after
	return d
}

func shortLines(text string) string {
	var short strings.Builder
	for line := range strings.Lines(text) {
		if len(line) > longLine {
			from, to := runeStart(line, lineEnds), runeStart(line, len(line)-lineEnds)
			line = fmt.Sprintf("%s[… %d bytes …]%s", line[:from], to-from, line[to:])
		}
		short.WriteString(line)
	}
	return short.String()
}

// runeStart returns where the character at i begins.
func runeStart(text string, i int) int {
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[i-back]) {
			return i - back
		}
	}
	return i
}
