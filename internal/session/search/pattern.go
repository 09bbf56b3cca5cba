package search

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// pattern is the text to find, folded.
type pattern struct {
	text []byte
	// anchor is the longest piece of text that no writer of JSON escapes, and so
	// can be found in a file without decoding it.
	anchor []byte
	ascii  bool // no other letters need folding
}

func newPattern(text string) *pattern {
	p := &pattern{ascii: !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r })}
	p.text = p.fold(nil, []byte(text))
	for piece := range bytes.FieldsFuncSeq(p.text, func(r rune) bool {
		return unicode.IsControl(r) || strings.ContainsRune("\"\\<>&\u2028\u2029\uFFFD", r)
	}) {
		if len(piece) > len(p.anchor) {
			p.anchor = piece
		}
	}
	return p
}

// fold overwrites dst with src in lower case. Every character stays where it
// is, so the few whose lower case has another length are left alone.
func (p *pattern) fold(dst, src []byte) []byte {
	dst = slices.Grow(dst[:0], len(src))[:len(src)]
	i := 0
	for ; i+8 <= len(src); i += 8 {
		binary.LittleEndian.PutUint64(dst[i:], lowerASCII(binary.LittleEndian.Uint64(src[i:])))
	}
	for ; i < len(src); i++ {
		dst[i] = byte(lowerASCII(uint64(src[i])))
	}
	if !p.ascii {
		lowerOthers(dst)
	}
	return dst
}

// lowerASCII works on eight bytes at once: an addition carries into a byte's top
// bit if the byte is past a bound.
func lowerASCII(word uint64) uint64 {
	const each, tops = 0x0101010101010101, 0x8080808080808080
	low := word &^ tops
	upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & tops
	return word | upper>>2
}

func lowerOthers(text []byte) {
	table := lowerTable()
	for i := range text {
		if text[i] < 0xc0 {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if int(r) < len(table) && table[r] != r && utf8.RuneLen(table[r]) == size {
			utf8.EncodeRune(text[i:], table[r])
		}
	}
}

// lowerTable reaches past the alphabets that have case. Going by way of upper
// case makes one letter of both forms of sigma.
var lowerTable = sync.OnceValue(func() []rune {
	table := make([]rune, 0x2e00)
	for r := range table {
		table[r] = unicode.ToLower(unicode.ToUpper(rune(r)))
	}
	return table
})

func (p *pattern) index(text string) int { return bytes.Index(p.fold(nil, []byte(text)), p.text) }

func (p *pattern) matchesIn(records []*session.Record) (matches []Match) {
	for _, r := range records {
		if matches = p.appendMatches(matches, r); len(matches) == maxSnippets {
			break
		}
	}
	return matches
}

// appendMatches adds a record's matches, up to maxSnippets in all.
func (p *pattern) appendMatches(matches []Match, r *session.Record) []Match {
	try := func(source string, texts ...string) {
		for _, text := range texts {
			if len(matches) == maxSnippets {
				return
			}
			if at := p.index(text); at >= 0 {
				matches = append(matches, Match{source, snippet(text, at, at+len(p.text))})
				return
			}
		}
	}
	switch result := r.Result(); {
	case r.Hidden:
	case r.Note != nil && r.Note.Command != nil:
		try("user", r.Note.Command.Input)
		try("agent", r.Note.Command.Output)
	case result != nil:
		try("tool", result.Response.Output, result.Response.Error, displayOf(r.Outcome))
	case r.IsPrompt():
		for _, block := range r.Blocks() {
			try("user", block.Text, block.URI)
		}
	default:
		for _, part := range r.Content {
			switch {
			case part.Call != nil:
				try("tool", append(stringsIn(part.Call.Args), part.Call.Name)...)
			case part.Thought:
				try("thought", part.Text)
			default:
				try("agent", part.Text)
			}
		}
	}
	return matches
}

func displayOf(outcome *session.Outcome) string {
	if outcome == nil {
		return ""
	}
	return outcome.Display
}

// stringsIn returns the string values in a call's arguments, without their escapes.
func stringsIn(args jsonx.Raw) []string {
	var texts []string
	dec := jsontext.NewDecoder(bytes.NewBuffer(args), jsonx.Options())
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		if container, members := dec.StackIndex(dec.StackDepth()); token.Kind() == '"' && (container != '{' || members%2 == 0) {
			texts = append(texts, token.String())
		}
	}
	return texts
}

// snippet returns text[start:end] and what surrounds it, as one line.
func snippet(text string, start, end int) string {
	const before, after = 40, 60 // bytes
	start, end = max(start-before, 0), min(end+after, len(text))
	line := strings.Join(strings.Fields(strings.ToValidUTF8(text[start:end], "")), " ")
	if start > 0 {
		line = "…" + line
	}
	if end < len(text) {
		line += "…"
	}
	return strings.Clone(line) // or it would keep all of text in memory
}
