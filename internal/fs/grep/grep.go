// Package grep finds the lines of a file that match a regular expression.
package grep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferSize = 64 << 10
	// maxBuffer bounds memory: a longer line is searched in pieces.
	maxBuffer = 16 << 20
	// binaryProbe is how far into a file a NUL marks it as binary, as in git.
	binaryProbe = 8000
	// maxShown is how many bytes of a line are returned.
	maxShown = 400
)

// Line is a line of a file, without its end. Of a long one only the start is
// kept, or the part around the match.
type Line struct {
	Number            int
	Text              string
	CutLeft, CutRight bool
}

// Match is a matching line and its context. No line is in two matches.
type Match struct {
	Line
	Before, After []Line
}

// Searcher searches one file at a time.
type Searcher struct {
	Pattern       *Pattern
	Exclude       *Pattern // lines that match this do not count; may be nil
	Before, After int      // lines of context
	Limit         int      // matches in a file

	buffer []byte
}

// Search returns a file's first matches, or none if the file is binary.
func (s *Searcher) Search(ctx context.Context, file io.Reader) ([]Match, error) {
	if s.buffer == nil {
		s.buffer = make([]byte, bufferSize)
	}
	buffer := s.buffer
	n, atEnd, err := fill(file, buffer)
	if head := buffer[:n]; bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) || bytes.HasPrefix(head, []byte("\ufeff")) {
		file = transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(head)), file), unicode.BOMOverride(transform.Nop))
		n, atEnd, err = fill(file, buffer)
	}
	if err != nil || bytes.IndexByte(buffer[:min(n, binaryProbe)], 0) >= 0 {
		return nil, err
	}
	scan := scan{Searcher: s, line: 1}
	for start := 0; ; {
		end := n
		if !atEnd {
			end = max(start, bytes.LastIndexByte(buffer[:n], '\n')+1)
		}
		if end == start && len(buffer) >= maxBuffer {
			end = n
		}
		scan.lines(ctx, buffer[:end], start)
		if atEnd || scan.done() || ctx.Err() != nil {
			return scan.matches, ctx.Err()
		}
		scan.countTo(buffer, end)
		// The last lines stay, as context for a match at the start of the next.
		keep := max(linesBack(buffer, end, s.Before), end-maxBuffer/4)
		n, start, scan.counted = copy(buffer, buffer[keep:n]), end-keep, end-keep
		if n > len(buffer)/2 && len(buffer) < maxBuffer {
			buffer = append(buffer[:n:n], make([]byte, 2*len(buffer)-n)...)
		}
		var more int
		if more, atEnd, err = fill(file, buffer[n:]); err != nil {
			return scan.matches, err
		}
		n += more
	}
}

func fill(file io.Reader, buffer []byte) (n int, atEnd bool, err error) {
	n, err = io.ReadFull(file, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return n, true, nil
	}
	return n, false, err
}

// scan is the state of one file's search.
type scan struct {
	*Searcher
	matches []Match
	// line is the number of the line at offset counted. Lines are counted only
	// when that is needed, since most files have no match.
	line, counted int
	shown         int // the number of the last line in matches
	owed          int // lines of context that the last match still lacks
}

func (s *scan) done() bool { return len(s.matches) >= s.Limit && s.owed == 0 }

func (s *scan) countTo(text []byte, at int) {
	s.line += bytes.Count(text[s.counted:at], []byte("\n"))
	s.counted = at
}

// lines searches the lines of text from offset at.
func (s *scan) lines(ctx context.Context, text []byte, at int) {
	for at < len(text) && !s.done() && ctx.Err() == nil {
		if s.owed == 0 && s.Pattern.finder != nil {
			i := s.Pattern.finder.index(text[at:])
			if i < 0 {
				return
			}
			at += bytes.LastIndexByte(text[at:at+i], '\n') + 1
		}
		line, next := lineAt(text, at)
		where := s.Pattern.index(ctx, line)
		matched := where >= 0 && (s.Exclude == nil || s.Exclude.index(ctx, line) < 0)
		if matched && len(s.matches) < s.Limit {
			s.countTo(text, at)
			s.matches = append(s.matches, Match{Line: excerpt(s.line, line, where), Before: s.linesBefore(text, at)})
			s.shown, s.owed = s.line, s.After
		} else if matched {
			s.owed = 0 // a match that is left out must not pass for context
		} else if s.owed > 0 {
			s.shown, s.owed = s.shown+1, s.owed-1
			last := &s.matches[len(s.matches)-1]
			last.After = append(last.After, excerpt(s.shown, line, 0))
		}
		at = next
	}
}

func (s *scan) linesBefore(text []byte, at int) []Line {
	var lines []Line
	for number := s.line - 1; number > max(s.shown, s.line-1-s.Before) && at > 0; number-- {
		at = linesBack(text, at, 1)
		line, _ := lineAt(text, at)
		lines = append(lines, excerpt(number, line, 0))
	}
	slices.Reverse(lines)
	return lines
}

func lineAt(text []byte, at int) (line []byte, next int) {
	line, _, _ = bytes.Cut(text[at:], []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), at + len(line) + 1
}

// linesBack returns the start of the nth line before the one that starts at at.
func linesBack(text []byte, at, n int) int {
	for ; n > 0 && at > 0; n-- {
		at = bytes.LastIndexByte(text[:at-1], '\n') + 1
	}
	return at
}

// excerpt returns a line, cut to the part around offset at if it is long.
func excerpt(number int, line []byte, at int) Line {
	start := max(0, min(at-maxShown/4, len(line)-maxShown))
	end := min(len(line), start+maxShown)
	start, end = runeStart(line, start), runeStart(line, end)
	return Line{number, string(line[start:end]), start > 0, end < len(line)}
}

func runeStart(text []byte, at int) int {
	for back := 0; back < 3 && at > 0 && at < len(text) && text[at]&0xc0 == 0x80; back++ {
		at--
	}
	return at
}
