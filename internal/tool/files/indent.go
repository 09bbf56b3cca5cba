package files

import (
	"slices"
	"strings"
)

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// level is an indentation as the model wrote it and as the file has it.
type level struct{ written, actual string }

// reindent gives replacement the indentation that the file has, judging by how
// the lines of old compare with the lines found. It fails if they are nested
// differently, since indentation can be syntax.
func reindent(old, found []string, replacement string) (string, bool) {
	levels, ok := levelsOf(old, found)
	// Models often start quoting after the first line's indentation.
	bareFirst := !ok && indentOf(old[0]) == ""
	if bareFirst {
		levels, ok = levelsOf(old[1:], found[1:])
	}
	if !ok || slices.ContainsFunc(found, func(line string) bool { return len(indentOf(line)) > maxIndent }) {
		return "", false
	}
	kept := map[string][]string{} // lines that stay also keep their trailing blanks
	for i, line := range old {
		if i > 0 || !bareFirst {
			kept[line] = append(kept[line], found[i])
		}
	}
	lines := strings.Split(replacement, "\n")
	for i, line := range lines {
		indent := indentOf(line)
		switch same := kept[line]; {
		case line == "" && i == len(lines)-1:
		case len(same) > 0:
			lines[i], kept[line] = same[0], same[1:]
		case indent == line:
			lines[i] = ""
		case i == 0 && bareFirst && indent == "":
			lines[i] = indentOf(found[0]) + line
		default:
			lines[i] = translate(levels, indent) + line[len(indent):]
		}
	}
	return strings.Join(lines, "\n"), true
}

// levelsOf returns the levels from the outermost in, if both sides agree on their order.
func levelsOf(old, found []string) ([]level, bool) {
	var levels []level
	for i, line := range old {
		if trimBlanks(line) != "" {
			levels = append(levels, level{indentOf(line), indentOf(found[i])})
		}
	}
	slices.SortStableFunc(levels, func(a, b level) int { return width(a.written) - width(b.written) })
	levels = slices.Compact(levels)
	for i := 1; i < len(levels); i++ {
		if width(levels[i].written) == width(levels[i-1].written) || width(levels[i].actual) <= width(levels[i-1].actual) {
			return nil, false
		}
	}
	return levels, len(levels) > 0
}

const (
	tabWidth = 4
	// maxIndent keeps a file's blanks from multiplying the size of a replacement.
	maxIndent = 200
)

func width(indent string) int { return len(indent) + (tabWidth-1)*strings.Count(indent, "\t") }

// translate returns the file's form of an indentation, working from the
// nearest known level if it is a new one.
func translate(levels []level, indent string) string {
	base, tabs := levels[0], strings.Contains(indent, "\t")
	for _, l := range levels {
		if width(l.written) <= width(indent) {
			base = l
		}
		if l.actual != "" {
			tabs = strings.Contains(l.actual, "\t")
		}
	}
	extra := width(indent) - width(base.written)
	if len(levels) > 1 {
		extra = extra * (width(levels[1].actual) - width(levels[0].actual)) / (width(levels[1].written) - width(levels[0].written))
	}
	extra = min(extra, maxIndent)
	unit, n := " ", extra
	if tabs {
		unit, n = "\t", (max(extra, -extra)+tabWidth-1)/tabWidth
	}
	if extra < 0 {
		return base.actual[:max(0, len(base.actual)-max(n, -n))]
	}
	return base.actual + strings.Repeat(unit, n)
}
