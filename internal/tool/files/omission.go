package files

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"pollux/internal/guard/secret"
)

var omissions = sync.OnceValue(func() (p struct{ note, comment, standIn, doubtful *regexp.Regexp }) {
	p.note = regexp.MustCompile(`^\[(?:Lines \d+-\d+ of (?:at least )?\d+\.|\d+ lines? (?:is|are) cut\. |Cut at \d+ |The file is (?:empty\.\]|not valid UTF-8\. Its)|` +
		`\d+ (?:bytes|lines) left out\b)|\[\.\.\. \d+ bytes left out \.\.\.\]`)
	p.comment = regexp.MustCompile(`^(?:(?://+|#+|--|;+|%|\{?/\*+|<!--|\(\*)\s*(.*?)\s*(?:\*/\}?|-->|\*\))?|([(\[]?(?:\.\.\.|…) .*))$`)
	const (
		dots  = `(?:\.\.\.|…)`
		which = `(?:(?:keep|leave|all|the) )*(?:rest of|remainder of|remaining|existing|unchanged|previous|original|other)(?: [\w']+){0,3}?`
		what  = ` (?:code|file|content|implementation|logic|class|component|module|config|configuration|(?:function|method|import|test|line|field|case|route|style|section|setting)s?)`
		same  = `(?:unchanged|omitted|as before|as is|the same|here)`
	)
	p.standIn = regexp.MustCompile(`(?i)^[(\[]?(?:` + strings.Join([]string{
		dots + ` ?[(\[]?(?:` + which + what + `\b|(?:the )?rest\b|unchanged|same as|omitted).{0,60}`,
		which + what + `[)\]]? ?` + dots,
		which + what + `(?: (?:is|are|remains?|stays?|goes|go))? ` + same,
		`(?:the )?rest of (?:the )?(?:code|file)`,
		`.{0,40}omitted for brevity`,
		`(?:unchanged|same as before) ?` + dots,
	}, "|") + `)[)\]. …]*$`)
	p.doubtful = regexp.MustCompile(`(?i)(?:^|\s)(?://+|#+|--|/\*+|<!--) *(?:` + strings.Join([]string{
		dots + `(?: *[(\[]?(?:snip|truncated|etc|more|keep|rest|existing|other|remaining)\b.{0,50}| .{0,60}` + dots + `)?`,
		`[(\[<]?(?:` + which + what + `|snip|no changes?\b.{0,30})[)\]>]?`,
		`.{0,50}\b(?:unchanged|(?:stays?|remains?) the same|same as before)[)\]>]?`,
	}, "|") + `)[. …]*(?:\*/\}?|-->)?$`)
	return p
})

// checkWhole fails if text, which is to take the place of old, holds something
// that only stands for text: a mark of ours, or a comment such as "rest of the code".
func checkWhole(old, text string) error {
	if strings.Count(text, secret.Mark) > strings.Count(old, secret.Mark) {
		return fmt.Errorf("the new text holds %s, which stands for a secret that you were not shown, so nothing was written; "+
			"use replace on text that leaves the secret out", secret.Mark)
	}
	lost := sync.OnceValue(func() int { return linesOnlyIn(old, text) })
	// Words that an honest comment may have too count only where more goes than comes.
	shrinks := sync.OnceValue(func() bool { return lost() > linesOnlyIn(text, old) })
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if isCutMark(line) && !strings.Contains(old, line) {
			return fmt.Errorf("the new text holds a tool's note that output was cut (%.80q), so nothing was written; "+
				"use replace, or read what was left out", line[max(0, len(line)-80):])
		}
		if old != "" && (isStandIn(line) && lost() > 0 || mayBeStandIn(line) && shrinks()) && !strings.Contains(old, line) {
			return fmt.Errorf("%q stands for text that would be lost, so nothing was written; give the text in full, "+
				"or use replace on only the lines that change", line)
		}
	}
	return nil
}

func isCutMark(line string) bool {
	// Prose has this mark too, but not at the edge of so long a line.
	const shortestCut = 300
	if len(line) > shortestCut && (strings.HasSuffix(line, cutMark) || strings.HasPrefix(line, cutMark)) {
		return true
	}
	return (strings.HasPrefix(line, "[") || strings.Contains(line, " left out ")) && omissions().note.MatchString(line)
}

func isStandIn(line string) bool {
	if line == "" || len(line) > 160 || !strings.ContainsAny(line[:1], "/#-;%{<([.") && !strings.HasPrefix(line, "…") {
		return false
	}
	comment := omissions().comment.FindStringSubmatch(line)
	return comment != nil && omissions().standIn.MatchString(comment[1]+comment[2])
}

func mayBeStandIn(line string) bool {
	return len(line) <= 160 && strings.ContainsAny(line, "/#-") && omissions().doubtful.MatchString(line)
}

// linesOnlyIn counts the lines of text, blanks apart, that other lacks.
func linesOnlyIn(text, other string) (n int) {
	shared := map[string]bool{"": true}
	for line := range strings.Lines(other) {
		shared[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(text) {
		if !shared[strings.TrimSpace(line)] {
			n++
		}
	}
	return n
}
