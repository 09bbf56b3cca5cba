package geminicli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"pollux/internal/fs/textfile"
	"pollux/internal/session"
	"pollux/internal/sys/parallel"
	"pollux/internal/wire/jsonx"
)

const (
	maxReaders = 8 // each holds a whole file
	// A project's entries are cached once a listing has read cacheFrom files, or this many bytes.
	cacheFromBytes = 8 << 20
)

// entry is all that a listing keeps of a file, so that its memory does not
// depend on the size of the conversations.
type entry struct {
	session.Summary
	Listed bool   `json:"listed,omitzero"`
	Fault  string `json:"fault,omitzero"`
	// Stamp is the file's size and time, if any change to it would show in those.
	Stamp [2]int64 `json:"stamp"`
}

// entriesOf leaves an entry empty for a subagent's file, for one that vanishes,
// and for the rest once ctx ends. It reads only the files that the cache lacks.
func (s *Store) entriesOf(ctx context.Context, paths []string, root string) []entry {
	cached, entries := s.loadEntries(root), make([]entry, len(paths))
	var current, files, size atomic.Int64
	parallel.Each(ctx, len(paths), maxReaders, func(buffer *bytes.Buffer, i int) {
		path, e := paths[i], &entries[i]
		if known := cached[path]; known != nil {
			defer func() {
				if e.Title == known.Title {
					current.Add(1)
				}
			}()
			if info, err := os.Stat(path); err == nil && stampOf(info) == known.Stamp {
				*e = *known
				return
			}
		}
		if info, err := readInto(buffer, path); err == nil {
			if t := skim(path, buffer.Bytes()); !t.subagent || t.fault() != "" {
				*e = t.entry(root)
			}
			// The legacy format is rewritten, and so may change at the same size within one tick of the clock.
			if e.Location = path; strings.HasSuffix(path, ".jsonl") || time.Since(info.ModTime()) >= settleTime {
				e.Stamp = stampOf(info)
			}
			files.Add(1)
			size.Add(info.Size())
		} else if unlessAbsent(err) != nil {
			e.Location, e.Fault = path, damageOf(path, err).Cause
		}
	})
	// A title that is gone from the files must go too.
	if ctx.Err() == nil && (files.Load() >= cacheFrom || size.Load() >= cacheFromBytes || int(current.Load()) < len(cached)) {
		s.saveEntries(root, entries)
	}
	return entries
}

func stampOf(info os.FileInfo) [2]int64 { return [2]int64{info.Size(), info.ModTime().UnixNano()} }

const entriesPrefix = "gemini-list-"

// The cache of a project is a line with a checksum, and then its entries. It is
// the same whether the project is known by its folder or only by the hash of that.
func (s *Store) entriesPath(root string) string {
	name := filepath.Base(root)
	if root != s.folder(name) {
		name = session.ProjectHash(root)
	}
	return filepath.Join(s.CacheDir, entriesPrefix+name)
}

// dropEntriesBut deletes the caches of all other projects.
func (s *Store) dropEntriesBut(projects []project) {
	kept := map[string]bool{}
	for _, p := range projects {
		kept[s.entriesPath(p.root)] = true
	}
	names, _ := readNames(s.CacheDir)
	for _, name := range names {
		if path := filepath.Join(s.CacheDir, name); strings.HasPrefix(name, entriesPrefix) && !kept[path] {
			_ = os.Remove(path) // the next listing tries again
		}
	}
}

// entriesHead has a number to raise whenever a file would give another entry than before.
func entriesHead(data []byte) string { return fmt.Sprintf("1 %08x", crc32.ChecksumIEEE(data)) }

func (s *Store) loadEntries(root string) map[string]*entry {
	if s.CacheDir == "" {
		return nil
	}
	data, _ := os.ReadFile(s.entriesPath(root))
	var entries []entry
	if head, data, _ := bytes.Cut(data, []byte("\n")); len(data) == 0 || string(head) != entriesHead(data) || jsonx.Unmarshal(data, &entries) != nil {
		return nil
	}
	byPath := make(map[string]*entry, len(entries))
	for i := range entries {
		entries[i].Project = root
		byPath[entries[i].Location] = &entries[i]
	}
	return byPath
}

// saveEntries may fail: the next listing then reads the files too.
func (s *Store) saveEntries(root string, entries []entry) {
	stamped := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Stamp == [2]int64{} })
	if data, err := jsonx.Marshal(stamped); err == nil && s.CacheDir != "" {
		_ = textfile.Replace(s.entriesPath(root), append([]byte(entriesHead(data)+"\n"), data...), textfile.Private)
	}
}

// remove deletes a session's files, those of its subagents, and the cache that has its title.
func (s *Store) remove(src *source) error {
	var errs []error
	for _, path := range src.paths {
		errs = append(errs, os.RemoveAll(filepath.Join(filepath.Dir(path), src.id)), unlessAbsent(os.Remove(path)))
	}
	if s.CacheDir != "" {
		errs = append(errs, unlessAbsent(os.Remove(s.entriesPath(src.root))))
	}
	return errors.Join(errs...)
}
