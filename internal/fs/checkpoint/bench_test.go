//go:build unix

package checkpoint

import (
	"flag"
	"path/filepath"
	"testing"
)

var folderFlag = flag.String("folder", "", "a large folder to take snapshots of")

// BenchmarkCommand is what a turn's first command pays, apart from the store.
func BenchmarkCommand(b *testing.B) {
	root, err := filepath.EvalSymlinks(*folderFlag)
	if *folderFlag == "" || err != nil {
		b.Skip("-folder names no folder")
	}
	store, cache := newStore(), b.TempDir()
	for b.Loop() {
		tracker := NewTracker(NewVault(store, nil, nil), Options{Root: root, CacheDir: cache})
		before, err := tracker.Take(b.Context(), nil)
		must(b, err)
		_, err = tracker.Mark(b.Context(), before)
		must(b, err)
		after, err := tracker.Take(b.Context(), before)
		must(b, err)
		_, err = tracker.Compare(b.Context(), Between{Before: before, After: after})
		must(b, err)
		tracker.Rest()
	}
}
