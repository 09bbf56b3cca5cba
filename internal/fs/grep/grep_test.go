package grep

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func joined(most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(s []string) string { return strings.Join(s, "") })
}

// check compares a search with package regexp put to every line.
func check(t rapid.TB, expr, text string, s Searcher) {
	var err error
	if s.Pattern, err = Compile(expr); err != nil {
		return
	}
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	re := regexp.MustCompile(expr)
	var matching, shown, gotMatching, gotShown []int
	for i, line := range lines {
		if re.MatchString(line) {
			matching = append(matching, i+1)
		}
	}
	for n := 1; n <= len(lines); n++ {
		if slices.ContainsFunc(matching, func(m int) bool { return m-s.Before <= n && n <= m+s.After }) {
			shown = append(shown, n)
		}
	}
	s.Limit = len(lines) + 1
	matches, err := s.Search(context.Background(), strings.NewReader(text))
	for _, m := range matches {
		gotMatching = append(gotMatching, m.Number)
		for _, line := range slices.Concat(m.Before, []Line{m.Line}, m.After) {
			if gotShown = append(gotShown, line.Number); !line.CutLeft && !line.CutRight && line.Text != lines[line.Number-1] {
				t.Fatalf("line %d is %q", line.Number, line.Text)
			}
		}
	}
	if err != nil || !slices.Equal(gotMatching, matching) || !slices.Equal(gotShown, shown) {
		t.Fatalf("got %v among %v, %v; want %v among %v", gotMatching, gotShown, err, matching, shown)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := joined(80, "a", "b", "B", "abc", "ABC", "Stacked", "é", "É", "1", "=", " ", "\n", "\r\n", "\xff", strings.Repeat("-", maxShown)).Draw(t, "text")
		for range 20 {
			expr := joined(5, "a", "b", "abc", "stacked", "Stacked", "é", "(?i)", "(?i:abc)", "|", "(a|bc)", "(abc)?", "[ab]", "[^a]",
				`\s`, `\d`, `\b`, ".", ".*", "b+", "a{2}", "=", "=?", "(=a)+", "^", "$").Draw(t, "expr")
			check(t, expr, text, Searcher{
				Before: rapid.IntRange(0, 2).Draw(t, "before"),
				After:  rapid.IntRange(0, 2).Draw(t, "after"),
				buffer: make([]byte, rapid.SampledFrom([]int{4, 16, 1024}).Draw(t, "buffer")),
			})
		}
	})
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)foo|ba[rz]+\s`, "a\nFOO\r\nbarz b")
	f.Fuzz(func(t *testing.T, expr, text string) {
		// Byte order marks, binary files and the two odd foldings differ by design.
		if len(expr) < 100 && !strings.ContainsAny(text, "\x00\ufeffſ\u212a") && !strings.HasPrefix(text, "\xff") && !strings.HasPrefix(text, "\xfe") {
			check(t, expr, text, Searcher{Before: 1, After: 1, buffer: make([]byte, 8)})
		}
	})
}

func search(t *testing.T, expr, text string) []Match {
	pattern, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	matches, err := (&Searcher{Pattern: pattern, Limit: 10}).Search(t.Context(), strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return matches
}

func TestByteOrderMarks(t *testing.T) {
	for _, text := range []string{"\ufeffab\n", "\xff\xfea\x00b\x00", "\xfe\xff\x00a\x00b"} {
		if got := search(t, "^ab$", text); len(got) != 1 {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestLineLongerThanTheBuffer(t *testing.T) {
	got := search(t, "needle", "a\n"+strings.Repeat("é", maxBuffer/2+999)+"needle"+strings.Repeat("é", 999)+"\nneedle")
	if len(got) != 2 || got[0].Number != 2 || got[1].Number != 3 || !got[0].CutLeft || !got[0].CutRight ||
		strings.Trim(got[0].Text, "é") != "needle" || len(got[0].Text) > maxShown+3 {
		t.Errorf("got %v", got)
	}
}

func TestCommonPatternsHaveLiterals(t *testing.T) {
	for expr, shortest := range map[string]int{
		"(?i)mississippi": 11, `func \w+Handler\(`: 8, "(?i)todo|fixme": 4, `(?i)\bcolou?r\b`: 5, "(?i)привет": 12,
	} {
		p, err := Compile(expr)
		if err != nil || p.finder == nil || len(p.finder.buckets[1][0].literal) < shortest {
			t.Errorf("%s would be slow: %v", expr, err)
		}
	}
}
