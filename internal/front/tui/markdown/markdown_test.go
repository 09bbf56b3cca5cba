package markdown

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"pollux/internal/front/tui/ink"
)

var documents = map[string]string{
	"# Title\r\n\r\n\r\ntext\r\n":                             "Title\n\ntext",
	"#hashtag\n####### seven":                                 "#hashtag\n####### seven",
	"- one two three four five six\n  - b\n\n  c\n\nd":        "• one two three four\n  five six\n  • b\n\n  c\n\nd",
	"9. a\n10) b\n    ```sh\n    # no heading\n    ```":       "9. a\n10) b\n\n      # no heading",
	"Title\n===\n- [x] a\n- [ ] b":                            "Title\n• [✓] a\n• [ ] b",
	"a | b\n-|-\n1<br>2 | 3":                                  "a   b\n──  ──\n1   3\n2",
	"<div>\n<!-- *a* -->\n\n[b]: c/d":                         "<div>\n<!-- *a* -->\n\n[b]: c/d",
	"````\n```\n**kept**\n````\nafter":                        "  ```\n  **kept**\n\nafter",
	"```\nnever closed":                                       "  never closed",
	"> a\n> > b\n* * *":                                       "│ a\n│ │ b\n────────────────────────",
	"| a | n |\n|-|-:|\n| x\\|y | 100 |\n| 語 | 1 |":           "a      n\n───  ───\nx|y  100\n語     1",
	"| key | one two three four five |\n|-|-|":                "key  one two three four\n     five\n───  ───────────────────",
	"|a|b|c|d|\n|-|-|-|-|\n|abcdefg|abcdefg|abcdefg|abcdefg|": "a: abcdefg\nb: abcdefg\nc: abcdefg\nd: abcdefg",
	"text\n    indented *code*":                               "text\n    indented code",
}

