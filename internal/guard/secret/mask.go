package secret

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// Mark stands in masked text for a secret. It must never be saved in a user's file.
const Mark = "[secret masked]"

const (
	// window is the length of the pieces by which secrets are found, and so of the shortest.
	window = 8
	// maxLength is how much of one value is known, and maxKnown of all that files hold.
	maxLength = 4 << 10
	maxKnown  = 512 << 10
)

// Masker takes the secrets that it has been given out of text. The zero value
// is ready, and it is safe for concurrent use.
type Masker struct {
	mu     sync.RWMutex
	known  map[entry]bool
	size   int
	pieces map[string][]piece
	filter []uint64 // a bit for each key of pieces, which spares most lookups
}

// entry is a secret, after label bytes that must come before it and stay.
type entry struct {
	text  string
	label int
}

// piece is a window of a secret.
type piece struct {
	*entry
	offset int
}

type span struct{ start, end int }

// Add adds secrets. Those under eight bytes, such as a local server's "none", are passed over.
func (m *Masker) Add(values ...string) {
	for _, value := range values {
		for line := range strings.Lines(value) {
			m.add(entry{text: strings.TrimSpace(line)}, math.MaxInt)
		}
	}
}

// addValue is [Masker.Add] for what files hold, which has no bound of its own.
func (m *Masker) addValue(value string) {
	for line := range strings.Lines(value) {
		m.add(entry{text: strings.TrimSpace(line)}, maxKnown)
	}
}

// add does nothing once more than room bytes are known.
func (m *Masker) add(e entry, room int) {
	e.text = e.text[:min(len(e.text), maxLength)]
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(e.text) < window || m.known[e] || m.size > room {
		return
	}
	if m.known == nil {
		m.known, m.pieces, m.filter = map[entry]bool{}, map[string][]piece{}, make([]uint64, 1<<filterBits/64)
	}
	e.text = strings.Clone(e.text)
	m.known[e], m.size = true, m.size+len(e.text)
	// Enough alike pieces to tell secrets with a common start apart, and few enough to keep a search linear.
	const mostAlike = 16
	for i := max(0, min(e.label, len(e.text)-window)); i+window <= len(e.text); i++ {
		if key := e.text[i : i+window]; len(m.pieces[key]) < mostAlike || i+window == len(e.text) {
			m.pieces[key] = append(m.pieces[key], piece{&e, i})
			bit := hash(key)
			m.filter[bit/64] |= 1 << (bit % 64)
		}
	}
}

const filterBits = 18

func hash(s string) uint64 {
	_ = s[window-1]
	word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	return word * 0x9e3779b97f4a7c15 >> (64 - filterBits)
}

// Mask puts [Mark] in place of each known secret, of what a cut has left of
// one, and of each line of any PEM private key. The text keeps its lines.
func (m *Masker) Mask(text string) string {
	spans := append(m.find(text), privateKeyLines(text)...)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start])
			out.WriteString(Mark)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

func (m *Masker) find(text string) (spans []span) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.known == nil {
		return nil
	}
	for i := 0; i+window <= len(text); i++ {
		if bit := hash(text[i:]); m.filter[bit/64]&(1<<(bit%64)) == 0 {
			continue
		}
		next := i
		for _, p := range m.pieces[text[i:i+window]] {
			if s, ok := p.match(text, i); ok && !strings.Contains(Mark, text[s.start:s.end]) {
				spans, next = append(spans, s), max(next, s.end-window)
			}
		}
		i = next
	}
	return spans
}

// match grows a piece that was found at an offset, and reports whether that is worth masking.
func (p piece) match(text string, at int) (span, bool) {
	s, from, to := span{at, at + window}, p.offset, p.offset+window
	for from > 0 && s.start > 0 && text[s.start-1] == p.text[from-1] {
		from, s.start = from-1, s.start-1
	}
	for to < len(p.text) && s.end < len(text) && text[s.end] == p.text[to] {
		to, s.end = to+1, s.end+1
	}
	whole := to-from == len(p.text)
	if p.label > 0 {
		return span{s.start + p.label, s.end}, whole && !continuesAt(text, s.end)
	}
	if whole {
		return s, true
	}
	// Text that goes on differently is another token with a common part, as all JWTs have.
	if from > 0 && continuesAt(text, s.start-1) || to < len(p.text) && continuesAt(text, s.end) {
		return s, false
	}
	if isOrdinary(p.text[from:to]) {
		return s, to-from >= max(12, len(p.text)*2/3)
	}
	return s, to-from >= min(16, len(p.text)/2)
}

func continuesAt(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || strings.IndexByte("_-+/", c) >= 0
}
