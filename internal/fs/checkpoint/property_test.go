//go:build unix

package checkpoint

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// disturb does a few things to a folder. Many of them fail, which is as good.
func disturb(t *rapid.T, dir string) {
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "a.b", ".env"}), 1, 3), func(names []string) string { return filepath.Join(names...) })
	for range rapid.IntRange(1, 6).Draw(t, "operations") {
		path := paths.Draw(t, "path")
		switch rapid.IntRange(0, 6).Draw(t, "operation") {
		case 0, 1:
			text := strings.Repeat("a line that is long enough to be copied\n", rapid.SampledFrom([]int{0, 1, 500}).Draw(t, "lines"))
			_ = root.MkdirAll(filepath.Dir(path), 0o755)
			_ = root.WriteFile(path, []byte(rapid.StringMatching("[xy]?").Draw(t, "text")+text), 0o644)
		case 2:
			_ = root.RemoveAll(path)
		case 3:
			_ = root.Rename(path, paths.Draw(t, "to"))
		case 4:
			_ = root.Symlink(paths.Draw(t, "target"), path)
		case 5:
			_ = root.Chmod(path, rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o775}).Draw(t, "mode"))
		case 6:
			_ = root.MkdirAll(path, 0o755)
		}
	}
}

func TestAnySequenceReturnsTheExactTree(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		r := newRigIn(t, parent, "echo kept > kept")
		if disturb(t, r.dir); rapid.Bool().Draw(t, "git") {
			r.sh(commit)
		}
		type point struct {
			changes int
			tree    map[string]string
		}
		var points []point
		for range 12 {
			now := point{len(r.changes), r.tree()}
			if action := rapid.IntRange(0, 4).Draw(t, "action"); action < 3 || len(points) == 0 {
				r.follow(func() { disturb(t, r.dir) }, action == 0)
			} else {
				// Going back to before a rewind is a redo.
				back := rapid.SampledFrom(points).Draw(t, "back")
				r.undo(back.changes)
				equal(t, r.tree(), back.tree)
			}
			points = append(points, now)
		}
	})
}

func TestNotifiedSnapshotsMissNothing(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		r := newRigIn(t, parent, "mkdir -p a/a b/a/b; touch a/a/a b/b")
		defer r.Rest()
		r.limits.quickScan = 0
		var notified *Snapshot
		for range 12 {
			var err error
			notified, err = r.Take(t.Context(), notified)
			must(t, err)
			plain := NewTracker(r.vault, Options{Root: r.dir, CacheDir: r.cache})
			whole, err := plain.Take(t.Context(), nil)
			must(t, err)
			difference, err := plain.Compare(t.Context(), Between{Before: notified, After: whole})
			must(t, err)
			equal(t, difference, Difference{})
			disturb(t, r.dir)
		}
	})
}

func FuzzDelta(f *testing.F) {
	lines := strings.Repeat("a line that is long enough to be copied\n", 20)
	f.Add([]byte("x"+lines+"y"), []byte("z"+lines+"w"+lines))
	f.Add([]byte(lines), []byte{0, 1, 200, 1})
	f.Fuzz(func(t *testing.T, base, data []byte) {
		got, err := applyDelta(base, makeDelta(base, data), int64(len(data)))
		if err != nil || !bytes.Equal(got, data) {
			t.Fatalf("got %q, %v", got, err)
		}
		if got, _ := applyDelta(base, data, 100); len(got) > 100 {
			t.Fatalf("a damaged delta gave %d bytes", len(got))
		}
	})
}

func FuzzIndex(f *testing.F) {
	r := newRigIn(f, f.TempDir(), project+commit)
	for _, version := range []string{"2", "4"} {
		f.Add(r.sh("git update-index --index-version " + version + "; cat .git/index"))
	}
	f.Fuzz(func(t *testing.T, data string) {
		entries, _ := parseIndex(data, 20)
		for _, entry := range entries {
			if entry.matches(stamp{Size: -1}) || len(entry.object()) != 20 || entry.path == "" {
				t.Fatalf("got %q", entry)
			}
		}
	})
}

func FuzzMark(f *testing.F) {
	r := newRigIn(f, f.TempDir(), project+commit+"; echo new > new")
	snapshot, err := r.Take(f.Context(), nil)
	must(f, err)
	mark, err := r.Mark(f.Context(), snapshot)
	must(f, err)
	f.Add(r.store.blobs[mark.Parts[0].Blob])
	f.Fuzz(func(t *testing.T, data []byte) {
		if damaged, err := r.Recover(t.Context(), Mark{Parts: []Part{{Content: InlineFile(data).Content}}}); err == nil {
			(&comparison{Between: Between{Before: damaged, After: snapshot}}).entry("", side{node: damaged.top}, side{node: snapshot.top})
		}
		decodeMemos(data)
	})
}
