package ink

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"":                  {""},
		"one two three":     {"one two", "three"},
		"exactly8 next":     {"exactly8", "next"},
		"a unbreakableword": {"a", "unbreaka", "bleword"},
		"日本語のテキスト":          {"日本語の", "テキスト"},
		"a\n\n\tb":          {"a", "", "    b"},
		"\x1b[1m\r":         {"␛[1m␍"},
	} {
		if diff := cmp.Diff(want, Wrap(8, Plain.Span(text))); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestRowsFitAndKeepTheText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "word", " ", "\n", "\t", "語", "e\u0301", "😀", "\x1b[31m", "\r", "\u009b", "\xff", "\u202e"})
	styles := regexp.MustCompile(`\x1b\[1m([^\x1b]*)\x1b\[m`)
	rapid.Check(t, func(t *rapid.T) {
		text, width := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""), rapid.IntRange(2, 20).Draw(t, "width")
		for dropped, rows := range map[string][]string{" ": Wrap(width, Bold.Span(text)), "\n": Break(width, Bold.Span(text))} {
			for _, row := range rows {
				if Width(row) > width {
					t.Fatalf("%q is too wide", row)
				}
			}
			shown, drop := styles.ReplaceAllString(strings.Join(rows, ""), "$1"), strings.NewReplacer("\n", "", dropped, "")
			if strings.ContainsFunc(shown, unicode.IsControl) || drop.Replace(shown) != drop.Replace(Clean(text)) {
				t.Fatalf("%q became %q", text, rows)
			}
		}
	})
}

func TestReveal(t *testing.T) {
	if got, want := Reveal("ls\ufe0f ⚠\ufe0f\U000e0100"), "ls<U+FE0F> ⚠\ufe0f<U+E0100>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := Reveal("é語 a\u00a0b\u200b\u3164\u202e\r\n"), "é語 a<U+A0>b<U+200B><U+3164><U+202E>␍\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
