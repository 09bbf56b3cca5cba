package checkpoint

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Pins are hard links to the objects that a turn's snapshots rely on, so that a
// command which prunes or deletes the repository cannot take the only copy of a
// file. Packs are laid out as git expects, and loose objects by their names alone.

const (
	// maxLoosePins bounds what a repository that was never packed costs each turn.
	maxLoosePins = 1000
	// abandonedAfter is when the pins of a killed turn go, if nobody has resumed it.
	abandonedAfter = 7 * 24 * time.Hour
)

func (t *Tracker) pinsDir() string {
	return filepath.Join(t.cacheDir, "pins", Digest([]byte(t.session+t.root)))
}

func (t *Tracker) pinsOf(objects string) string {
	return filepath.Join(t.pinsDir(), Digest([]byte(objects)))
}

// pin does what it can. An object without a pin is lost only if git drops it, and is then named.
func (t *Tracker) pin(repo *repository) {
	pins := t.pinsOf(repo.objects)
	if os.MkdirAll(filepath.Join(pins, "pack"), 0o700) != nil {
		return
	}
	loose := map[string]bool{}
	for _, folder := range listPath(repo.objects) {
		for _, name := range listPath(filepath.Join(repo.objects, folder)) {
			if object, err := hex.DecodeString(folder + name); err == nil {
				loose[string(object)] = true
			} else if ext := filepath.Ext(name); folder == "pack" && (ext == ".pack" || ext == ".idx") {
				_ = os.Link(filepath.Join(repo.objects, folder, name), filepath.Join(pins, folder, name))
			}
		}
	}
	var needed []indexEntry
	for _, entry := range repo.entries {
		if loose[entry.object()] {
			needed = append(needed, entry)
		}
	}
	// An entry starts with its file's time. The newest are the least likely to be anywhere else.
	slices.SortFunc(needed, func(a, b indexEntry) int { return strings.Compare(b.fixed, a.fixed) })
	for _, entry := range needed[:min(len(needed), maxLoosePins)] {
		name := hex.EncodeToString([]byte(entry.object()))
		_ = os.Link(filepath.Join(repo.objects, name[:2], name[2:]), filepath.Join(pins, name))
	}
}

// unpin also clears away what killed turns have left.
func (t *Tracker) unpin() {
	_ = os.RemoveAll(t.pinsDir())
	all := filepath.Dir(t.pinsDir())
	for _, name := range listPath(all) {
		if info, err := os.Lstat(filepath.Join(all, name)); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(all, name))
		}
	}
}

// readPinned returns a loose object of at most limit bytes, or false.
func readPinned(pins, object string, limit int64) ([]byte, bool) {
	file, err := os.Open(filepath.Join(pins, hex.EncodeToString([]byte(object))))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return nil, false
	}
	const longestHeader = 32
	data, _ := io.ReadAll(io.LimitReader(inflated, limit+longestHeader)) // its name vouches for it
	_, data, _ = bytes.Cut(data, []byte{0})
	return data, isObject(data, object)
}

func listPath(path string) []string {
	d, err := openTop(path)
	if err != nil {
		return nil
	}
	defer d.close()
	names, _ := d.names()
	return names
}
