package geminicli

import (
	"bytes"
	"index/suffixarray"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pollux/internal/session"
)

// A file's name starts with a time, so finding an id takes every name in its
// folder. They are remembered for as long as the folder's time stays the same.
const (
	// settleTime is the coarsest clock of a file system. A folder that changed
	// more recently could change again without showing it.
	settleTime = 2 * time.Second
	// cacheFrom is the number of files from which a cache beats reading the folder.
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
	version := strconv.FormatInt(info.ModTime().UnixNano(), 10) + " " + strconv.FormatInt(info.Size(), 10) + "\n"
	if known := s.nameLists[dir]; known != nil && (known.version == version || time.Since(known.read) < tolerance) {
		return known, nil
	}
	list := &nameList{version: version, read: time.Now()}
	if list.names = s.cachedNames(dir, version); list.names == nil {
		entries, err := readNames(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range entries {
			if strings.HasPrefix(name, "session-") && (strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".jsonl")) {
				list.names = append(append(list.names, name...), '/')
			}
		}
		if list.read.Sub(info.ModTime()) < settleTime {
			list.version = ""
		} else if len(entries) >= cacheFrom {
			s.cacheNames(dir, list)
		}
	}
	s.nameLists[dir] = list
	return list, nil
}

func (s *Store) cachePath(dir string) string {
	return filepath.Join(s.CacheDir, "gemini-chats-"+session.ProjectHash(dir)[:16])
}

// cacheEnd shows that a cache was written whole.
const cacheEnd = "/\n"

func (s *Store) cachedNames(dir, version string) []byte {
	if s.CacheDir == "" {
		return nil
	}
	data, _ := os.ReadFile(s.cachePath(dir))
	names, current := bytes.CutPrefix(data, []byte(version))
	if !current || !bytes.HasSuffix(names, []byte(cacheEnd)) {
		return nil
	}
	return names[:len(names)-1]
}

// cacheNames may fail: the next process then reads the folder too.
func (s *Store) cacheNames(dir string, list *nameList) {
	if s.CacheDir == "" || os.MkdirAll(s.CacheDir, 0o700) != nil {
		return
	}
	f, err := os.CreateTemp(s.CacheDir, "new-")
	if err != nil {
		return
	}
	_, err = f.WriteString(list.version + string(list.names) + "\n")
	if f.Close() != nil || err != nil || os.Rename(f.Name(), s.cachePath(dir)) != nil {
		_ = os.Remove(f.Name())
	}
}
