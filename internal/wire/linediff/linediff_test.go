package linediff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"
)

func rows(n int, row func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(row(i))
	}
	return text.String()
}

func TestScatteredChangesAreFoundOneByOne(t *testing.T) {
	every := func(step int, changed, usual string) string {
		return rows(30_000, func(i int) string {
			if i%step == 0 {
				return strings.ReplaceAll(changed, "#", fmt.Sprint(i))
			}
			return strings.ReplaceAll(usual, "#", fmt.Sprint(i))
		})
	}
	block := rows(200, func(i int) string { return fmt.Sprint("moved ", i, "\n}\n") })
	rest := every(3, "#\n}\n", "#\n")
	table, fresh := rows(5000, func(i int) string { return fmt.Sprintln("row", i%50) }), rows(60, func(i int) string { return fmt.Sprintln("new", i) })
	for name, c := range map[string]struct {
		before, after  string
		added, removed int
	}{
		"a rename":             {every(100, "# old\n", "#\n"), every(100, "# new\n", "#\n"), 300, 300},
		"every other line":     {every(2, "# old\n", "#\n"), every(2, "# new\n", "#\n"), 15_000, 15_000},
		"among equal lines":    {every(10, "old\n", "same\n"), every(10, "new\n", "same\n"), 3000, 3000},
		"some blank lines go":  {every(30, "#\n\n\n", "#\n\n"), every(30, "#\n\n", "#\n\n"), 0, 1000},
		"a block moves":        {block + rest, rest + block, 400, 400},
		"a header moves":       {"header\n" + table, table + "header\n" + fresh, 61, 1},
		"nothing stays at all": {every(1, "# old\n", ""), every(1, "# new\n", ""), 30_000, 30_000},
	} {
		added, removed := 0, 0
		for _, edit := range Edits(c.before, c.after) {
			added, removed = added+strings.Count(edit.New, "\n"), removed+strings.Count(c.before[edit.Start:edit.End], "\n")
		}
		if added != c.added || removed != c.removed {
			t.Errorf("%s: +%d -%d, want +%d -%d", name, added, removed, c.added, c.removed)
		}
	}
}

func TestEditsLeadFromBeforeToAfter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		kinds := rapid.SampledFrom([]int{2, 30, 1000}).Draw(t, "kinds")
		text := func() string {
			return rows(random.IntN(600), func(int) string { return fmt.Sprintln(random.IntN(kinds)) }) + []string{"", "1"}[random.IntN(2)]
		}
		before, after := text(), text()
		if got, err := udiff.Apply(before, Edits(before, after)); got != after || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, after)
		}
	})
}

func BenchmarkShuffled(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		before := rows(n, func(i int) string { return fmt.Sprintln(i % 200) })
		lines := slices.Collect(strings.Lines(before))
		rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		after := strings.Join(lines, "")
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Edits(before, after)
			}
		})
	}
}
