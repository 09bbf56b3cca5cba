package grep

import (
	"encoding/binary"
)

const (
	tableBits = 14
	maxStride = 32
	caseBits  = 0x20202020
)

// finder looks for any of a set of literals, many times faster than package
// regexp. If the shortest has m bytes, every occurrence covers one of the
// n-grams that start at each (m-n+1)th byte of the text, so only those are
// looked up, in a table of the literals' own n-grams.
type finder struct {
	fold    bool
	stride  int
	mask    uint32 // keeps the n bytes of an n-gram
	table   [1 << tableBits]uint16
	buckets [][]gram // by the table's values; the first is empty
}

// gram is an n-gram and the place in a literal where it occurs.
type gram struct {
	value   uint32
	offset  int
	literal string
}

// newFinder returns nil if the set does not narrow a search.
func newFinder(set []string, fold bool) *finder {
	m := min(shortest(set), maxStride)
	if m == 0 {
		return nil
	}
	// Short n-grams allow long strides, and long ones give few false leads.
	n := 4
	if m < 7 {
		n = min(m, 3)
	}
	f := &finder{fold: fold, stride: m - n + 1, mask: 1<<(8*n) - 1, buckets: [][]gram{nil}}
	for _, literal := range set {
		for offset := range f.stride {
			value := f.gramOf([]byte(literal[offset:]))
			slot := &f.table[hash(value)]
			if *slot == 0 {
				*slot, f.buckets = uint16(len(f.buckets)), append(f.buckets, nil)
			}
			f.buckets[*slot] = append(f.buckets[*slot], gram{value, offset, literal})
		}
	}
	return f
}

func hash(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - tableBits) }

func (f *finder) gramOf(text []byte) uint32 {
	var padded [4]byte
	copy(padded[:], text)
	return (binary.LittleEndian.Uint32(padded[:]) | caseBits) & f.mask
}

// index returns a place inside a literal in text, or -1. No literal starts
// maxStride or more bytes before it.
func (f *finder) index(text []byte) int {
	for at := 0; ; at += f.stride {
		if at = f.skip(text, at); at >= len(text) {
			return -1
		}
		value := f.gramOf(text[at:])
		for _, g := range f.buckets[f.table[hash(value)]] {
			if g.value == value && at >= g.offset && f.hasPrefix(text[at-g.offset:], g.literal) {
				return at
			}
		}
	}
}

// skip passes over the n-grams that are not in the table, stopping short of the text's end.
func (f *finder) skip(text []byte, at int) int {
	table, stride, mask := &f.table, f.stride, f.mask
	lookUp := func(at int) uint16 {
		return table[hash((binary.LittleEndian.Uint32(text[at:at+4:len(text)])|caseBits)&mask)]
	}
	// Four at a time nearly doubles the speed.
	for at+3*stride+4 <= len(text) && lookUp(at)|lookUp(at+stride)|lookUp(at+2*stride)|lookUp(at+3*stride) == 0 {
		at += 4 * stride
	}
	for at+4 <= len(text) && lookUp(at) == 0 {
		at += stride
	}
	return at
}

func (f *finder) hasPrefix(text []byte, literal string) bool {
	if len(text) < len(literal) {
		return false
	}
	for i, c := range text[:len(literal)] {
		if c != literal[i] && (!f.fold || lower(c) != literal[i]) {
			return false
		}
	}
	return true
}
