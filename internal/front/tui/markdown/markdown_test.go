package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"pollux/internal/front/tui/ink"
)

var documents = map[string]string{
	"# Title\r\n\r\n\r\ntext\r\n":                       "Title\n\ntext",
	"#hashtag\n####### seven":                           "#hashtag\n####### seven",
	"- one two three four five six\n  - b\n\n  c\nd":    "• one two three four\n  five six\n  • b\n\n  c\nd",
	"9. a\n10) b\n    ```sh\n    # no heading\n    ```": "9. a\n10) b\n\n      # no heading",
	"````\n```\n**kept**\n````\nafter":                  "  ```\n  **kept**\n\nafter",
	"```\nnever closed":                                 "  never closed",
	"> a\n> > b\n* * *":                                 "│ a\n│ │ b\n────────────────────────",
	"| a | n |\n|-|-:|\n| x\\|y | 100 |\n| 語 | 1 |":     "a      n\n───  ───\nx|y  100\n語     1",
	"| key | one two three four five |\n|-|-|":          "key  one two three four\n     five\n───  ───────────────────",
	"|abcdefg|abcdefg|abcdefg|abcdefg|":                 "|abcdefg|abcdefg|abcdefg\n|abcdefg|",
	"text\n    indented *code*":                         "text\n    indented *code*",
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
		"Vec<T> &amp;":          "",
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
	for _, document := range [][2]string{{"", "word "}, {"", "語"}, {"```go\n", "a := 1\n"}, {"", "| a | b |\n"}, {"", "- item\n"}} {
		s := Stream{Width: 80}
		s.Write(document[0] + strings.Repeat(document[1], 5000))
		if n := len(s.Pending()); n > maxHeld {
			t.Errorf("%q leaves %d rows to draw again", document, n)
		}
	}
}
