package session

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"pollux/internal/sys/parallel"
)

const (
	lineBuffer = 32 << 10
	// A log is decoded in stretches, side by side. Each decoder may hold a copy of
	// its longest line, so their number bounds the extra memory.
	bytesPerDecoder = 96 << 10
	maxDecoders     = 4
	// With several stretches each, decoders end together though one starts late.
	stretchesPerDecoder = 4
)

// AppendLines encodes records onto the end of dst, one a line.
func AppendLines(dst []byte, records ...*Record) ([]byte, error) {
	for _, r := range records {
		var err error
		if r.Recap != nil {
			dst, err = appendRecap(dst, r.Recap)
		} else {
			dst, err = appendLine(dst, r.stored())
		}
		if err != nil {
			return nil, fmt.Errorf("encode a record: %w", err)
		}
	}
	return dst, nil
}

// EncodeLog writes a whole log. Each write to w holds whole lines.
func EncodeLog(w io.Writer, header Header, records []*Record) error {
	lines, err := appendLine(nil, header)
	if err != nil {
		return fmt.Errorf("encode a header: %w", err)
	}
	for _, r := range records {
		if len(lines) >= 8*lineBuffer {
			if _, err := w.Write(lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
		if lines, err = AppendLines(lines, r); err != nil {
			return err
		}
	}
	_, err = w.Write(lines)
	return err
}

// DecodeHeader decodes a log's first line, and reports whether it is a header.
func DecodeHeader(line []byte) (Header, bool) {
	var header Header
	if decodeLine(bytes.TrimPrefix(line, []byte("\uFEFF")), &header) != nil || header.ID == "" {
		return Header{}, false
	}
	return header, true
}

// DecodeRecord decodes any later line. The record is nil if the line is blank,
// a recap, or of a kind that this build does not know.
func DecodeRecord(line []byte) (*Record, error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil, nil
	} else if IsRecap(line) {
		return nil, checkRecap(line)
	}
	r := new(Record)
	stored := storedRecord{Meta: &r.Meta}
	if err := decodeLine(line, &stored); err != nil {
		if errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) {
			err = errors.New("the line is incomplete")
		}
		return nil, err
	}
	stored.fill(r)
	if r.ID == "" && r.RewindTo == "" && r.Note == nil {
		return nil, nil
	}
	return r, nil
}

// DecodeLog reads the first size bytes of a log and fails only if r does. Lines
// that cannot be decoded become Damage; if the header is one, it is left empty.
// The caller sets End.
func DecodeLog(r io.ReaderAt, size int64, location string) (*Log, error) {
	log, err := DecodeLines(r, 0, size, location)
	if err == nil && log.Header.ID == "" && (len(log.Damage) == 0 || log.Damage[0].Line != 1) {
		log.Damage = slices.Insert(log.Damage, 0, Damage{Location: location, Line: 1, Cause: "the header is missing"})
	}
	return log, err
}

// DecodeLines is [DecodeLog] for the lines from the offset start on, which it counts from there.
func DecodeLines(r io.ReaderAt, start, size int64, location string) (*Log, error) {
	length := size - start
	decoders := int(min(length/bytesPerDecoder+1, maxDecoders))
	n := 1 + (decoders-1)*stretchesPerDecoder
	stretches, errs := make([]stretch, n), make([]error, n)
	edge := func(i int) int64 { return start + length*int64(i)/int64(n) }
	parallel.Each(context.Background(), n, decoders, func(lines *LineReader, i int) {
		lines.reset(r, max(edge(i)-1, 0), size)
		errs[i] = stretches[i].decode(lines, edge(i), edge(i+1))
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}

	log := &Log{Header: stretches[0].header, Location: location}
	lines := 0
	for _, s := range stretches {
		log.Records, log.RecapBytes = append(log.Records, s.records...), log.RecapBytes+s.recapBytes
		for _, damage := range s.damage {
			log.Damage = append(log.Damage, Damage{Location: location, Line: lines + damage.Line, Cause: damage.Cause})
		}
		lines += s.lines
	}
	return log, nil
}

// stretch holds the lines that start within a range of a log.
type stretch struct {
	header  Header
	records []*Record
	damage  []Damage // with lines counted from the stretch's first

	lines, recapBytes int
}

// decode takes a reader that stands at the byte before start, if there is one.
func (s *stretch) decode(lines *LineReader, start, end int64) error {
	if start > 0 {
		// The line that holds the byte before start belongs to an earlier stretch.
		if _, err := lines.skip(end); err != nil {
			return err
		}
	}
	for lines.offset < end {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		if s.lines++; start == 0 && s.lines == 1 {
			var ok bool
			if s.header, ok = DecodeHeader(line); ok {
				continue
			}
		}
		if IsRecap(line) {
			s.recapBytes += len(line)
		}
		if record, err := DecodeRecord(line); err != nil {
			s.damage = append(s.damage, Damage{Line: s.lines, Cause: err.Error()})
		} else if record != nil {
			s.records = append(s.records, record)
		}
	}
	return nil
}

// LineReader reads lines of any length in no more memory than the longest needs.
type LineReader struct {
	source       io.ReaderAt
	buffer       *bufio.Reader
	offset, size int64
	long         []byte
}

// NewLineReader returns a reader of the lines in r between offset and size.
func NewLineReader(r io.ReaderAt, offset, size int64) *LineReader {
	l := &LineReader{buffer: bufio.NewReaderSize(nil, int(min(size-offset+1, lineBuffer)))}
	l.reset(r, offset, size)
	return l
}

// reset keeps the buffers.
func (l *LineReader) reset(r io.ReaderAt, offset, size int64) {
	if l.buffer == nil {
		l.buffer = bufio.NewReaderSize(nil, lineBuffer)
	}
	l.buffer.Reset(io.NewSectionReader(r, offset, size-offset))
	l.source, l.offset, l.size = r, offset, size
}

// Next returns a line with its newline, if it has one, or io.EOF after the
// last. The line is valid until the next call.
func (l *LineReader) Next() ([]byte, error) {
	start := l.offset
	if start >= l.size {
		return nil, io.EOF
	}
	line, err := l.skip(l.size)
	if length := int(l.offset - start); err == nil && length > len(line) {
		// Reading a long line again is cheaper than growing a buffer along it.
		l.long = slices.Grow(l.long[:0], length)[:length]
		line = l.long
		_, err = l.source.ReadAt(line, start)
	}
	return line, err
}

// skip passes a line, or stops within it once beyond limit, and returns as much
// of the end as the buffer holds.
func (l *LineReader) skip(limit int64) ([]byte, error) {
	for {
		piece, err := l.buffer.ReadSlice('\n')
		l.offset += int64(len(piece))
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			if l.offset > limit {
				return piece, nil
			}
		case errors.Is(err, io.EOF) && l.offset < l.size:
			return nil, io.ErrUnexpectedEOF
		case errors.Is(err, io.EOF):
			return piece, nil
		default:
			return piece, err
		}
	}
}