func TestBlocks(t *testing.T) {
	for source, want := range documents {
		if got := ansi.Strip(strings.Join(Render(source, 24), "\n")); got != want {
			t.Errorf("%q became\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestInline(t *testing.T) {
	for source, want := range map[string]string{
		"**b** *i* _i_ ~~s~~":   "<1>b</> <3>i</> <3>i</> <9>s</>",
		"**a *b*** c":           "<1>a </><1;3>b</> c",
		"**`a**b`**":            "<1;36>a**b</>",
		"`` a`b `` \\*c\\*":     "<36>a`b</> *c*",
		"[a](http://b.c)":       "<4>a</><2> (http://b.c)</>",
		"snake_case_name 2*3*4": "",
		"src/**/*.go and *.md":  "",
		"rm *.o *.a":            "",
		"a[i](x) ~/b ~/c":       "",
		"**open `open C:\\dir":  "",
		"Vec<T> &amp; &#27;":    "Vec<T> & ␛",
		"![a](b.png)":           "<4>a</><2> (b.png)</>",
	} {
		got := strings.Join(Render(source, 80), "\n")
		got = regexp.MustCompile(`\x1b\[([\d;]+)m`).ReplaceAllString(strings.ReplaceAll(got, "\x1b[m", "</>"), "<$1>")
		if want == "" {
			want = source
		}
		if got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}

// Whatever the pieces, and however often the rest is looked at, the rows are
// those of the whole document. They fit, and hold no control but a style.
func FuzzStream(f *testing.F) {
	for source := range documents {
		f.Add(source, uint8(2))
	}
	f.Add("```go\n/* a\nb */\x1b[2J\n"+strings.Repeat("語", maxLine/2), uint8(200))
	styles := regexp.MustCompile(`\x1b\[[\d;]*m`)
	f.Fuzz(func(t *testing.T, source string, size uint8) {
		s := Stream{Width: 40}
		var rows, seen []string
		for piece := range slices.Chunk([]byte(source), int(size)+1) {
			rows, seen = append(rows, s.Write(string(piece))...), append(seen, s.Pending()...)
		}
		if rows = append(rows, s.Close()...); ansi.Strip(strings.Join(rows, "\n")) != ansi.Strip(strings.Join(Render(source, 40), "\n")) {
			t.Errorf("in pieces: %q\nwhole: %q", rows, Render(source, 40))
		}
		for _, row := range append(rows, seen...) {
			if ink.Width(row) > 40 && !strings.ContainsFunc(row, func(r rune) bool { return r > unicode.MaxASCII }) || strings.ContainsFunc(styles.ReplaceAllString(row, ""), unicode.IsControl) {
				t.Errorf("bad row %q", row)
			}
		}
	})
}

func TestLittleIsHeldBack(t *testing.T) {
	for _, document := range [][2]string{{"", "word "}, {"", "語"}, {"```go\n", "a := 1\n"}, {"", "| a | b |\n"}, {"", "- item\n"}, {"- a\n", "  - b\n"}, {"", "> a\n"}, {"", "\n"}} {
		s := Stream{Width: 80}
		s.Write(document[0] + strings.Repeat(document[1], 5000))
		if n := len(s.Pending()); n > maxLine/40 {
			t.Errorf("%q leaves %d rows to draw again", document, n)
		}
		if n := len(s.held); n > maxBytes+maxLine {
			t.Errorf("%q leaves %d bytes to parse again", document, n)
		}
	}
}

// A block that is drawn in parts looks as it would whole.
func TestLongBlocksGoOn(t *testing.T) {
	for _, c := range []struct{ opening, line, closing, first, row, last string }{
		{"```\n", "# a\n\n", "```\n*b*", "", "  # a\n  \n", "\nb"},
		{"1. a\n    - b\n      ```\n", "      # c\n", "      ```\n2. d", "1. a\n   • b\n\n", "       # c\n", "\n2. d"},
		{"- a\n  - b\n", "    - c\n", "- d", "• a\n  • b\n", "    • c\n", "• d"},
		{"> ```\n", "> # a\n", "\nb", "", "│   # a\n", "\nb"},
		{"|a|b|\n|-|-|\n", "|1|2|\n", "\nc", "a   b\n──  ──\n", "1   2\n", "\nc"},
		{"", "a\n", "\nb", "", "a\n", "\nb"},
		{"", "- a\n\n", "b", "", "• a\n\n", "b"},
	} {
		for _, n := range []int{maxLines - 3, maxLines - 2, maxLines - 1, maxLines, 3 * maxLines} {
			got := ansi.Strip(strings.Join(Render(c.opening+strings.Repeat(c.line, n)+c.closing, 40), "\n"))
			if diff := cmp.Diff(c.first+strings.Repeat(c.row, n)+c.last, got); diff != "" {
				t.Errorf("%q with %d lines:\n%s", c.opening+c.line, n, diff)
			}
		}
	}
}

func TestBareCodeIsLeftToTheTerminal(t *testing.T) {
	line := "if a:" + strings.Repeat(" b", 30)
	s := Stream{Width: 20, Margin: "  ", BareCode: true}
	s.Write("- a\n  ```\n  " + line + "\n      c\n")
	if rows := s.Pending(); slices.ContainsFunc(rows, func(row string) bool { return ink.Width(row) > 22 }) {
		t.Errorf("the draft does not fit: %q", rows)
	}
	if got, want := ansi.Strip(strings.Join(s.Close(), "\n")), "  • a\n\n"+line+"\n    c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkRender(b *testing.B) {
	const answer = "## Plan\n\nSome **words** and `code`, in a line that is about as long as a model's.\n\n- one\n- two\n\n|a|b|\n|-|-|\n|1|2|\n\n"
	for _, n := range []int{100, 1000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			b.SetBytes(int64(n * len(answer)))
			for b.Loop() {
				Render(strings.Repeat(answer, n), 80)
			}
		})
	}
}

func TestNoWordIsLost(t *testing.T) {
	starts := []string{"", "", "", "  ", "    ", "\t", "- ", "1. ", "> ", "# ", "- [x] ", "| a | "}
	whole := []string{"", "", "```", "  ```", "~~~", "---", "===", "|-|-|", "-", ">"}
	random, words := rand.New(rand.NewPCG(1, 1)), regexp.MustCompile(`w\d+`)
	sorted := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(words.FindAllString(text, -1))))
	}
	for range 200 {
		var source strings.Builder
		for n := range 40 {
			start := starts[random.IntN(len(starts))] + starts[random.IntN(len(starts)-1)]
			if random.IntN(3) == 0 {
				source.WriteString(whole[random.IntN(len(whole))] + "\n")
			} else if random.IntN(40) == 0 {
				source.WriteString(strings.Repeat(start+"filler\n", maxLines))
			} else if !strings.Contains(start, "|") { // a table drops the cells that its heading lacks
				fmt.Fprintf(&source, "%sw%d\n", start, n)
			}
		}
		shown := ansi.Strip(strings.Join(Render(source.String(), 60), "\n"))
		if diff := cmp.Diff(sorted(source.String()), sorted(shown)); diff != "" {
			t.Fatalf("%s\nin %q", diff, source.String())
		}
	}
}
