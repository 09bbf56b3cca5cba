package session_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
	"pollux/internal/tool"
)

func TestEditsOfVersion1(t *testing.T) {
	digest := func(text string) string { return checkpoint.Digest([]byte(text)) }
	edits := []*session.Edit{
		{Path: "a", Before: digest("one \xff"), After: digest("two \xff"), Base: []byte("one \xff"), Tail: 2, Middle: []byte("two")},
		{Path: "b", After: digest("new"), Middle: []byte("new")},
		{Path: "a", Before: digest("two \xff"), After: digest("ten \xff"), Head: 1, Tail: 2, Middle: []byte("en")},
		{Path: "b", Before: digest("new")},
		{Path: "a", Before: digest(""), After: digest("x"), Base: []byte{}, Middle: []byte("x")},
		{Path: "a", Before: digest("x"), After: digest("damaged"), Head: 5, Tail: -1},
	}
	replay := func(edits []*session.Edit) (steps []string) {
		var r session.EditReplay
		for _, edit := range edits {
			change := r.Next(session.Header{}, edit, true).Changes[0]
			st.Equal(t, []string{change.Before.Sum, change.After.Sum}, []string{edit.Before, edit.After})
			steps = append(steps, change.Before.Inline+">"+change.After.Inline)
		}
		return steps
	}
	st.Equal(t, replay(edits), []string{"one \xff>two \xff", ">new", "two \xff>ten \xff", "new>", ">x", "x>"})
	// With a line gone, a content is right or missing.
	st.Equal(t, replay(edits[1:]), []string{">new", ">", "new>", ">x", "x>"})
}

func TestDiffsOf(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("aé\n\n")), 0, 20, -1)
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "old"), text.Draw(t, "new")
		for part := range rapid.IntRange(1, 4).Draw(t, "parts") {
			var filler strings.Builder
			for i := range rapid.SampledFrom([]int{0, 5, 12, 14, 1000}).Draw(t, "lines") {
				fmt.Fprintln(&filler, "part", part, "line", i)
			}
			before, after = before+filler.String()+text.Draw(t, "old"), after+filler.String()+text.Draw(t, "new")
		}
		lines, patched, done, shown := strings.SplitAfter(before, "\n"), "", 0, 0
		for _, diff := range session.DiffsOf(tool.Change{Before: []byte(before), After: []byte(after)}) {
			start := len(strings.Join(lines[:diff.Skipped], ""))
			st.Equal(t, before[start:start+len(diff.Old)], diff.Old)
			patched += before[done:start]
			st.Equal(t, strings.Count(patched, "\n"), diff.Skipped+diff.Shift)
			patched, done, shown = patched+diff.New, start+len(diff.Old), shown+len(diff.Old)
		}
		st.Equal(t, patched+before[done:], after)
		if shown > 9000 {
			t.Fatalf("a few small changes show %d bytes", shown)
		}
	})
}

func TestDiffOf(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("aé\n\n")), 0, 20, -1)
	filler := rapid.SampledFrom([]string{"", strings.Repeat("a line\n", 2000), strings.Repeat("\n", 9000), strings.Repeat("é", 5000)})
	rapid.Check(t, func(t *rapid.T) {
		head, tail := filler.Draw(t, "head"), filler.Draw(t, "tail")
		before, after := head+text.Draw(t, "old")+tail, head+text.Draw(t, "new")+tail
		diff := session.DiffOf(tool.Change{Before: []byte(before), After: []byte(after)})

		skipped := strings.Join(strings.SplitAfter(before, "\n")[:diff.Skipped], "")
		rest, ok := strings.CutPrefix(before[len(skipped):], diff.Old)
		st.Equal(t, ok, true)
		st.Equal(t, skipped+diff.New+rest, after)
		st.Equal(t, rest == "" || strings.HasSuffix(diff.Old, "\n"), true)
		if lines := strings.Count(diff.Old, "\n"); len(before) > 9000 && lines > 30 {
			t.Fatalf("a small change shows %d lines", lines)
		}
	})
}
