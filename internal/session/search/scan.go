package search

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/session"
)

// isPlainFile reports whether a session's Location is a file that has all that
// its store has. A draft beside it would add a message, cut into pieces.
func isPlainFile(location string) bool {
	if !filepath.IsAbs(location) {
		return false
	}
	draft, err := os.Stat(strings.TrimSuffix(location, ".jsonl") + ".draft")
	return err != nil || draft.Size() == 0
}

// scanner searches files in a fixed amount of memory, or that of their longest
// line, and decodes only lines that hold the pattern's anchor.
type scanner struct {
	pattern     *pattern
	raw, folded []byte
}

const chunkSize = 128 << 10

// chunks passes a file to visit some whole lines at a time, until it returns false.
func (s *scanner) chunks(path string, visit func(lines []byte) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for s.raw = s.raw[:0]; ; {
		held := len(s.raw)
		s.raw = slices.Grow(s.raw, chunkSize)
		n, err := f.Read(s.raw[held : held+chunkSize])
		s.raw = s.raw[:held+n]
		if err == io.EOF {
			visit(s.raw)
			return nil
		} else if err != nil {
			return err
		}
		if bytes.IndexByte(s.raw[held:], '\n') >= 0 {
			end := bytes.LastIndexByte(s.raw, '\n') + 1
			if !visit(s.raw[:end]) {
				return nil
			}
			s.raw = s.raw[:copy(s.raw, s.raw[end:])]
		}
	}
}

// firstLines is how many of the lines that may match are usually enough.
const firstLines = maxSnippets + 2

// lines returns the first lines of some files that may match.
func (s *scanner) lines(paths []string, limit int) (found [][]byte, err error) {
	for _, path := range paths {
		if len(found) == limit || err != nil {
			break
		}
		err = s.chunks(path, func(lines []byte) bool {
			for line := range s.candidates(lines) {
				if found = append(found, bytes.Clone(line)); len(found) == limit {
					return false
				}
			}
			return true
		})
	}
	return found, err
}

// log returns the first matches in a log of ours, and whether it holds a version, if one is given.
func (s *scanner) log(path, version string) (matches []Match, hasVersion bool, err error) {
	rewinds := map[string]bool{}
	hasVersion = version == ""
	err = s.chunks(path, func(lines []byte) bool {
		noteRewinds(rewinds, lines)
		hasVersion = hasVersion || bytes.Contains(lines, []byte(`"merged":"`+version))
		matches = s.appendMatches(matches, lines)
		return true
	})
	if err == nil && len(matches) > 0 && len(rewinds) > 0 {
		matches, err = s.logWithout(path, rewinds)
	}
	return matches, hasVersion, err
}

// foreign returns the first matches in another program's file. It is sure of them
// if its lines give them away one by one, and otherwise returns [scanner.lines].
func (s *scanner) foreign(path string, format Foreign) (matches []Match, first [][]byte, sure bool, err error) {
	var tangled, puzzled bool
	matched := map[string]bool{} // a message may be stored again as it grows
	err = s.chunks(path, func(lines []byte) bool {
		tangled = tangled || format.Tangled(lines)
		wanted := func() bool { return len(first) < firstLines || !tangled && len(matches) < maxSnippets }
		if !wanted() {
			return !tangled
		}
		for line := range s.candidates(lines) {
			if len(first) < firstLines {
				first = append(first, bytes.Clone(line))
			}
			if !tangled && len(matches) < maxSnippets {
				records := format.Records(line)
				puzzled = puzzled || records == nil
				for _, r := range records {
					if before := len(matches); !matched[r.ID] {
						matches = s.pattern.appendMatches(matches, r)
						matched[r.ID] = len(matches) > before
					}
				}
			}
			if !wanted() {
				break
			}
		}
		return true
	})
	return matches, first, !tangled && (len(matches) > 0 || !puzzled), err
}

