package session_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pollux/internal/session"
	st "pollux/internal/session/storetest"
	"pollux/internal/tool"
)

func outcomeOf(before, after string) *session.Outcome {
	return &session.Outcome{Diffs: session.DiffsOf(tool.Change{Path: "f", Before: []byte(before), After: []byte(after)})}
}

func changedLines(o *session.Outcome) session.LineCounts {
	counts := o.Unshown
	for _, diff := range o.Diffs {
		counts.Add(diff)
	}
	return counts
}

func TestAnEditAmongLongLinesIsShownInLittleRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.Custom(func(t *rapid.T) string {
			run := strings.Repeat(rapid.SampledFrom([]string{"a", "é", "語", "😀"}).Draw(t, "letter"), rapid.SampledFrom([]int{0, 5, 9000, 200_001}).Draw(t, "length"))
			return run + rapid.SampledFrom([]string{"", "\n", "\r\n"}).Draw(t, "end")
		})
		head, tail := text.Draw(t, "above")+text.Draw(t, "before"), text.Draw(t, "after")+text.Draw(t, "below")
		o := outcomeOf(head+"<é>"+tail, head+"<è>"+tail)
		o.Abridge()
		st.Equal(t, len(o.Diffs), 1)
		diff := o.Diffs[0]
		st.Equal(t, strings.Replace(diff.Old, "<é>", "<è>", 1), diff.New)
		st.Equal(t, changedLines(o), session.LineCounts{Added: 1, Removed: 1})
		if len(diff.Old) > 2000 || !utf8.ValidString(diff.Old) {
			t.Fatalf("%d bytes: %.500q", len(diff.Old), diff.Old)
		}
	})
}

func TestDiffsBeyondTheLimitAreCounted(t *testing.T) {
	o := outcomeOf("", strings.Repeat("a new line\n", 100_000))
	small := outcomeOf("one\n", "two\n").Diffs
	o.AddChanges(&session.Outcome{Diffs: small, Unshown: session.LineCounts{Removed: 5}})
	st.Equal(t, o.Diffs, small)
	st.Equal(t, changedLines(o), session.LineCounts{Added: 100_001, Removed: 6})
}

func TestThousandsOfPlacesComeInFewerPieces(t *testing.T) {
	between := strings.Repeat("0\n", 20)
	o := outcomeOf(strings.Repeat("x\n"+between, 3000), strings.Repeat("y\n"+between, 3000))
	st.Equal(t, len(o.Diffs), 1000)
	st.Equal(t, changedLines(o), session.LineCounts{Added: 3000, Removed: 3000})
}
