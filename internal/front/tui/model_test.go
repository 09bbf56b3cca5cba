package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pollux/internal/agent"
	"pollux/internal/session"
)

// streaming returns a screen that has shown some turns, and a function that
// has it draw one more chunk.
func streaming(tb testing.TB, turns int) (*model, func()) {
	m := newModel(tb.Context(), Options{}, nil)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	show := func(events ...any) {
		for m.Update(batch(events)); len(m.feed.final) > 0; {
			m.filter(m, flush{})
		}
		m.View()
	}
	show(busy{})
	for i := range turns {
		show(session.Prompt{Blocks: []session.Block{{Text: "Go on."}}}, session.Text{MessageID: fmt.Sprint(i), Text: "An **answer**.\n"})
	}
	return m, func() { show(session.Text{Text: strings.Repeat("some `more` words ", 6) + "\nand "}) }
}

func TestAChunkCostsNoMoreLater(t *testing.T) {
	cost := func(turns int) float64 {
		_, chunk := streaming(t, turns)
		for range turns {
			chunk()
		}
		return testing.AllocsPerRun(50, chunk)
	}
	if early, late := cost(1), cost(500); late > early*1.1 {
		t.Errorf("a chunk takes %v allocations at first and %v later", early, late)
	}
}

func BenchmarkChunk(b *testing.B) {
	for _, turns := range []int{1, 10_000} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			_, chunk := streaming(b, turns)
			for b.Loop() {
				chunk()
			}
		})
	}
}

func TestOnlyATurnHasATimer(t *testing.T) {
	m, _ := streaming(t, 1)
	if _, cmd := m.Update(tick{}); cmd == nil {
		t.Error("the spinner stands still")
	}
	m.turn = nil
	if _, cmd := m.Update(tick{}); cmd != nil {
		t.Error("an idle screen has something to do")
	}
}

func TestAHeldEnterAnswersNoQuestion(t *testing.T) {
	m, _ := streaming(t, 1)
	answered := false
	m.lastKeyAt = time.Now().Add(time.Hour) // as if keys kept coming
	m.Update(batch{asking{&dialog{choices: []choice{{label: "Yes"}}, urgent: true}, func(*answer) { answered = true }}})
	if m.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); answered {
		t.Fatal("Enter answered a question that nobody had seen")
	}
	m.lastKeyAt = time.Time{}
	m.Update(tick{})
	if m.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); !answered {
		t.Error("the question did not open after a pause")
	}
}

func TestOnlyWhatWasTypedIsAShellCommand(t *testing.T) {
	long := "!one\n" + strings.Repeat("two\n", 2*pasteLines)
	for name, fill := range map[string]func(*model){
		"queued prompts":   func(m *model) { m.takeBack("!make", "remove what is unused") },
		"queued and draft": func(m *model) { m.editor.set("a draft"); m.takeBack("!make") },
		"rewound":          func(m *model) { m.apply(agent.Rewound{Blocks: []session.Block{{Text: long}}}) },
		"hidden in a paste": func(m *model) {
			m.editor.insert("x")
			m.paste(long)
			m.editor.replace(0, 1, "")
		},
	} {
		m, _ := streaming(t, 0)
		if fill(m); !steers(m.editor.value()) || !strings.Contains(m.editor.value(), "!") {
			t.Errorf("%s: the editor has %q", name, m.editor.value())
		}
	}
}
