package jsonl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"pollux/internal/session"
)

// find returns the path of a session's live log, which backups may share a name with.
func (s *Store) find(ref session.Ref) (string, error) {
	if !session.ValidID(ref.ID) {
		return "", session.ErrNotFound
	}
	first := logPath(s.projectDir(ref.Project), ref.ID)
	if s.isOriginal(first) {
		return first, nil
	}
	var paths []string
	dirs, doubt := s.projectDirs()
	for _, dir := range dirs {
		path := logPath(dir, ref.ID)
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			doubt = err
		}
	}
	switch {
	case len(paths) == 1:
		return paths[0], nil
	case len(paths) > 1:
		return s.liveAmong(paths), nil
	case doubt != nil:
		return "", fmt.Errorf("look for the session: %w", doubt)
	}
	return "", session.ErrNotFound
}

// isOriginal reports whether a log lies where it was created.
func (s *Store) isOriginal(path string) bool {
	f, size, err := openLog(path)
	if err != nil {
		return false
	}
	defer f.Close()
	header, _ := readHeader(f, size)
	return header.ID != "" && s.projectDir(header.Project) == filepath.Dir(path)
}

// liveAmong chooses the original, unless the session was moved and went on in a
// copy. Logs only grow, so of mere copies the longest is the live one.
func (s *Store) liveAmong(paths []string) string {
	original, longest := "", paths[0]
	for _, path := range paths {
		if s.isOriginal(path) {
			original = path
		}
		if sizeOf(path) > sizeOf(longest) {
			longest = path
		}
	}
	if original == "" || sizeOf(longest) > sizeOf(original) && s.lastChange(longest).After(s.lastChange(original)) {
		return longest
	}
	return original
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

// lastChange goes by the records, as copying gives a file a new time.
func (s *Store) lastChange(path string) time.Time {
	summary, err := s.summarize(new(scanner), &entry{path: path}, true)
	if err != nil {
		return time.Time{}
	}
	return summary.Updated
}
