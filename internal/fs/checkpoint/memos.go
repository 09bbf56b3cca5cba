package checkpoint

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"pollux/internal/fs/textfile"
)

// memo spares reading a file again while it keeps its stamp.
type memo struct {
	stamp
	racy   bool // and so good only as the base for a difference
	object string
	saved  *State
}

// recall fills in a node from its memo, and reports whether it could.
func (t *Tracker) recall(file unread) bool {
	known, ok := t.memos[file.path]
	// Git keeps an object only for as long as something refers to it.
	if !ok || known.racy || known.stamp != file.node.stamp || known.saved == nil && known.object != file.object {
		return false
	}
	file.node.object, file.node.saved = known.object, known.saved
	return true
}

func (t *Tracker) keepMemos(all []unread) {
	for _, file := range all {
		n := file.node
		if now := (memo{n.stamp, n.racy, n.object, n.saved}); n.gap == "" && t.memos[file.path] != now {
			t.memos[file.path], t.unsaved = now, t.unsaved+n.cost()
		}
	}
}

func (t *Tracker) cachePath() string { return filepath.Join(t.cacheDir, Digest([]byte(t.root))) }

func (t *Tracker) cachedMemos() map[string]memo {
	data, _ := os.ReadFile(t.cachePath()) // without it the files are read
	return decodeMemos(data)
}

// loadMemos takes from the cache what still holds for these files, and is still in the store.
func (t *Tracker) loadMemos(ctx context.Context, files []unread) error {
	if t.memos != nil {
		return nil
	}
	cached := t.cachedMemos()
	memos := make(map[string]memo, len(files))
	var contents []Content
	for _, file := range files {
		if known, ok := cached[file.path]; ok && known.stamp == file.node.stamp {
			if memos[file.path] = known; known.saved != nil {
				t.vault.adopt(ctx, &known.saved.Content)
				contents = append(contents, known.saved.Content)
			}
		}
	}
	has, err := t.vault.hold(ctx, contents)
	if err != nil {
		return err
	}
	for path, known := range memos {
		if known.saved != nil && has(known.saved.Content) {
			t.vault.Remember(filepath.Join(t.root, path), known.saved.Content)
		} else if known.saved != nil {
			delete(memos, path)
		}
	}
	t.memos = memos
	return nil
}

// Unvouched returns the expected states less those that the cache vouches for,
// so that large files which are as a snapshot saw them need not be read.
func (t *Tracker) Unvouched(expected map[string]State) map[string]State {
	var size int64
	for _, state := range expected {
		size += state.Size
	}
	const decoding = 10 // costs about that many times as much as a digest
	if cache, err := os.Stat(t.cachePath()); err != nil || size < decoding*cache.Size() {
		return expected
	}
	top, err := openTop(t.root)
	if err != nil {
		return expected
	}
	defer top.close()
	cached, rest := t.cachedMemos(), map[string]State{}
	for path, state := range expected {
		if known := cached[path]; !known.racy && known.saved != nil && known.saved.Same(state) {
			if now, err := top.stat(path); err == nil && now == known.stamp {
				continue
			}
		}
		rest[path] = state
	}
	return rest
}

// saveMemos leaves the cache as it is while the files that it lacks are read as quickly.
func (t *Tracker) saveMemos() {
	const worthwhile = 256 << 10
	if t.unsaved < worthwhile {
		return
	}
	var data []byte
	for path, known := range t.memos {
		if known.saved == nil || known.saved.Kind == File {
			data = appendMemo(appendText(data, path), known)
		}
	}
	t.unsaved = 0
	_ = textfile.Replace(t.cachePath(), binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), textfile.Private)
}

func appendMemo(data []byte, m memo) []byte {
	for _, n := range []uint64{uint64(m.Mode), numberOf(m.Linked), uint64(m.Size), uint64(m.Modified), uint64(m.Changed), m.Inode, numberOf(m.racy)} {
		data = binary.AppendUvarint(data, n)
	}
	return appendSaved(appendText(data, m.object), m.saved)
}

func decodeMemos(data []byte) map[string]memo {
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	memos, in := map[string]memo{}, decoder{rest: data[:end]}
	for len(in.rest) > 0 {
		path := in.text()
		s := stamp{fs.FileMode(in.number()), in.number() != 0, int64(in.number()), int64(in.number()), int64(in.number()), in.number()}
		memos[path] = memo{s, in.number() != 0, in.text(), in.saved()}
	}
	if in.failed {
		return nil
	}
	return memos
}