func (s *scanner) appendMatches(matches []Match, lines []byte) []Match {
	if len(matches) == maxSnippets {
		return matches
	}
	for line := range s.candidates(lines) {
		if r, _ := session.DecodeRecord(line); r != nil { // damage is for verify to report
			if matches = s.pattern.appendMatches(matches, r); len(matches) == maxSnippets {
				break
			}
		}
	}
	return matches
}

// candidates returns those of the lines that hold the pattern's anchor.
func (s *scanner) candidates(lines []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s.folded = s.pattern.fold(s.folded, lines)
		for end := 0; end < len(lines); {
			at := bytes.Index(s.folded[end:], s.pattern.anchor)
			if at < 0 {
				return
			}
			if inStructure(s.folded[end+at:]) {
				end += at + 1
				continue
			}
			var line []byte
			if line, end = lineAt(lines, end+at); !yield(line) {
				return
			}
		}
	}
}

// inStructure reports whether JSON starts inside a key or a message's type,
// which words such as "text" and "user" do on every line.
func inStructure(json []byte) bool {
	const longestKey = 20
	for i, b := range json[:min(len(json), longestKey)] {
		if b < 'a' || b > 'z' {
			return i > 0 && (bytes.HasPrefix(json[i:], []byte(`":`)) || bytes.HasPrefix(json[i:], []byte(`","content":[{"`)))
		}
	}
	return false
}

// lineAt returns the line that holds an offset, and where the next one starts.
func lineAt(lines []byte, at int) (line []byte, next int) {
	tail, _, _ := bytes.Cut(lines[at:], []byte("\n"))
	return lines[bytes.LastIndexByte(lines[:at], '\n')+1 : at+len(tail)], at + len(tail) + 1
}

// noteRewinds also reads the note that follows a rewind, in case damage took the rewind.
func noteRewinds(targets map[string]bool, lines []byte) {
	for end := 0; end < len(lines); {
		at := bytes.IndexByte(lines[end:], '$')
		if at < 0 {
			return
		}
		if end += at + 1; !bytes.HasPrefix(lines[end:], []byte(`rewindTo"`)) && !bytes.HasPrefix(lines[end:], []byte(`pollux":{"rewind":`)) {
			continue
		}
		var line []byte
		line, end = lineAt(lines, end)
		if r, _ := session.DecodeRecord(line); r != nil && r.Rewinds() != "" {
			targets[r.Rewinds()] = true
		}
	}
}

var errLostTarget = errors.New("it takes the whole log to tell where a rewind went")

// logWithout searches again, now that it is known where turns were rewound to.
func (s *scanner) logWithout(path string, targets map[string]bool) ([]Match, error) {
	type mark struct {
		id      string
		matches int
	}
	var matches []Match
	var live []mark
	var lost error
	err := s.chunks(path, func(lines []byte) bool {
		for line := range bytes.Lines(lines) {
			switch id, r := placeOf(line); {
			case targets[id]:
				live = append(live, mark{id, len(matches)})
			case r != nil && r.Rewinds() != "":
				if i := slices.IndexFunc(live, func(m mark) bool { return m.id == r.Rewinds() }); i >= 0 {
					matches, live = matches[:live[i].matches], live[:i]
				} else if r.RewindTo != "" {
					lost = errLostTarget
				}
			}
			matches = s.appendMatches(matches, line)
		}
		return true
	})
	return matches, cmp.Or(err, lost)
}

// placeOf returns the id by which a rewind would name a line, and its record if that took decoding it.
func placeOf(line []byte) (id string, decoded *session.Record) {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"id":"`)); ok {
		rest, _, _ = bytes.Cut(rest, []byte(`"`))
		return string(rest), nil
	}
	switch r, _ := session.DecodeRecord(line); {
	case r == nil:
		return "", nil
	case r.Note != nil && r.Note.Command != nil:
		return r.Note.Command.ID, r
	default:
		return r.ID, r
	}
}
