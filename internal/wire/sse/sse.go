// Package sse reads server-sent events, as model APIs send them.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge reports an event over the limit.
var ErrTooLarge = errors.New("an event is too large")

// A server holds a buffer for each live turn, so only a fast stream gets a large one.
const smallBuffer, largeBuffer = 4 << 10, 64 << 10

// Read passes each event's data to handle until r ends or either fails. The
// data, of at most limit bytes, is valid only during the call. Read takes more
// from r only when it has no whole event left.
//
// It departs from the standard in two ways, because Google reports a failure in
// mid-stream as bare JSON: such text is an event too, and so is whatever
// remains when the stream ends.
func Read(r io.Reader, limit int, handle func(data []byte) error) error {
	in := bufio.NewReaderSize(r, smallBuffer)
	var e event
	for first := true; ; first = false {
		if in.Buffered() > smallBuffer/2 {
			in = bufio.NewReaderSize(in, largeBuffer) // the same, if it is that large already
		}
		line, err := readLine(in, limit)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if e.add(line); len(e.data) > limit {
			return ErrTooLarge
		}
		if len(line) == 0 || err != nil {
			if data := bytes.TrimSpace(e.data); len(data) > 0 {
				if err := handle(data); err != nil {
					return err
				}
			}
			e = event{data: e.data[:0]}
		}
		if err != nil {
			return nil
		}
	}
}

type event struct {
	data []byte
	bare bool
}

func (e *event) add(line []byte) {
	value, isData := bytes.CutPrefix(line, []byte("data:"))
	if isData {
		value = bytes.TrimPrefix(value, []byte(" "))
	} else if len(line) > 0 && (line[0] == '{' || line[0] == '[') {
		e.bare = true
	}
	if isData || e.bare {
		e.data = append(append(e.data, value...), '\n')
	}
}

func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	line, err := in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		var long bytes.Buffer
		for long.Write(line); errors.Is(err, bufio.ErrBufferFull); long.Write(line) {
			if long.Len() > limit {
				return nil, ErrTooLarge
			}
			line, err = in.ReadSlice('\n')
		}
		line = long.Bytes()
	}
	return bytes.TrimRight(line, "\r\n"), err
}
