// Package storetest holds the tests that every [session.Store] must pass, and
// the records that they use.
package storetest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// Open returns a new handle on one test's sessions, as another process would have.
type Open func() session.Store

// Run tests the contract. fresh gives each test a place that holds no sessions.
func Run(t *testing.T, fresh func(*testing.T) Open) {
	for name, test := range map[string]func(*testing.T, Open){
		"every kind of record survives":        everyKindSurvives,
		"any text survives":                    anyTextSurvives,
		"large records survive":                largeRecordsSurvive,
		"a session loads from anywhere":        loadsFromAnywhere,
		"an unknown id is not found":           unknownIsNotFound,
		"creating never replaces":              creatingNeverReplaces,
		"one of many creators wins":            oneCreatorWins,
		"a second writer is refused":           secondWriterIsRefused,
		"writers take turns":                   writersTakeTurns,
		"a writer catches up":                  writerCatchesUp,
		"reading starts at the last recap":     readingStartsAtLastRecap,
		"recaps never outgrow the records":     recapsNeverOutgrowRecords,
		"a record that cannot be encoded":      badRecordLosesNothing,
		"sync runs beside appends":             syncRunsBesideAppends,
		"an answer's draft adds up":            answerDraftAddsUp,
		"a result's draft replaces itself":     resultDraftReplacesItself,
		"the next writer appends a draft":      nextWriterAppendsDraft,
		"a reader never sees an answer shrink": answerNeverShrinks,
		"delete takes subagents along":         deleteTakesSubagents,
		"contents survive":                     contentsSurvive,
		"bad contents are never returned":      badContentsAreNeverReturned,
		"delete frees what no other holds":     deleteFreesContents,
		"a release spares new holds":           releaseSparesNewHolds,
		"secrets are kept apart":               secretsAreApart,
		"a listing selects and orders":         listingSelectsAndOrders,
		"a listing pages":                      listingPages,
		"a listing has the latest title":       listingHasLatestTitle,
	} {
		t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func everyKindSurvives(t *testing.T, open Open) {
	header, records := EveryKind()
	end, err := open().Create(t.Context(), header, records[:5]...)
	Must(t, err)
	ref := session.Ref{ID: header.ID, Project: Project}
	Equal(t, Read(t, open(), ref).End, end)
	Append(t, open(), ref, records[5:]...)
	log := Read(t, open(), ref)
	Equal(t, log.Header, header)
	Equal(t, log.Records, records)
	Equal(t, log.Damage, nil)
}

func anyTextSurvives(t *testing.T, open Open) {
	const text = "nul\x00 \\u0000 quote'\"; DROP TABLE x; --\r\n\u2028\u2029\ufeff 😀 "
	header := session.NewHeader("", "/odd/"+strings.ReplaceAll(text, "\x00", ""))
	records := []*session.Record{Prompt(text + "\xed\xa0\x80\ufffd"), session.NewNote(session.Note{Title: text}), Answer("bad \xff\xc3 bytes")}
	_, err := open().Create(t.Context(), header, records[0])
	Must(t, err)
	ref := session.Ref{ID: header.ID}
	Append(t, open(), ref, records[1:]...)
	Equal(t, Read(t, open(), ref).Records, records)
	sessions := list(t, open(), session.Query{Project: header.Project})
	if len(sessions) != 1 || sessions[0].Title != text || sessions[0].Project != header.Project {
		t.Fatalf("listed %+v", sessions)
	}

	latin1 := session.NewHeader("", "/caf\xe9")
	_, err = open().Create(t.Context(), latin1, Prompt("\xff"))
	Must(t, err)
	Equal(t, ids(list(t, open(), session.Query{Project: latin1.Project})), []string{latin1.ID})
	Equal(t, Read(t, open(), session.Ref{ID: latin1.ID}).Header, latin1)
}

func largeRecordsSurvive(t *testing.T, open Open) {
	image := session.NewPrompt([]session.Block{{Media: &llm.Media{MIME: "image/png", Data: strings.Repeat("iVBO", 3<<20)}}})
	records := append(Turns(300, 1000), image, Answer("A mill."))
	ref := Create(t, open(), records[:600]...)
	Append(t, open(), ref, records[600:]...)
	Equal(t, Read(t, open(), ref).Records, records)
}

func loadsFromAnywhere(t *testing.T, open Open) {
	ref := Create(t, open())
	for _, project := range []string{Project, "/renamed", ""} {
		elsewhere := session.Ref{ID: ref.ID, Project: project}
		Equal(t, Read(t, open(), elsewhere).Header.Project, Project)
		Append(t, open(), elsewhere, Prompt(project))
	}
	Equal(t, len(Read(t, open(), ref).Records), 3)
}

func unknownIsNotFound(t *testing.T, open Open) {
	store := open()
	check := func(ids ...string) {
		for _, id := range ids {
			ref := session.Ref{ID: id, Project: Project}
			_, err := store.Read(t.Context(), ref)
			wantError(t, err, session.ErrNotFound)
			_, _, err = store.Lock(t.Context(), ref, session.Unknown)
			wantError(t, err, session.ErrNotFound)
			wantError(t, store.Delete(t.Context(), ref), session.ErrNotFound)
		}
	}
	check("unknown")
	ref := Create(t, store, Prompt("hello"))
	invalid := []string{"x/../session-" + ref.ID, ref.ID + "\x00", "%", "\xff", strings.Repeat("x", 129)}
	check(append(invalid, "unknown", "", ref.ID[:8])...)
	for _, id := range invalid {
		if _, err := store.Create(t.Context(), session.NewHeader(id, Project)); err == nil {
			t.Errorf("created %q", id)
		}
	}
	Equal(t, ids(list(t, store, session.Query{Everything: true})), []string{ref.ID})
}

func creatingNeverReplaces(t *testing.T, open Open) {
	first := Prompt("first")
	ref := Create(t, open(), first)
	for _, project := range []string{Project, "/elsewhere"} {
		_, err := open().Create(t.Context(), session.NewHeader(ref.ID, project), Prompt("second"))
		wantError(t, err, session.ErrExists)
		Equal(t, Read(t, open(), session.Ref{ID: ref.ID, Project: project}).Records, []*session.Record{first})
	}
}

func oneCreatorWins(t *testing.T, open Open) {
	var creators sync.WaitGroup
	var wins atomic.Int32
	for i := range 8 {
		store := open()
		creators.Go(func() {
			_, err := store.Create(t.Context(), session.NewHeader("contested", fmt.Sprint("/project", i%3)), Turns(20, 100)...)
			if err == nil {
				wins.Add(1)
			} else if !errors.Is(err, session.ErrExists) {
				t.Error(err)
			}
			if log, err := store.Read(t.Context(), session.Ref{ID: "contested"}); err != nil || len(log.Records) != 40 {
				t.Errorf("the session is not whole: %v", err)
			}
		})
	}
	creators.Wait()
	Equal(t, wins.Load(), 1)
	Equal(t, ids(list(t, open(), session.Query{})), []string{"contested"})
}

func secondWriterIsRefused(t *testing.T, open Open) {
	store := open()
	ref, other := Create(t, store), Create(t, store)
	w := Lock(t, store, ref)
	prompt := Prompt("hello")
	Must(t, w.Append(prompt))
	for _, rival := range []session.Store{store, open()} {
		_, _, err := rival.Lock(t.Context(), ref, session.Unknown)
		wantError(t, err, session.ErrBusy)
		wantError(t, rival.Delete(t.Context(), ref), session.ErrBusy)
		Equal(t, Read(t, rival, ref).Records, []*session.Record{prompt})
		Append(t, rival, other, Prompt("unhindered"))
	}
	Must(t, w.Close())
	if w.Append(Prompt("late")) == nil {
		t.Error("a closed writer appended")
	}
	Append(t, open(), ref, Answer("free again"))
}

// writersTakeTurns has each writer append the number of records that it knows of.
func writersTakeTurns(t *testing.T, open Open) {
	const writers, turns = 4, 10
	ref := Create(t, open())
	var all sync.WaitGroup
	for range writers {
		store := open()
		all.Go(func() {
			seen, known := session.Unknown, 0
			for done := 0; done < turns; {
				w, log, err := store.Lock(t.Context(), ref, seen)
				if errors.Is(err, session.ErrBusy) {
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				if log != nil {
					known = len(log.Records)
				}
				err = errors.Join(w.Append(Prompt(fmt.Sprint(known))), w.Sync(), w.Append(Answer(fmt.Sprint(known+1))))
				seen, known, done = w.End(), known+2, done+1
				if err = errors.Join(err, w.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	records := Read(t, open(), ref).Records
	Equal(t, len(records), 2*writers*turns)
	for i, r := range records {
		Equal(t, llm.Text(r.Content), fmt.Sprint(i))
	}
}

func writerCatchesUp(t *testing.T, open Open) {
	store, records := open(), Turns(2, 10)
	ref := Create(t, store, records[:2]...)
	seen := Read(t, store, ref).End
	w, log, err := store.Lock(t.Context(), ref, seen)
	Must(t, err)
	Equal(t, log, nil)
	Must(t, w.Append())
	Equal(t, w.End(), seen)
	Must(t, w.Close())

	Append(t, open(), ref, records[2:]...)
	w, log, err = store.Lock(t.Context(), ref, seen)
	Must(t, err)
	defer w.Close()
	Equal(t, log, Read(t, store, ref))
	Equal(t, log.Records, records)
	Equal(t, w.End(), log.End)
}

func badRecordLosesNothing(t *testing.T, open Open) {
	store, good, bad := open(), Prompt("good"), session.NewMessage(session.TypeModel)
	bad.Content = []llm.Part{{Call: &llm.Call{Name: "glob", Args: []byte(`{"cut`)}}}
	if _, err := store.Create(t.Context(), session.NewHeader("half", Project), append(Turns(400, 1000), bad)...); err == nil {
		t.Fatal("created a log with invalid JSON")
	}
	_, err := store.Read(t.Context(), session.Ref{ID: "half"})
	wantError(t, err, session.ErrNotFound)

	ref := Create(t, store)
	w := Lock(t, store, ref)
	if w.Append(Prompt("with it"), bad) == nil {
		t.Fatal("appended invalid JSON")
	}
	Must(t, w.Append(good), w.Close())
	Equal(t, Read(t, store, ref).Records, []*session.Record{good})
}

func syncRunsBesideAppends(t *testing.T, open Open) {
	store, records := open(), Turns(10, 10)
	ref := Create(t, store)
	w := Lock(t, store, ref)
	for _, r := range records {
		synced := make(chan error)
		go func() { synced <- w.Sync() }()
		Must(t, w.Draft(r), w.Append(r), <-synced)
	}
	Must(t, w.Close())
	Equal(t, Read(t, store, ref).Records, records)
}

func deleteTakesSubagents(t *testing.T, open Open) {
	store := open()
	subagent := func(id, parent, project string) session.Ref {
		header := session.NewHeader(id, project)
		header.Parent = parent
		_, err := store.Create(t.Context(), header, Prompt("task"))
		Must(t, err)
		return session.Ref{ID: header.ID}
	}
	ref, other := Create(t, store, Prompt("doomed")), Create(t, store, Prompt("kept"))
	child := subagent("", ref.ID, "/elsewhere")
	subagent("", child.ID, Project)
	Must(t, store.Delete(t.Context(), subagent("reused", ref.ID, Project)))
	subagent("reused", other.ID, Project)
	w := Lock(t, store, ref)
	Must(t, w.Draft(Answer("in flight")), w.Close())

	Must(t, open().Delete(t.Context(), ref))
	left := ids(list(t, store, session.Query{Everything: true}))
	if len(left) != 2 {
		t.Fatalf("left %v, want %s and its subagent", left, other.ID)
	}
	Read(t, store, other)
	Read(t, store, session.Ref{ID: "reused"})
	_, _, err := store.Lock(t.Context(), ref, session.Unknown)
	wantError(t, err, session.ErrNotFound)

	_, err = store.Create(t.Context(), session.NewHeader(ref.ID, Project))
	Must(t, err)
	Equal(t, Read(t, store, ref).Records, nil)
}
