package storetest

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/session"
)

func answerDraftAddsUp(t *testing.T, open Open) {
	store, prompt, answer := open(), Prompt("hello"), Answer("One, two, three.")
	note := session.NewNote(session.Note{Mode: "plan"})
	ref := Create(t, store, prompt)
	w := Lock(t, store, ref)
	defer w.Close()
	Must(t, w.Draft(Piece(answer, "One,")), w.Append(note), w.Draft(Piece(answer, " two,")))
	log := Read(t, open(), ref)
	Equal(t, log.Records, []*session.Record{prompt, note, Piece(answer, "One, two,")})
	Equal(t, log.End, session.Unknown)

	Must(t, w.Append(answer))
	log = Read(t, open(), ref)
	Equal(t, log.Records, []*session.Record{prompt, note, answer})
	Equal(t, log.End, w.End())

	next := Answer("Four.")
	Must(t, w.Draft(Answer("abandoned")), w.Draft(next))
	Equal(t, Read(t, open(), ref).Records, []*session.Record{prompt, note, answer, next})
}

func resultDraftReplacesItself(t *testing.T, open Open) {
	store := open()
	ref := Create(t, store)
	w := Lock(t, store, ref)
	defer w.Close()
	for i := range 40 {
		piece := session.NewInterrupted(&llm.Call{Name: "run_shell_command"}, strings.Repeat(fmt.Sprintln(i), 5000))
		piece.ID = "result"
		Must(t, w.Draft(piece))
		Equal(t, Read(t, store, ref).Records, []*session.Record{piece})
	}
}

func nextWriterAppendsDraft(t *testing.T, open Open) {
	store, answer, prompt := open(), Answer("Half an"), Prompt("go on")
	ref := Create(t, store)
	w := Lock(t, store, ref)
	Must(t, w.Draft(Piece(answer, "Half")), w.Draft(Piece(answer, " an")))
	seen := w.End()
	Must(t, w.Close())

	w, log, err := open().Lock(t.Context(), ref, seen)
	Must(t, err)
	if log == nil {
		t.Fatal("the writer was not told of the draft")
	}
	Equal(t, log.Records, []*session.Record{answer})
	Equal(t, log.End, w.End())
	Must(t, w.Close())
	Append(t, open(), ref, prompt)
	Equal(t, Read(t, store, ref).Records, []*session.Record{answer, prompt})
}

// answerNeverShrinks reads while drafts begin, grow and become records.
func answerNeverShrinks(t *testing.T, open Open) {
	store, reader := open(), open()
	ref := Create(t, store)
	w := Lock(t, store, ref)
	var saved atomic.Int64
	var writing sync.WaitGroup
	var done atomic.Bool
	defer writing.Wait()
	writing.Go(func() {
		defer done.Store(true)
		defer w.Close()
		for range 100 {
			answer := Answer("xxx")
			for range 3 {
				if err := w.Draft(Piece(answer, "x")); err != nil {
					t.Error(err)
				}
				saved.Add(1)
			}
			if err := w.Append(answer); err != nil {
				t.Error(err)
			}
		}
	})
	for !done.Load() {
		least, got := saved.Load(), int64(0)
		for _, r := range Read(t, reader, ref).Records {
			got += int64(len(llm.Text(r.Content)))
		}
		if most := saved.Load() + 1; got < least || got > most {
			t.Fatalf("read %d pieces, want %d to %d", got, least, most)
		}
	}
}
