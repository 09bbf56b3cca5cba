package search

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/session/geminicli"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/storetest"
)

// TestMain makes property tests repeatable. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// find searches a store's files and then, as for a database, its records, and
// returns what both agree on.
func find(t *testing.T, store session.Store, text string) []Match {
	t.Helper()
	listing, err := store.List(t.Context(), session.Query{})
	storetest.Must(t, err)
	searcher := Searcher{store, geminicli.Wrap(store, t.TempDir()).Survey()}
	var both [2][]Match
	for i := range both {
		results, damage, err := searcher.Find(t.Context(), listing.Sessions, text)
		storetest.Must(t, err)
		storetest.Equal(t, damage, nil)
		for _, result := range results {
			both[i] = append(both[i], result.Matches...)
		}
		listing.Sessions[0].Location = "database"
	}
	storetest.Equal(t, both[0], both[1])
	return both[0]
}

func TestFind(t *testing.T) {
	store := jsonl.New(t.TempDir())
	call := &llm.Call{ID: "1", Name: "run", Args: []byte(`{"command":"grep \"a\\b\" <in"}`)}
	calling, rewound := session.NewMessage(session.TypeModel), storetest.Prompt("regret regret")
	calling.Content = []llm.Part{{Text: "Ponder", Thought: true}, {Call: call}}
	ref := storetest.Create(t, store,
		storetest.Prompt("Почему ÜBER?"), calling, session.NewResult(call, llm.Response{Output: "line one\nline two"}, nil, session.Outcome{}),
		session.NewHidden("scaffolding"),
		session.NewNote(session.Note{Command: &session.Command{ID: rewound.ID, Input: "/regret"}}),
		rewound, storetest.Answer("regret"), storetest.Answer("regret"), storetest.Answer("regret"), &session.Record{RewindTo: rewound.ID},
		storetest.Prompt("no regret"), storetest.Answer(strings.Repeat("é", 3*chunkSize)+" far "+strings.Repeat("é", 50)),
	)
	for text, want := range map[string][]Match{
		"почему über": {{"user", "Почему ÜBER?"}},
		"PONDER":      {{"thought", "Ponder"}},
		`"a\b" <`:     {{"tool", `grep "a\b" <in`}},
		`\`:           {{"tool", `grep "a\b" <in`}},
		"one\nline":   {{"tool", "line one line two"}},
		"regret":      {{"user", "no regret"}},
		"far":         {{"agent", "…" + strings.Repeat("é", 19) + " far " + strings.Repeat("é", 29) + "…"}},
		"scaffolding": nil,
		"timestamp":   nil,
		"command":     nil,
		"user":        nil,
	} {
		storetest.Equal(t, find(t, store, text), want)
	}

	w, answer := storetest.Lock(t, store, ref), storetest.Answer("")
	storetest.Must(t, w.Draft(storetest.Piece(answer, "in fli")), w.Draft(storetest.Piece(answer, "ght")), w.Close())
	storetest.Equal(t, find(t, store, "flight"), []Match{{"agent", "in flight"}})
}

func TestFindRevivesNoTurnWhoseRewindIsLost(t *testing.T) {
	store, gone := jsonl.New(t.TempDir()), storetest.Prompt("$1 regret")
	storetest.Create(t, store, storetest.Prompt("no regret"), gone, session.NewNote(session.Note{Rewind: &session.Rewind{To: gone.ID}}))
	storetest.Equal(t, find(t, store, "regret"), []Match{{"user", "no regret"}})
}

func TestFindInGeminiFiles(t *testing.T) {
	const (
		header   = `{"sessionId":"chat","projectHash":"x"}` + "\n" + `{"id":"u1","type":"user","content":"first"}` + "\n"
		prompt   = `{"id":"u2","type":"user","content":[{"text":"a needle"}]}`
		call     = `"id":"c","name":"read_file"`
		touch    = `{"$set":{"lastUpdated":"2026-03-01T12:00:00.000Z"}}`
		answer   = `{"id":"g3","type":"gemini","model":"m","content":"needle again"}`
		agreed   = `{"id":"g5","type":"gemini","content":"Got it. Thanks for the additional context!"}`
		response = `{"functionResponse":{` + call + `,"response":{"output":"a needle"}}}`
	)
	user, tool := []Match{{"user", "a needle"}}, []Match{{"tool", "a needle"}}
	for name, c := range map[string]struct {
		lines []string
		want  []Match
	}{
		"stored twice":            {[]string{prompt, prompt}, user},
		"in a checkpoint":         {[]string{`{"$set":{"messages":[` + prompt + `]}}`}, user},
		"on a torn line":          {[]string{`{"id":"to` + prompt}, user},
		"rewound":                 {[]string{prompt, `{"$rewindTo":"u2"}`}, nil},
		"rolled back":             {[]string{prompt, `{"$rewindTo":"u2"}`, touch}, user},
		"in a summary":            {[]string{prompt, agreed}, nil},
		"before a summary":        {[]string{prompt, touch, `{"id":"u4","type":"user","content":"the needle"}`, agreed}, user},
		"before a rewind":         {[]string{prompt, touch, `{"id":"u3","type":"user","content":"more"}`, answer, `{"$rewindTo":"u3"}`}, user},
		"rewound with its answer": {[]string{touch, prompt, answer, `{"$rewindTo":"u2"}`}, nil},
		"in scaffolding":          {[]string{`{"id":"u2","type":"user","content":"System: a needle"}`}, nil},
		"with its call":           {[]string{`{"id":"g2","type":"gemini","toolCalls":[{` + call + `,"result":[` + response + `]}]}`, `{"id":"u3","type":"user","content":[` + response + `]}`}, tool},
		"after its call":          {[]string{`{"id":"g2","type":"gemini","content":[{"functionCall":{` + call + `}}]}`, `{"id":"u3","type":"user","content":[` + response + `]}`}, tool},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			chats := filepath.Join(home, "tmp", "engine", "chats")
			text := header + strings.Join(c.lines, "\n") + "\n"
			storetest.Must(t, os.MkdirAll(chats, 0o700), os.WriteFile(filepath.Join(chats, "session-1-chat.jsonl"), []byte(text), 0o600))
			store := geminicli.Wrap(jsonl.New(t.TempDir()), home)
			for range 2 { // before and after an import
				listing, err := store.List(t.Context(), session.Query{})
				storetest.Must(t, err)
				results, _, err := Searcher{store, store.Survey()}.Find(t.Context(), listing.Sessions, "needle")
				storetest.Must(t, err)
				var got []Match
				for _, result := range results {
					got = append(got, result.Matches...)
				}
				storetest.Equal(t, got, c.want)
				_, err = store.Import(t.Context(), session.Ref{ID: "chat"})
				storetest.Must(t, err)
			}
		})
	}
}

func TestFoldLowersOnlyLetters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOf(rapid.Byte()).Draw(t, "text")
		want := slices.Clone(text)
		for i, b := range want {
			if 'A' <= b && b <= 'Z' {
				want[i] += 'a' - 'A'
			}
		}
		if got := newPattern("a").fold(nil, text); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	store := jsonl.New(b.TempDir())
	for range 20 {
		storetest.Create(b, store, storetest.Turns(500, 2000)...)
	}
	listing, err := store.List(b.Context(), session.Query{})
	storetest.Must(b, err)
	searcher := Searcher{store, geminicli.Wrap(store, b.TempDir()).Survey()}
	for _, text := range []string{"absent words", "Überall", "text"} {
		b.Run(text, func(b *testing.B) {
			b.SetBytes(20 * 500 * 2000)
			for b.Loop() {
				_, _, _ = searcher.Find(b.Context(), listing.Sessions, text)
			}
		})
	}
}
