// Package textfile reads the files that people write to configure Pollux.
package textfile

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limit is the size of the largest file that Read accepts.
const Limit = 16 << 20

// Read returns a regular file's text as UTF-8 with LF line ends, however an
// editor saved it.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > Limit {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, Limit>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}
