package tui

import (
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"pollux/internal/front/tui/ink"
)

func control(letter rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: letter, Mod: tea.ModCtrl} }

func TestEditingKeys(t *testing.T) {
	for letters, want := range map[string]string{
		"w": "one\ntwo |", "wwy": "one\ntwo |", "u": "one\n|", "uu": "one|", "abk": "one|two a/b", "ak": "one\n|", "bbhd": "one\ntwo |b", "aej": "one\ntwo a/b\n|",
	} {
		var e editor
		e.set("one\ntwo a/b")
		for _, letter := range letters {
			e.press(control(letter))
		}
		if got := e.text[:e.at] + "|" + e.text[e.at:]; got != want {
			t.Errorf("Ctrl with %q left %q, want %q", letters, got, want)
		}
	}
}

func TestTheCursorStaysInView(t *testing.T) {
	texts := rapid.SampledFrom([]string{"a", "word ", "\n", "\t", "語", "e\u0301", "👩‍💻", "\x1b", strings.Repeat("x", 30)})
	rapid.Check(t, func(t *rapid.T) {
		var e editor
		width := rapid.IntRange(8, 30).Draw(t, "width")
		t.Repeat(map[string]func(*rapid.T){
			"type": func(t *rapid.T) { e.insert(texts.Draw(t, "text")) },
			"key":  func(t *rapid.T) { e.press(control(rapid.SampledFrom([]rune("abdefhkuwy")).Draw(t, "key"))) },
			"row":  func(t *rapid.T) { e.moveRow(rapid.SampledFrom([]int{-1, 1}).Draw(t, "step"), width-2) },
			"": func(t *rapid.T) {
				p := e.pane("> ", width, 3)
				if !utf8.ValidString(e.text[:e.at]) || p.cursor == nil || p.cursor.X > width || len(p.rows) > 5 || ink.Width(p.rows[p.cursor.Y]) > width {
					t.Fatalf("%q at %d is drawn as %q with the cursor at %v", e.text, e.at, p.rows, p.cursor)
				}
			},
		})
	})
}
