package files

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"pollux/internal/fs/workspace"
)

const maxReplaced = 1_000_000

var (
	errNotFound = errors.New("old_string was not found")
	errTooLarge = errors.New("the file would be larger than 64 MiB, so nothing was written")
)

// locate returns the changes that put replacement in place of old. All three
// texts have LF line ends. If old is not there as written but is there once
// with other indentation, loose is set.
func locate(text, old, replacement string, multiple bool) (changes []change, loose bool, err error) {
	// To be unique, a match must not even overlap another.
	step, enough := 1, maxListed+1
	if multiple {
		step, enough = len(old), strings.Count(text, old)
		if enough > maxReplaced {
			return nil, false, fmt.Errorf("old_string occurs %d times, and one call replaces %d at most", enough, maxReplaced)
		}
		if len(text)+enough*(len(replacement)-len(old)) > workspace.MaxSize {
			return nil, false, errTooLarge
		}
	}
	for at := 0; len(changes) < enough; at += step {
		i := strings.Index(text[at:], old)
		if i < 0 {
			break
		}
		at += i
		changes = append(changes, change{at, at + len(old), replacement})
	}
	if len(changes) > 1 && !multiple {
		return nil, false, fmt.Errorf("old_string occurs more than once, at %s; include more of the text around it, or set allow_multiple", lineList(text, changes))
	}
	if len(changes) > 0 {
		return changes, false, nil
	}
	changes, err = locateLoosely(text, old, replacement)
	return changes, true, err
}

// locateLoosely matches whole lines, leaving out the blanks at both their ends.
func locateLoosely(text, old, replacement string) ([]change, error) {
	if strings.TrimSpace(old) == "" {
		return nil, errNotFound
	}
	want := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	var changes []change
	for start := range lineRuns(text, want) {
		end := skipLines(text, start, len(want))
		if !strings.HasSuffix(old, "\n") && text[end-1] == '\n' {
			end--
		}
		if changes = append(changes, change{start: start, end: end}); len(changes) > maxListed {
			break
		}
	}
	if len(changes) == 0 {
		return nil, errNotFound
	}
	if len(changes) > 1 {
		return nil, fmt.Errorf("old_string matches only with other whitespace, and then more than once, at %s; copy it exactly", lineList(text, changes))
	}
	c := &changes[0]
	found := text[c.start:c.end]
	if strings.HasSuffix(old, "\n") && !strings.HasSuffix(found, "\n") {
		replacement = strings.TrimSuffix(replacement, "\n") // the file ends without a newline
	}
	var ok bool
	if c.text, ok = reindent(want, strings.Split(found, "\n"), replacement); !ok {
		return nil, errNotFound
	}
	return changes, nil
}

// lineRuns yields the offset of each run of lines that is want, apart from
// blanks at their ends. It is Knuth, Morris and Pratt's search, since files of
// one repeated line are common and would make a naive one quadratic.
func lineRuns(text string, want []string) iter.Seq[int] {
	return func(yield func(int) bool) {
		fallback := make([]int, len(want)+1)
		advance := func(matched int, line string) int {
			for line = trimBlanks(line); matched == len(want) || trimBlanks(want[matched]) != line; matched = fallback[matched] {
				if matched == 0 {
					return 0
				}
			}
			return matched + 1
		}
		for i := 1; i < len(want); i++ {
			fallback[i+1] = advance(fallback[i], want[i])
		}
		starts := make([]int, len(want)) // of the latest lines, as a ring
		n, at, matched := 0, 0, 0
		for line := range strings.Lines(text) {
			starts[n%len(want)], n, at = at, n+1, at+len(line)
			if matched = advance(matched, line); matched == len(want) && !yield(starts[n%len(want)]) {
				return
			}
		}
	}
}

// skipLines returns the offset n lines after at.
func skipLines(text string, at, n int) int {
	for line := range strings.Lines(text[at:]) {
		if n--; n < 0 {
			break
		}
		at += len(line)
	}
	return at
}

func trimBlanks(line string) string { return strings.Trim(line, " \t\n") }

const maxListed = 10

// lineList names the lines where changes start.
func lineList(text string, changes []change) string {
	var lines []string
	line, at := 1, 0
	for _, c := range changes[:min(len(changes), maxListed)] {
		line, at = line+strings.Count(text[at:c.start], "\n"), c.start
		lines = append(lines, strconv.Itoa(line))
	}
	if len(changes) == 1 {
		return "line " + lines[0]
	}
	if len(changes) > maxListed {
		return "lines " + strings.Join(lines, ", ") + " and more"
	}
	return "lines " + strings.Join(lines, ", ")
}
