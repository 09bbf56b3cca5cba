package session_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/session"
	st "pollux/internal/session/storetest"
	"pollux/internal/tool"
)

func TestRestorations(t *testing.T) {
	path := rapid.SampledFrom([]string{"/a", "/b"})
	state := rapid.OneOf(rapid.Just(session.FileState{}), rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte("a\n\x00\xff")), 0, 6),
		func(data []byte) session.FileState { return session.FileState{Data: data, Exists: true} }))
	rapid.Check(t, func(t *rapid.T) {
		log := &session.Log{Header: session.NewHeader("s", st.Project)}
		c := session.NewConversation(log)
		add := func(r *session.Record) {
			log.Records = append(log.Records, r)
			c.Add(r)
		}
		files := map[string]session.FileState{}
		// For each prompt, what each file held before its first edit since.
		want := map[string]map[string]session.FileState{}
		t.Repeat(map[string]func(*rapid.T){
			"prompt": func(*rapid.T) {
				prompt := st.Prompt("go")
				want[prompt.ID] = map[string]session.FileState{}
				add(prompt)
			},
			"edit": func(t *rapid.T) {
				path, after := path.Draw(t, "path"), state.Draw(t, "after")
				add(c.NewEdit(path, files[path], after))
				for _, before := range want {
					if _, ok := before[path]; !ok {
						before[path] = files[path]
					}
				}
				if rapid.IntRange(0, 4).Draw(t, "crash before the write") > 0 {
					files[path] = after
				}
			},
			"someone else edits": func(t *rapid.T) { files[path.Draw(t, "path")] = state.Draw(t, "theirs") },
			"rewind": func(t *rapid.T) {
				if prompts := c.Prompts(); len(prompts) > 0 {
					add(&session.Record{RewindTo: rapid.SampledFrom(prompts).Draw(t, "to").ID})
				}
			},
		})
		loaded := decode(t, encode(t, log.Header, log.Records))
		for id, before := range want {
			got := map[string]session.FileState{}
			for _, r := range session.NewConversation(loaded).Restorations(id) {
				st.Equal(t, r.Lost, false)
				got[r.Path] = r.Want
			}
			st.Equal(t, got, before)
		}

		// With a line gone, content is either right or known to be lost.
		if n := len(loaded.Records); n > 0 {
			gone := rapid.IntRange(0, n-1).Draw(t, "damaged")
			position := map[string]int{}
			for i, r := range loaded.Records {
				position[r.ID] = i
			}
			loaded.Records = slices.Delete(loaded.Records, gone, gone+1)
			for id := range maps.Keys(want) {
				for _, r := range session.NewConversation(loaded).Restorations(id) {
					if position[id] > gone && !r.Lost {
						st.Equal(t, r.Want, want[id][r.Path])
					}
				}
			}
		}
	})
}

func TestEditsOfOneFileStoreItOnce(t *testing.T) {
	c := session.NewConversation(&session.Log{})
	state := func(i int) session.FileState {
		return session.FileState{Data: fmt.Appendf(nil, "%50000s%d%50000s", "", i, ""), Exists: true}
	}
	for i := range 50 {
		c.Add(c.NewEdit("/a", state(i), state(i+1)))
	}
	if size := len(encode(t, session.Header{}, c.Records())); size > 150_000 {
		t.Errorf("50 small edits of 100 KB take %d bytes", size)
	}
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
