package jsonl

import (
	"os"
	"path/filepath"
	"testing"

	"pollux/internal/session"
	st "pollux/internal/session/storetest"
)

// Whatever step a fault strikes, contents that were reported stored survive a
// loss of power, and no later session takes up half of a blob.
func TestFaultAtEveryStepOfStoringContents(t *testing.T) {
	t.Parallel()
	data := st.Noise(1, 5000)
	for _, fault := range []fault{failedStep, shortWrite, fullDisk, killed, powerLoss} {
		for step, struck := 0, true; struck; step++ {
			disk, stored := newSimDisk(t.TempDir()), map[string]bool{}
			disk.arm(fault, step)
			for _, id := range []string{"first", "second"} {
				_, err := session.Contents{Blobs: disk.store().Blobs(), ID: id}.Put(t.Context(), data)
				stored[id] = err == nil
			}
			struck = disk.struck() != ""
			if fault == powerLoss {
				disk = disk.afterPowerLoss(t, t.TempDir())
			}
			disk.arm("", 0)
			st.Put(t, disk.store().Blobs(), "third", data)
			stored["third"] = true
			blobs := disk.afterPowerLoss(t, t.TempDir()).store().Blobs()
			for id, ok := range stored {
				if keys, _ := blobs.Keys(t.Context(), id); ok && (len(keys) != 1 || !st.Has(t, blobs, id, data)) {
					t.Fatalf("%s at step %d: the %s session lost its contents", fault, step, id)
				}
			}
		}
	}
}

func TestInterruptedDeleteCanBeRepeated(t *testing.T) {
	t.Parallel()
	for step, struck := 0, true; struck; step++ {
		disk := newSimDisk(t.TempDir())
		store := disk.store()
		ref := st.Create(t, store)
		st.Put(t, store.Blobs(), ref.ID, []byte("contents"))
		disk.arm(killed, step)
		_ = store.Delete(t.Context(), ref)
		struck = disk.struck() != ""
		disk.arm("", 0)
		_ = store.Delete(t.Context(), ref)
		left, err := filepath.Glob(filepath.Join(store.home, "contents", "*", "*"))
		st.Must(t, err)
		st.Equal(t, left, nil)
	}
}

func TestContentsAreStoredOnce(t *testing.T) {
	store := New(t.TempDir())
	var files []os.FileInfo
	for _, id := range []string{"first", "second"} {
		info, err := os.Stat(filepath.Join(store.home, "contents", "sessions", id, st.Put(t, store.Blobs(), id, []byte("same"))))
		st.Must(t, err)
		files = append(files, info)
	}
	st.Equal(t, os.SameFile(files[0], files[1]), true)
}
