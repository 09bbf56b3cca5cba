package files

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"pollux/internal/tool"
)

// digest tells one version of a file from another. It guards against accidents
// only, and every page of a file pays for all of it, so it is a fast checksum.
type digest struct {
	size int
	sum  uint32
}

func (d *digest) Write(p []byte) (int, error) {
	d.size, d.sum = d.size+len(p), crc32.Update(d.sum, crc32.IEEETable, p)
	return len(p), nil
}

func (d *digest) String() string { return fmt.Sprintf("%d-%08x", d.size, d.sum) }

func digestOf(data []byte) string { return (&digest{len(data), crc32.ChecksumIEEE(data)}).String() }

// unseenOf returns, for each version of a file that the model has met, the ranges that it has not been shown.
func unseenOf(seen []tool.Sight, path string) map[string][][2]int64 {
	versions := map[string][][2]int64{}
	for _, s := range seen {
		if s.Path != path {
			continue
		}
		if old, met := versions[s.EditOf]; s.EditOf != "" && (!met || len(old) > 0) {
			s.Unseen = [][2]int64{{0, 1 << 62}}
		}
		if earlier, met := versions[s.Digest]; met {
			s.Unseen = intersect(earlier, s.Unseen)
		}
		versions[s.Digest] = s.Unseen
	}
	return versions
}

func intersect(a, b [][2]int64) (both [][2]int64) {
	for len(a) > 0 && len(b) > 0 {
		if start, end := max(a[0][0], b[0][0]), min(a[0][1], b[0][1]); start < end {
			both = append(both, [2]int64{start, end})
		}
		if a[0][1] < b[0][1] {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// checkSeenWhole fails unless the model has been shown all of the text that it would overwrite.
func (e *edit) checkSeenWhole(seen []tool.Sight) error {
	text, versions := e.overwritten, unseenOf(seen, e.Path)
	unseen, met := versions[digestOf(e.Before)]
	switch {
	case text == "" || met && len(unseen) == 0:
		return nil
	case e.isNotebook:
		return fmt.Errorf("%s is a notebook, and writing it whole would lose what you were not shown; edit its cells with replace", e.name)
	case len(versions) == 0:
		return fmt.Errorf("%s exists and you have not read it, so nothing was written; read it with read_file first, or change a part with replace", e.name)
	case !met:
		return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again and keep those changes, or use replace", e.name)
	}
	line := 1 + strings.Count(text[:max(0, min(unseen[0][0], int64(len(text))))], "\n")
	return fmt.Errorf("you have read only part of %s, so nothing was written; use replace, or first read the rest, from line %d", e.name, line)
}

// checkNothingMasked fails if the text to overwrite holds a secret, which the model was shown only as a mark.
func (f *Files) checkNothingMasked(e *edit, seen []tool.Sight, secretFiles []string) error {
	if e.overwritten == "" {
		return nil
	}
	version := digestOf(e.Before)
	if slices.ContainsFunc(seen, func(s tool.Sight) bool { return s.Wrote && s.EditOf == "" && s.Path == e.Path && s.Digest == version }) {
		return nil
	}
	if f.secrets().Refresh(secretFiles...); f.secrets().Masker.Mask(e.overwritten) == e.overwritten {
		return nil
	}
	return fmt.Errorf("%s holds a secret that you were not shown and that would be lost, so nothing was written; "+
		"use replace on the text around it, or a command to change the secret itself", e.name)
}

// checkNotLossy fails if an edit saves what stood for undecodable bytes of any file.
func (e *edit) checkNotLossy(seen []tool.Sight) error {
	if e.adds("\ufffd") && slices.ContainsFunc(seen, func(s tool.Sight) bool { return s.Lossy }) {
		return errors.New("the new text holds \ufffd, which stood for bytes that are not UTF-8, so nothing was written; " +
			"copy such a file with the shell, and write an escape if you mean the character itself")
	}
	return nil
}
