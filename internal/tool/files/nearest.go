package files

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxQuoted = 40 // lines of the file in a hint
	// maxCompared is how many bytes of a line count towards its likeness.
	maxCompared = 4096
)

// nearest tells the model what the text has that is most like old.
func nearest(ctx context.Context, text, old string) string {
	want := strings.Split(strings.Trim(old, "\n"), "\n")
	start, ok := mostLinesInCommon(text, want)
	if !ok {
		start, ok = likestLine(ctx, text, want)
	}
	if !ok { // in a short line, one odd character outweighs the rest
		start, ok = likestLine(ctx, strings.Map(lookalike, text), strings.Split(strings.Map(lookalike, strings.Join(want, "\n")), "\n"))
	}
	if !ok {
		return "Nothing in the file is like it; read the file again."
	}
	at := skipLines(text, 0, start)
	found := slices.Collect(strings.Lines(text[at:skipLines(text, at, len(want))]))
	differs := 0
	for differs < len(found)-1 && strings.TrimSuffix(found[differs], "\n") == want[differs] {
		differs++
	}
	unseen := ""
	if differs < len(found) {
		unseen = invisibleDifference(strings.TrimSuffix(found[differs], "\n"), want[differs])
	}
	from := max(0, min(differs-maxQuoted/2, len(found)-maxQuoted))
	found = found[from:min(len(found), from+maxQuoted)]
	var hint strings.Builder
	hint.WriteString(unseen)
	fmt.Fprintf(&hint, "The nearest text is lines %d-%d, which first differ at line %d:\n", start+from+1, start+from+len(found), start+differs+1)
	for _, line := range found {
		shown, _ := showLine([]byte(line), maxLineChars)
		hint.WriteString(shown)
	}
	return hint.String()
}

// lookalike returns the ASCII character that r is easily taken for, or -1 if it cannot be seen.
func lookalike(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Pd, r):
		return '-'
	case unicode.In(r, unicode.Cf, unicode.Mn):
		return -1
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	}
	return r
}

// invisibleDifference names the character at which a line stops matching what
// was sought in it, if the eye could miss that.
func invisibleDifference(line, sought string) string {
	line, sought = line[:min(len(line), maxCompared)], strings.TrimLeft(sought, " \t")
	same := 0
	for same < len(sought) {
		_, size := utf8.DecodeRuneInString(sought[same:])
		if !strings.Contains(line, sought[:same+size]) {
			break
		}
		same += size
	}
	rest := strings.TrimLeft(line, " \t")
	if same > 0 {
		_, rest, _ = strings.Cut(line, sought[:same])
	}
	has, _ := utf8.DecodeRuneInString(rest)
	wanted, _ := utf8.DecodeRuneInString(sought[same:])
	obvious := func(r rune) bool { return r >= ' ' && r <= '~' }
	switch {
	case rest != "" && !obvious(has) && sought[same:] == "":
		return fmt.Sprintf("The file has %s where the line of old_string ends. ", describe(has))
	case rest == "" || sought[same:] == "" || obvious(has) && obvious(wanted):
		return ""
	}
	return fmt.Sprintf("The file has %s where old_string has %s. ", describe(has), describe(wanted))
}

func describe(r rune) string {
	kind := string(r)
	switch {
	case r == ' ':
		kind = "space"
	case r == '\t':
		kind = "tab"
	case r == '\u00a0' || r == '\u202f':
		kind = "no-break space"
	case r == utf8.RuneError:
		kind = "or bytes that are not UTF-8; quote them as that character"
	case unicode.Is(unicode.Zs, r):
		kind = "a space of another width"
	case unicode.Is(unicode.Mn, r):
		kind = "a combining mark"
	case !unicode.IsGraphic(r):
		kind = "an invisible character"
	}
	return fmt.Sprintf("%U (%s)", r, kind)
}

// mostLinesInCommon returns the line, from 0, where want shares most text with the file.
func mostLinesInCommon(text string, want []string) (start int, ok bool) {
	const telling = 4 // a lone brace says nothing of where it is
	places := map[string]int{}
	for i, line := range slices.Backward(want) {
		if line = trimBlanks(line); len(line) >= telling {
			places[line] = i
		}
	}
	votes := map[int]int{}
	n, best := 0, 0
	for line := range strings.Lines(text) {
		line = trimBlanks(line)
		if i, ok := places[line]; ok {
			candidate := max(n-i, 0)
			if votes[candidate] += len(line); votes[candidate] > best {
				start, best = candidate, votes[candidate]
			}
		}
		n++
	}
	return start, best > 0
}

// likestLine returns where want would start if its longest line stood for the
// file's line that shares most pairs of bytes with it.
func likestLine(ctx context.Context, text string, want []string) (start int, ok bool) {
	longest := slices.MaxFunc(want, func(a, b string) int { return len(trimBlanks(a)) - len(trimBlanks(b)) })
	offset, sought := slices.Index(want, longest), trimBlanks(longest)
	pair := func(s string, i int) uint16 { return uint16(s[i])<<8 | uint16(s[i+1]) | 0x2020 }
	// For each pair in sought, one more than the last line that had it.
	seen, pairs := make([]int, 1<<16), 0
	for i := range min(len(sought), maxCompared) - 1 {
		if seen[pair(sought, i)] == 0 {
			seen[pair(sought, i)], pairs = -1, pairs+1
		}
	}
	n, best := 0, 0.5
	for line := range strings.Lines(text) {
		if n++; ctx.Err() != nil {
			break
		}
		line = trimBlanks(line)
		shared := 0
		for i := range min(len(line), maxCompared) - 1 {
			if last := &seen[pair(line, i)]; *last != 0 && *last != n {
				*last, shared = n, shared+1
			}
		}
		// old may be a part of a line, so extra text counts only a little against it.
		score := float64(shared) / (float64(pairs) + float64(max(len(line)-len(sought), 0))/8)
		if score > best {
			start, best, ok = max(n-1-offset, 0), score, true
		}
	}
	return start, ok
}
