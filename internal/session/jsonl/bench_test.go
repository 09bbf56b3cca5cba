package jsonl

import (
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

func BenchmarkRead(b *testing.B) {
	var images []*session.Record
	for range 8 {
		image := &llm.Media{MIME: "image/png", Data: strings.Repeat("iVBO", 3<<20)}
		images = append(images, session.NewPrompt([]session.Block{{Media: image}}), st.Answer("A mill."))
	}
	for name, records := range map[string][]*session.Record{
		"20 turns": st.Turns(20, 1000), "500 turns": st.Turns(500, 1000), "100 MB of turns": st.Turns(70000, 1000), "100 MB of images": images,
	} {
		b.Run(name, func(b *testing.B) {
			store := New(b.TempDir())
			ref := st.Create(b, store, records...)
			b.ReportAllocs()
			for b.Loop() {
				b.SetBytes(int64(st.Read(b, store, ref).End))
			}
		})
	}
}

func BenchmarkWarmTurn(b *testing.B) {
	store, turn := New(b.TempDir()), st.Turns(1, 1000)
	ref := st.Create(b, store, st.Turns(200, 1000)...)
	seen := st.Read(b, store, ref).End
	b.ReportAllocs()
	for b.Loop() {
		w, _, err := store.Lock(b.Context(), ref, seen)
		st.Must(b, err)
		st.Must(b, w.Append(turn[0]), w.Sync(), w.Append(turn[1]), w.Sync())
		seen = w.End()
		st.Must(b, w.Close())
	}
}

func BenchmarkList1000(b *testing.B) {
	store := New(b.TempDir())
	for range 1000 {
		st.Create(b, store, st.Turns(50, 1000)...)
	}
	b.ReportAllocs()
	for b.Loop() {
		listing, err := store.List(b.Context(), session.Query{Project: st.Project})
		st.Must(b, err)
		st.Equal(b, len(listing.Sessions), 1000)
	}
}
