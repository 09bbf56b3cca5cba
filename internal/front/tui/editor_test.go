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
		"ww_": "one\ntwo |", "bh_": "one\ntwo a/|b", "__": "|",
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
			"key":  func(t *rapid.T) { e.press(control(rapid.SampledFrom([]rune("abdefhkuwy_")).Draw(t, "key"))) },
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

func TestUndoTakesBackAWordAtATime(t *testing.T) {
	var e editor
	for _, r := range "one two" {
		e.press(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	if e.undo(); e.text != "one " {
		t.Errorf("left %q", e.text)
	}
}

func TestALongPasteIsOneCharacter(t *testing.T) {
	var e editor
	long := strings.Repeat("a\tline\n", 50)
	e.insert("see ")
	e.paste(long)
	if got := e.pane("> ", 40, 5); got.rows[0] != "> see [Pasted 50 lines]" || got.cursor.X != len(got.rows[0]) || e.value() != "see "+long {
		t.Errorf("%q is drawn as %+v", e.value(), got)
	}
	if e.press(control('h')); e.value() != "see " {
		t.Errorf("Backspace left %q", e.value())
	}
	e.undo()
	if e.paste(long); e.text != "see "+long {
		t.Errorf("pasting again left %q", e.text)
	}
}
