package geminicli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pollux/internal/session"
	"pollux/internal/session/storetest"
)

// relay is a session that both programs work on. Each turn is known by its
// number, and consists of the words ">q1" and "a1".
type relay struct {
	*machine
	text    string       // of Gemini CLI's file
	context []relayTurn  // what Gemini CLI would send to its model
	next    int          // numbers turns and ids
	kept    map[int]bool // turns that nobody took back
	gone    map[int]bool // turns that were rewound in Pollux
}

type relayTurn struct {
	number int
	id     string // of its prompt, which a compression changes
}

func (r *relay) fresh(kind string) string {
	r.next++
	return fmt.Sprint(kind, r.next)
}

func (r *relay) record(records ...string) {
	r.text += lines(records...)
	r.chat(0, r.text)
}

func (r *relay) theirTurn(*rapid.T) {
	id := r.fresh("u")
	n := r.next
	r.record(user(id, fmt.Sprint("q", n)), touch, model(r.fresh("g"), fmt.Sprint("a", n)), touch)
	r.context, r.kept[n] = append(r.context, relayTurn{n, id}), true
}

func (r *relay) theirRewind(t *rapid.T) {
	if len(r.context) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(r.context)-1).Draw(t, "turn")
	r.record(rewindTo(r.context[i].id), resumed)
	for _, turn := range r.context[i:] {
		delete(r.kept, turn.number)
	}
	r.context = r.context[:i]
}

func (r *relay) theirCompression(t *rapid.T) {
	r.context = r.context[rapid.IntRange(0, len(r.context)).Draw(t, "summarised"):]
	block := []string{user(r.fresh("s"), fmt.Sprint("summary ", r.next)), canned(r.fresh("k"), acknowledgement)}
	for i, turn := range r.context {
		r.context[i].id = r.fresh("c")
		block = append(block, user(r.context[i].id, fmt.Sprint("q", turn.number)), canned(r.fresh("d"), fmt.Sprint("a", turn.number)))
	}
	if rapid.Bool().Draw(t, "as a checkpoint") {
		block = []string{checkpoint(block...)}
	}
	r.record(slices.Concat([]string{resumed}, block, []string{resumed})...)
}

func (r *relay) ourTurn(t *rapid.T) {
	r.next++
	storetest.Append(t, r.open(), testRef, storetest.Prompt(fmt.Sprint("q", r.next)), storetest.Answer(fmt.Sprint("a", r.next)))
	r.kept[r.next] = true
}

func (r *relay) ourRewind(t *rapid.T) {
	prompts := session.NewConversation(r.read()).Prompts()
	if len(prompts) == 0 {
		t.Skip()
	}
	prompts = prompts[rapid.IntRange(0, len(prompts)-1).Draw(t, "turn"):]
	storetest.Append(t, r.open(), testRef, &session.Record{RewindTo: prompts[0].ID})
	for _, prompt := range prompts {
		var n int
		_, _ = fmt.Sscanf(session.TitleOf(prompt), "q%d", &n)
		delete(r.kept, n)
		r.gone[n] = true
	}
}

func (r *relay) check(t *rapid.T) {
	log := r.read()
	words := strings.Fields(shown(log))
	count := map[string]int{}
	for _, word := range words {
		count[word]++
	}
	for n := range r.next + 1 {
		prompts, answers := count[fmt.Sprint(">q", n)], count[fmt.Sprint("a", n)]
		if prompts != answers || prompts > 1 || r.kept[n] && prompts == 0 || r.gone[n] && prompts > 0 {
			t.Fatalf("turn %d is wrong in %s, from\n%s", n, words, r.text)
		}
	}
	c := session.NewConversation(log)
	c.Add(storetest.Prompt("next"))
	storetest.Must(t, storetest.CheckHistory(c.History()))
}

func TestTakingTurnsLosesAndDoublesNothing(t *testing.T) {
	m := newMachine(t)
	rapid.Check(t, func(t *rapid.T) {
		storetest.Must(t, os.RemoveAll(m.root+"/pollux"))
		r := &relay{machine: m, text: file(), kept: map[int]bool{}, gone: map[int]bool{}}
		r.theirTurn(t)
		t.Repeat(map[string]func(*rapid.T){
			"their turn": r.theirTurn, "their rewind": r.theirRewind, "their compression": r.theirCompression,
			"their erasure": func(*rapid.T) { r.record(erasure) },
			"our turn":      r.ourTurn, "our rewind": r.ourRewind,
			"import": func(t *rapid.T) { storetest.Must(t, storetest.Lock(t, r.open(), testRef).Close()) },
			"":       r.check,
		})
	})
}
