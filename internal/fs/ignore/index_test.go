package ignore

import (
	"strings"
	"testing"
)

func FuzzParseIndex(f *testing.F) {
	entry := strings.Repeat("\x00", 60) + "\x00\x01"
	f.Add([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + entry + "a\x00checksum"))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x02" + entry + "\x00a\x00" + entry + "\x01b\x00checksum"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range parseIndex(data, 20) {
			if strings.Contains(path, "\x00") {
				t.Errorf("got %q", path)
			}
		}
	})
}
