package geminicli

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/session"
	"pollux/internal/session/storetest"
	"pollux/internal/wire/jsonx"
)

func TestASketchHasWhatASearchWouldFind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		call := func() string { return fmt.Sprint("k", rapid.IntRange(1, 3).Draw(t, "call")) }
		more := rapid.SliceOfN(rapid.SampledFrom([]string{
			model("g7", "one", finished(call())), model("g8", "", scheduled(call())), responses("r9", call()), responses("r10", call(), call()), rewindTo("u2"), touch,
		}), 0, 6).Draw(t, "more")
		data := []byte(drawFile(t) + "\n" + lines(more...))
		word := rapid.SampledFrom([]string{"one", "long", "text of k1"}).Draw(t, "word")
		var picked picks
		for line := range bytes.Lines(data) {
			if bytes.Contains(line, []byte(word)) {
				picked.add(line)
			}
		}
		found := func(records []*session.Record) (parts []string) {
			for _, r := range records {
				for _, part := range r.Content {
					if text, _ := jsonx.Marshal(part); strings.Contains(string(text), word) {
						parts = append(parts, string(text))
					}
				}
			}
			return parts
		}
		if got, want := found(sketch("", data, &picked).records()), found(parse("", data).records()); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q from\n%s", got, want, data)
		}
	})
}

func TestASketchDecodesNothingElse(t *testing.T) {
	messages := sketch("", []byte(file(user("u1", "ask"), model("g1", "answer", finished("k1")), responses("r2", "k1"))), &picks{}).messages
	storetest.Equal(t, []int{len(messages[0].Content), len(messages[1].Content), len(messages[2].Content)}, []int{0, 0, 0})
}
