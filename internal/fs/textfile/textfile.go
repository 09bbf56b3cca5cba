// Package textfile reads the files that people write to configure Pollux, and
// saves the small ones that it writes itself.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limit is the size of the largest file that Read accepts.
const Limit = 16 << 20

// buffers hold files until they are decoded. A start reads dozens, and fresh memory is slow.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Read returns a regular file's text as UTF-8 with LF line ends, however an
// editor saved it.
func Read(path string) ([]byte, error) {
	// O_NONBLOCK keeps a pipe from hanging the open, and saves Go five system calls.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > Limit {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, Limit>>20)
	}
	raw := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(raw)
	raw.Reset()
	raw.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := raw.ReadFrom(io.LimitReader(file, Limit)); err != nil {
		return nil, err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data, nil
}
