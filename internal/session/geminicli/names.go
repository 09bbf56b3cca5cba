package geminicli

import (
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
	names   string // each ends with a slash, which none can hold
	read    time.Time
}

// idMark returns what the names of a session's files contain.
func idMark(id string) string { return "-" + id[:min(len(id), 8)] }

// files returns the paths of the project's session files whose names contain
// mark, in the order in which later ones win. Those made in the last
// tolerance may be missing.
func (s *Store) files(p project, mark string, tolerance time.Duration) ([]string, []session.Damage) {
	var paths []string
	var damage []session.Damage
	for _, dir := range p.chats {
		names, err := s.names(dir, tolerance)
		if err != nil {
			damage = append(damage, damageOf(dir, err))
		}
		for at := strings.Index(names, mark); at >= 0; at = strings.Index(names, mark) {
			start, end := strings.LastIndexByte(names[:at], '/')+1, at+strings.IndexByte(names[at:], '/')
			paths, names = append(paths, dir+string(filepath.Separator)+names[start:end]), names[end+1:]
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return paths, damage
}

func (s *Store) names(dir string, tolerance time.Duration) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", unlessAbsent(err)
	}
	version := strconv.FormatInt(info.ModTime().UnixNano(), 10) + " " + strconv.FormatInt(info.Size(), 10) + "\n"
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.nameLists[dir]; ok && (known.version == version || time.Since(known.read) < tolerance) {
		return known.names, nil
	}
	list := nameList{version: version, read: time.Now()}
	if list.names = s.cachedNames(dir, version); list.names == "" {
		entries, err := readNames(dir)
		if err != nil {
			return "", err
		}
		entries = slices.DeleteFunc(entries, func(name string) bool {
			return !strings.HasPrefix(name, "session-") || !strings.HasSuffix(name, ".json") && !strings.HasSuffix(name, ".jsonl")
		})
		list.names = strings.Join(append(entries, ""), "/")
		if list.read.Sub(info.ModTime()) < settleTime {
			list.version = ""
		} else if len(entries) >= cacheFrom {
			s.cacheNames(dir, list)
		}
	}
	s.nameLists[dir] = list
	return list.names, nil
}

func (s *Store) cachePath(dir string) string {
	return filepath.Join(s.CacheDir, "gemini-chats-"+session.ProjectHash(dir)[:16])
}

// cacheEnd shows that a cache was written whole.
const cacheEnd = "/\n"

func (s *Store) cachedNames(dir, version string) string {
	if s.CacheDir == "" {
		return ""
	}
	data, _ := os.ReadFile(s.cachePath(dir))
	names, current := strings.CutPrefix(string(data), version)
	if !current || !strings.HasSuffix(names, cacheEnd) {
		return ""
	}
	return strings.TrimSuffix(names, "\n")
}

// cacheNames may fail: the next process then reads the folder too.
func (s *Store) cacheNames(dir string, list nameList) {
	if s.CacheDir == "" || os.MkdirAll(s.CacheDir, 0o700) != nil {
		return
	}
	f, err := os.CreateTemp(s.CacheDir, "new-")
	if err != nil {
		return
	}
	_, err = f.WriteString(list.version + list.names + "\n")
	if f.Close() != nil || err != nil || os.Rename(f.Name(), s.cachePath(dir)) != nil {
		_ = os.Remove(f.Name())
	}
}
