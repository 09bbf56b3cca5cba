package checkpoint

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// A delta is a run of steps, each three numbers and some bytes: how many new
// bytes follow, and then where and how much to copy from the base.
//
// zstd with the base as its dictionary would do for small files, but its tables
// lose track of the start of a large one.

// shortestCopy keeps a common line, such as a closing brace, from leading the search astray.
const shortestCopy = 32

func makeDelta(base, data []byte) []byte {
	seed, starts := maphash.MakeSeed(), map[uint64]int{}
	for at := 0; at+shortestCopy <= len(base); at += stride(base[at:]) {
		key := maphash.Bytes(seed, base[at:at+shortestCopy])
		if _, seen := starts[key]; !seen {
			starts[key] = at
		}
	}
	var delta []byte
	done := 0
	for at := 0; at+shortestCopy <= len(data); {
		from, found := starts[maphash.Bytes(seed, data[at:at+shortestCopy])]
		if !found || !bytes.HasPrefix(base[from:], data[at:at+shortestCopy]) {
			at++
			continue
		}
		for at > done && from > 0 && data[at-1] == base[from-1] {
			at, from = at-1, from-1
		}
		length := 0
		for at+length < len(data) && from+length < len(base) && data[at+length] == base[from+length] {
			length++
		}
		delta = appendStep(delta, data[done:at], from, length)
		at += length
		done = at
	}
	return appendStep(delta, data[done:], 0, 0)
}

// stride leads to the next place worth remembering: the start of a line, or anywhere in a long one.
func stride(rest []byte) int {
	const longest = 256
	if i := bytes.IndexByte(rest[shortestCopy:min(len(rest), longest)], '\n'); i >= 0 {
		return shortestCopy + i + 1
	}
	return longest
}

func appendStep(delta, added []byte, from, length int) []byte {
	for _, n := range []int{len(added), from, length} {
		delta = binary.AppendUvarint(delta, uint64(n))
	}
	return append(delta, added...)
}

func applyDelta(base, delta []byte, size int64) ([]byte, error) {
	const limit = 1 << 30
	var data []byte
	for in := (decoder{rest: delta}); len(in.rest) > 0; {
		added, from, length := in.number(), in.number(), in.number()
		data = append(data, in.take(added)...)
		if in.failed || from > uint64(len(base)) || length > uint64(len(base))-from || int64(len(data))+int64(length) > min(size, limit) {
			return nil, ErrLost
		}
		data = append(data, base[from:from+length]...)
	}
	return data, nil
}

// decoder reads numbers and bytes. Once it has failed, it has nothing left.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		*d = decoder{failed: true}
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		*d = decoder{failed: true}
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) text() string { return string(d.take(d.number())) }

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}
