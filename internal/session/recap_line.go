package session

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/wire/jsonx"
)

// RecapMark starts the line of a [Recap]. A checksum of the rest of the line
// follows, since damage there would otherwise stand in for sound records.
const RecapMark = `{"$recap":"`

const recapHead = len(RecapMark + `01234567",`)

var errRecapDamaged = errors.New("the line is a damaged recap, which costs nothing unless it ran into later lines")

// IsRecap reports whether a line begins like a recap.
func IsRecap(line []byte) bool { return bytes.HasPrefix(line, []byte(RecapMark)) }

func headOfRecap(rest []byte) string {
	return fmt.Sprintf(`%s%08x",`, RecapMark, crc32.ChecksumIEEE(bytes.TrimSpace(rest)))
}

func appendRecap(dst []byte, recap *Recap) ([]byte, error) {
	start := len(dst)
	// The head takes the place of the object's opening brace.
	line, err := appendLine(append(dst, make([]byte, recapHead-1)...), recap)
	if err == nil {
		copy(line[start:], headOfRecap(line[start+recapHead:]))
	}
	return line, err
}

// checkRecap fails for a line that may hold more than a recap.
func checkRecap(line []byte) error {
	if !matchesChecksum(line) && !isTorn(line) {
		return errRecapDamaged
	}
	return nil
}

func matchesChecksum(line []byte) bool {
	return len(line) >= recapHead && string(line[:recapHead]) == headOfRecap(line[recapHead:])
}

// isTorn reports whether a line is only the start of a JSON value, as a crash
// leaves it. One that ends as a record does may have swallowed that record.
func isTorn(line []byte) bool {
	start, ended := bytes.CutSuffix(line, []byte("\n"))
	if ended && bytes.HasSuffix(bytes.TrimSpace(start), []byte("}")) {
		return false
	}
	return errors.Is(jsontext.NewDecoder(bytes.NewBuffer(start), jsonx.Options()).SkipValue(), io.ErrUnexpectedEOF)
}

// DecodeRecap returns nil unless a line is a sound recap.
func DecodeRecap(line []byte) *Recap {
	recap := new(Recap)
	if !matchesChecksum(line) || decodeLine(line, recap) != nil || slices.Contains(recap.Turn.Steering, nil) {
		return nil
	}
	if n := len(recap.Ending); n > 0 && (recap.Ending[n-1].Note == nil || recap.Ending[n-1].Note.Compaction == nil) {
		return nil
	}
	if len(NewConversation(&Log{Records: slices.Concat(recap.Ending, recap.Records)}).live) != len(recap.Ending)+len(recap.Records) {
		return nil // it holds a rewind
	}
	return recap
}

// LastRecap returns where the last line that begins like a recap starts in a log, or 0.
func LastRecap(r io.ReaderAt, size int64) (int64, error) {
	const mark = "\n" + RecapMark
	block := make([]byte, min(size, lineBuffer))
	for end := size; end > int64(len(mark)); {
		start := max(end-lineBuffer, 0)
		data := block[:end-start]
		if _, err := r.ReadAt(data, start); err != nil {
			return 0, err
		}
		if bytes.Contains(data, []byte(mark)) { // which is far faster than LastIndex
			return start + int64(bytes.LastIndex(data, []byte(mark))) + 1, nil
		}
		end = start + int64(len(mark))
	}
	return 0, nil
}

// recordList is records that are encoded as they are on lines of their own.
type recordList []*Record

func (l recordList) MarshalJSONTo(enc *jsontext.Encoder) error {
	stored := make([]*storedRecord, len(l))
	for i, r := range l {
		stored[i] = r.stored()
	}
	return json.MarshalEncode(enc, stored)
}

func (l *recordList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var stored []storedRecord
	if err := json.UnmarshalDecode(dec, &stored); err != nil {
		return err
	}
	for _, s := range stored {
		r := new(Record)
		if s.Meta != nil {
			r.Meta = *s.Meta
		}
		s.fill(r)
		*l = append(*l, r)
	}
	return nil
}
