package checkpoint

import (
	"sort"
	"strings"
)

// indexEntry is a file in git's index. Its strings are slices of the index,
// which is why this reads 50,000 entries in a few milliseconds.
type indexEntry struct {
	path  string
	fixed string // the file's times, inode, mode and size when git last looked, and then its object
}

const (
	indexHeaderSize = 12
	indexStatSize   = 40
)

func (e *indexEntry) object() string { return e.fixed[indexStatSize:] }

func (e *indexEntry) mode() uint32 { return bigEndian(e.fixed[24:28]) }

// matches reports whether a file is as git last saw it.
func (e *indexEntry) matches(s stamp) bool {
	at := func(i int) int64 { return int64(bigEndian(e.fixed[4*i:][:4])) }
	const second = 1e9
	return at(0)*second+at(1) == s.Changed && at(2)*second+at(3) == s.Modified && at(5) == int64(uint32(s.Inode)) && at(9) == s.Size
}

func bigEndian(text string) (n uint32) {
	for i := range len(text) {
		n = n<<8 | uint32(text[i])
	}
	return n
}

// parseIndex returns the regular files of an index of version 2, 3 or 4, as
// gitformat-index(5) describes them, or false if data is not one.
func parseIndex(data string, hashSize int) ([]indexEntry, bool) {
	const extended, stageMask, lengthMask, regular = 0x4000, 0x3000, 0xfff, 0b1000
	if len(data) < indexHeaderSize || data[:7] != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil, false
	}
	compressed, count := data[7] == 4, int(bigEndian(data[8:indexHeaderSize]))
	data = data[indexHeaderSize:]
	entries := make([]indexEntry, 0, min(count, len(data)/indexStatSize))
	path := ""
	for range count {
		at := indexStatSize + hashSize + 2
		if len(data) < at+3 {
			return nil, false
		}
		fixed, flags := data[:at-2], int(bigEndian(data[at-2:at]))
		if flags&extended != 0 {
			at += 2
		}
		drop := len(path) // how much of the previous path this one does not share
		if compressed {
			for drop, at = int(data[at]&0x7f), at+1; data[at-1] >= 0x80 && at < len(data) && drop <= len(path); at++ {
				drop = (drop+1)<<7 | int(data[at]&0x7f)
			}
		}
		rest, _, ended := strings.Cut(data[at:], "\x00")
		if !ended || drop > len(path) {
			return nil, false
		}
		if path = path[:len(path)-drop] + rest; min(len(path), lengthMask) != flags&lengthMask || len(path) > 2*lengthMask {
			return nil, false
		}
		if at += len(rest) + 1; !compressed {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
		// An entry with more flags is outside a sparse checkout, or only meant
		// to be added. Git may not have its object.
		if entry := (indexEntry{path, fixed}); flags&(extended|stageMask) == 0 && entry.mode()>>12 == regular && path != "" {
			entries = append(entries, entry)
		}
	}
	return entries, true
}

// tracked is the part of an index below one folder.
type tracked struct {
	entries []indexEntry
	prefix  int // the length of the folder's path in them
}

func (t tracked) search(name string) int {
	return sort.Search(len(t.entries), func(i int) bool { return t.entries[i].path[t.prefix:] >= name })
}

// file is quickest for names that come in order: next is where to look first, and is moved on.
func (t tracked) file(name string, next *int) *indexEntry {
	is := func(i int) bool { return i < len(t.entries) && t.entries[i].path[t.prefix:] == name }
	if !is(*next) {
		if *next = t.search(name); !is(*next) {
			return nil
		}
	}
	*next++
	return &t.entries[*next-1]
}

func (t tracked) below(name string) tracked {
	from, to := t.search(name+"/"), t.search(name+"0") // '0' follows '/'
	return tracked{t.entries[from:to], t.prefix + len(name) + 1}
}
