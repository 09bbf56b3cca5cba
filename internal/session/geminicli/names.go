package geminicli

import (
	"bytes"
	"fmt"
	"index/suffixarray"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/fs/textfile"
	"pollux/internal/session"
)

// A file's name starts with a time, so finding an id takes every name in its
// folder. They are remembered for as long as the folder's time stays the same.
const (
	// settleTime is the coarsest clock of a file system. A folder that changed
	// more recently could change again without showing it.
	settleTime = 2 * time.Second
	// bulkTolerance spares a command that goes through many sessions from reading
	// a folder again for each, when that folder keeps changing.
	bulkTolerance = time.Second
	// cacheFrom is how many names must have been read for the cache to be worth writing.
	cacheFrom = 200
)

// nameList is the session files of a folder.
type nameList struct {
	version string // of the folder, or empty if it had not settled
	names   []byte // each ends with a slash, which none can hold
	read    time.Time
	lookups int
	index   *suffixarray.Index // of names, for a command that goes through every session
}

// with returns the names that contain mark.
func (l *nameList) with(mark string) []string {
	const indexAfter = 100 // lookups, which by then have cost as much as an index
	if l.lookups++; l.lookups == indexAfter {
		l.index = suffixarray.New(l.names)
	}
	var offsets []int
	if l.index != nil {
		offsets = l.index.Lookup([]byte(mark), -1)
	}
	for from := 0; l.index == nil; from++ {
		at := bytes.Index(l.names[from:], []byte(mark))
		if at < 0 {
			break
		}
		from += at
		offsets = append(offsets, from)
	}
	names := make([]string, len(offsets))
	for i, at := range offsets {
		names[i] = string(l.names[bytes.LastIndexByte(l.names[:at], '/')+1 : at+bytes.IndexByte(l.names[at:], '/')])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// idMark returns what the names of a session's files contain.
func idMark(id string) string { return "-" + id[:min(len(id), 8)] }

// files returns the paths of the project's session files whose names contain
// mark, in the order in which later ones win. Those made in the last
// tolerance may be missing.
func (s *Store) files(p project, mark string, tolerance time.Duration) ([]string, []session.Damage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var paths []string
	var damage []session.Damage
	for _, dir := range p.chats {
		list, err := s.names(dir, tolerance)
		if err == nil {
			for _, name := range list.with(mark) {
				paths = append(paths, dir+string(filepath.Separator)+name)
			}
		} else if unlessAbsent(err) != nil {
			damage = append(damage, damageOf(dir, err))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return paths, damage
}

func (s *Store) names(dir string, tolerance time.Duration) (*nameList, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	version := fmt.Sprint(info.ModTime().UnixNano(), info.Size())
	if s.nameLists == nil {
		s.nameLists = s.loadNames()
	}
	if known := s.nameLists[dir]; known != nil && (known.version == version || time.Since(known.read) < tolerance) {
		return known, nil
	}
	list := &nameList{read: time.Now()}
	entries, err := readNames(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range entries {
		if strings.HasPrefix(name, "session-") && (strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".jsonl")) {
			list.names = append(append(list.names, name...), '/')
		}
	}
	if list.read.Sub(info.ModTime()) >= settleTime {
		list.version, s.unsaved = version, s.unsaved+len(entries)
	}
	s.nameLists[dir] = list
	return list, nil
}

// The cache holds the path, version and names of each folder, each followed by a NUL.
func (s *Store) cachePath() string { return filepath.Join(s.CacheDir, "gemini-chats") }

func (s *Store) loadNames() map[string]*nameList {
	lists := map[string]*nameList{}
	if s.CacheDir == "" {
		return lists
	}
	data, _ := os.ReadFile(s.cachePath())
	for fields := bytes.Split(data, []byte{0}); len(fields) > 3; fields = fields[3:] {
		if names := fields[2]; len(names) == 0 || names[len(names)-1] == '/' {
			lists[string(fields[0])] = &nameList{version: string(fields[1]), names: names}
		}
	}
	return lists
}

// saveNames may fail: the next process then reads the folders too.
func (s *Store) saveNames() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved < cacheFrom || s.CacheDir == "" {
		return
	}
	s.unsaved = 0
	var data []byte
	for dir, list := range s.nameLists {
		data = fmt.Appendf(data, "%s\x00%s\x00%s\x00", dir, list.version, list.names)
	}
	_ = textfile.Replace(s.cachePath(), data, textfile.Private)
}
