package ignore

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// maxIndex is the size of the largest index that is read: about two million files.
const maxIndex = 256 << 20

// index knows the files that a repository tracks, to which git's rules do not
// apply. It is read when a rule first matches.
type index struct {
	base  string
	paths func() []string // from base, in order
}

func newIndex(base, gitDir string) *index {
	return &index{base, sync.OnceValue(func() []string {
		file := filepath.Join(gitDir, "index")
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxIndex {
			return nil
		}
		data, _ := os.ReadFile(file) // without it the rules apply to every file
		// Only the repository's configuration says whether it uses SHA-1 or SHA-256.
		if paths := parseIndex(data, 20); paths != nil {
			return paths
		}
		return parseIndex(data, 32)
	})}
}

// tracks reports whether entry is a tracked file or submodule, or a folder that holds one.
func (x *index) tracks(entry string) bool {
	if x == nil {
		return false
	}
	paths, entry := x.paths(), entry[len(x.base):]
	name, isDir := strings.CutSuffix(entry, "/")
	if _, found := slices.BinarySearch(paths, name); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(paths, entry)
	return i < len(paths) && strings.HasPrefix(paths[i], entry)
}

// parseIndex returns the paths in an index of version 2, 3 or 4, as
// gitformat-index(5) describes them, or nil if data is not one.
func parseIndex(data []byte, hashSize int) []string {
	const headerSize, statSize, extended, lengthMask = 12, 40, 0x4000, 0xfff
	if len(data) < headerSize || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil
	}
	compressed, count := data[7] == 4, int(binary.BigEndian.Uint32(data[8:]))
	data = data[headerSize:]
	paths := make([]string, 0, min(count, len(data)/statSize))
	var path []byte
	for range count {
		at := statSize + hashSize + 2
		if len(data) < at+3 {
			return nil
		}
		flags := int(binary.BigEndian.Uint16(data[at-2:]))
		if flags&extended != 0 {
			at += 2
		}
		drop := len(path) // how much of the previous path this one does not share
		if compressed {
			for drop, at = int(data[at]&0x7f), at+1; data[at-1] >= 0x80 && at < len(data) && drop <= len(path); at++ {
				drop = (drop+1)<<7 | int(data[at]&0x7f)
			}
		}
		rest, _, ended := bytes.Cut(data[at:], []byte{0})
		if !ended || drop > len(path) {
			return nil
		}
		if path = append(path[:len(path)-drop], rest...); min(len(path), lengthMask) != flags&lengthMask || len(path) > 2*lengthMask {
			return nil
		}
		if at += len(rest) + 1; !compressed {
			at = (at + 7) &^ 7
		}
		paths, data = append(paths, string(path)), data[min(at, len(data)):]
	}
	return paths
}
