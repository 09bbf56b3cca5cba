package diffview

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"pollux/internal/session"
)

func TestRows(t *testing.T) {
	for want, diff := range map[string]session.Diff{
		"1 + a|2 + b":      {New: "a\nb", Created: true},
		"3 - a|8 + b":      {Old: "a\n", New: "b\n", Skipped: 2, Shift: 5},
		"1 - a|1 + b":      {Old: "a\r\n", New: "b\r\n"},
		"1 - a␍|1 + a":     {Old: "a\r\n", New: "a\n"},
		"1 + a<U+200B>␛[K": {New: "a\u200b\x1b[K\n"},
		"1 - a|    (no newline at the end)|1 + a":                 {Old: "a", New: "a\n"},
		"1 + 12345678901234567890123456|  + 789":                  {New: "12345678901234567890123456789"},
		" 9 + 0|10   a|11   b|     ⋮|15   f|16   g|16 - h|17 + H": {Old: "a\nb\nc\nd\ne\nf\ng\nh\n", New: "0\na\nb\nc\nd\ne\nf\ng\nH\n", Skipped: 8},
	} {
		rows, _ := New(diff).Rows(30, 0)
		if got := ansi.Strip(strings.Join(rows, "|")); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestNewLinesAreHighlighted(t *testing.T) {
	rows, _ := New(session.Diff{Path: "/a/b.go", Old: "var a\nvar b\n", New: "var a\nvar c\n"}).Rows(30, 0)
	for i, want := range []string{"\x1b[35mvar\x1b[m a", "\x1b[31mvar b", "\x1b[35mvar\x1b[m\x1b[32m c"} {
		if !strings.Contains(rows[i], want) {
			t.Errorf("want %q in %q", want, rows[i])
		}
	}
}
