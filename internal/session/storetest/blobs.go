package storetest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"pollux/internal/session"
)

// Noise returns bytes that do not compress, the same for the same seed.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// Put stores data for a session and returns its key.
func Put(t T, blobs session.Blobs, id string, data []byte) string {
	t.Helper()
	keys, err := session.Contents{Blobs: blobs, ID: id}.Put(t.Context(), data)
	Must(t, err)
	return keys[0]
}

// Has reports whether a session can read exactly this data.
func Has(t T, blobs session.Blobs, id string, data []byte) bool {
	t.Helper()
	got, ok, err := session.Contents{Blobs: blobs, ID: id}.Get(t.Context(), session.BlobKey(data))
	Must(t, err)
	return ok && bytes.Equal(got, data)
}

func contentsSurvive(t *testing.T, open Open) {
	ref, text := Create(t, open()), bytes.Repeat([]byte("line\r\n\x00\xff"), 100000)
	pieces := [][]byte{nil, text, Noise(1, 3<<20), text}
	keys, err := session.Contents{Blobs: open().Blobs(), ID: ref.ID}.Put(t.Context(), pieces...)
	Must(t, err)
	for i, piece := range pieces {
		Equal(t, keys[i], session.BlobKey(piece))
		Equal(t, Has(t, open().Blobs(), ref.ID, piece), true)
	}
	held, err := open().Blobs().Keys(t.Context(), ref.ID)
	Must(t, err)
	Equal(t, len(held), 3)
	stored, err := open().Blobs().Get(t.Context(), ref.ID, keys[1])
	Must(t, err)
	Equal(t, len(stored) < len(text)/100, true)
}

func badContentsAreNeverReturned(t *testing.T, open Open) {
	blobs, ref, data := open().Blobs(), Create(t, open()), []byte("meant")
	unknown := []string{session.BlobKey(data), "", "../../projects", "a,b", "\x00"}
	for _, key := range unknown {
		_, err := blobs.Get(t.Context(), ref.ID, key)
		wantError(t, err, session.ErrNoBlob)
	}
	missing, err := blobs.Hold(t.Context(), ref.ID, unknown...)
	Must(t, err)
	Equal(t, missing, unknown)

	other, err := blobs.Get(t.Context(), ref.ID, Put(t, blobs, ref.ID, []byte("other")))
	Must(t, err)
	for _, wrong := range [][]byte{other, []byte("not zstd")} {
		Must(t, blobs.Put(t.Context(), ref.ID, session.Blob{Key: session.BlobKey(data), Compressed: wrong}))
		_, ok, err := session.Contents{Blobs: blobs, ID: ref.ID}.Get(t.Context(), session.BlobKey(data))
		Must(t, err)
		Equal(t, ok, false)
	}
}

func deleteFreesContents(t *testing.T, open Open) {
	for _, kind := range []func(session.Store) session.Blobs{session.Store.Blobs, session.Store.Secrets} {
		store := open()
		blobs, first, second := kind(store), Create(t, store), Create(t, store)
		shared, forked, own, childs := []byte("shared"), []byte("forked"), []byte("own"), []byte("child's")
		Put(t, blobs, first.ID, shared)
		Put(t, blobs, first.ID, forked)
		missing, err := blobs.Hold(t.Context(), second.ID, session.BlobKey(shared))
		Must(t, err)
		Equal(t, missing, nil)
		fork, child := session.NewHeader("", "/elsewhere"), session.NewHeader("", Project)
		fork.ForkedFrom, child.Parent = first.ID, first.ID
		for _, header := range []session.Header{fork, child} {
			_, err := store.Create(t.Context(), header)
			Must(t, err)
		}
		Put(t, blobs, first.ID, own)
		Put(t, blobs, child.ID, childs)

		for _, step := range []struct {
			delete string
			left   []bool
		}{{first.ID, []bool{true, true, false, false}}, {fork.ID, []bool{true, false, false, false}}, {second.ID, make([]bool, 4)}} {
			Must(t, open().Delete(t.Context(), session.Ref{ID: step.delete}))
			for i, data := range [][]byte{shared, forked, own, childs} {
				Equal(t, Has(t, blobs, second.ID, data), step.left[i])
			}
		}
	}
}

func secretsAreApart(t *testing.T, open Open) {
	ref, data := Create(t, open()), []byte("secret")
	Put(t, open().Secrets(), ref.ID, data)
	Equal(t, Has(t, open().Secrets(), ref.ID, data), true)
	Equal(t, Has(t, open().Blobs(), ref.ID, data), false)
}

func releaseSparesNewHolds(t *testing.T, open Open) {
	pieces := [][]byte{[]byte("one"), []byte("two"), []byte("three")}
	var all sync.WaitGroup
	for i := range 4 {
		contents := session.Contents{Blobs: open().Blobs(), ID: fmt.Sprint("holder", i)}
		all.Go(func() {
			for range 10 {
				keys, err := contents.Put(t.Context(), pieces...)
				if err != nil {
					t.Error(err)
				}
				for _, key := range keys {
					if _, ok, err := contents.Get(t.Context(), key); !ok {
						t.Errorf("a blob that is held is gone: %v", err)
					}
				}
				if err := contents.Blobs.Release(t.Context(), contents.ID); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	for _, piece := range pieces {
		Equal(t, Has(t, open().Blobs(), "any", piece), false)
	}
}
