package storetest

import (
	"slices"
	"testing"

	"pollux/internal/session"
)

// Summary returns a compaction of all that comes before it.
func Summary() *session.Record {
	return session.NewNote(session.Note{Compaction: &session.Compaction{ID: session.NewRecordID(), Summary: "summary"}})
}

func readingStartsAtLastRecap(t *testing.T, open Open) {
	store, first, last := open(), Prompt("first"), Prompt("last")
	ref := Create(t, store, first)
	for range 2 {
		Append(t, store, ref, append(Turns(20, 20_000), Summary())...)
		Append(t, store, ref, session.NewConversation(Read(t, store, ref)).Recap())
	}
	Append(t, store, ref, last)
	whole := Read(t, store, ref)
	Equal(t, len(whole.Records), 2*(len(Turns(20, 0))+1)+2)

	recent, err := open().Recent(t.Context(), ref)
	Must(t, err)
	w, locked, err := store.Lock(t.Context(), ref, session.Unknown)
	Must(t, err)
	for _, log := range []*session.Log{recent, locked} {
		Equal(t, log.Records, []*session.Record{last})
		Equal(t, log.Header, whole.Header)
		Equal(t, log.End, whole.End)
		Equal(t, session.NewConversation(log).Context(), session.NewConversation(whole).Context())
	}

	Must(t, w.Append(&session.Record{RewindTo: first.ID}), w.Close())
	recent, err = store.Recent(t.Context(), ref)
	Must(t, err)
	Equal(t, recent, Read(t, store, ref))
}

// A rewind past a compaction brings back a long history, for which another recap would be due each time.
func recapsNeverOutgrowRecords(t *testing.T, open Open) {
	store := open()
	ref := Create(t, store, slices.Concat(Turns(10, 20_000), []*session.Record{Summary()}, Turns(4, 20_000))...)
	for range 6 {
		prompt := Prompt("undone")
		for _, turn := range [][]*session.Record{{prompt, Summary()}, {{RewindTo: prompt.ID}}} {
			Append(t, store, ref, turn...)
			recent, err := store.Recent(t.Context(), ref)
			Must(t, err)
			if recap := session.NewConversation(recent).Recap(); recap != nil {
				Append(t, store, ref, recap)
			}
		}
	}
	log := Read(t, store, ref)
	records, err := session.AppendLines(nil, log.Records...)
	Must(t, err)
	if log.RecapBytes == 0 || log.RecapBytes > len(records) {
		t.Errorf("%d bytes of recaps for %d of records", log.RecapBytes, len(records))
	}
}
