package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/session"
	"pollux/internal/sys/parallel"
)

// entry is a log that a listing looks at.
type entry struct {
	ref     session.Ref
	path    string
	summary *session.Summary // nil if it is not listed
	err     error
}

// List implements [session.Reader].
func (s *Store) List(ctx context.Context, query session.Query) (session.Listing, error) {
	var listing session.Listing
	dirs := []string{s.projectDir(query.Project)}
	if query.Project == "" {
		var err error
		if dirs, err = s.projectDirs(); err != nil {
			return listing, fmt.Errorf("list sessions: %w", err)
		}
	}
	var entries []entry
	for _, dir := range dirs {
		files, err := readDir(dir)
		if err != nil {
			entries = append(entries, entry{path: dir, err: err})
		}
		for _, file := range files {
			if id, ok := idOf(file.Name()); ok {
				entries = append(entries, entry{ref: session.Ref{ID: id, Project: query.Project}, path: logPath(dir, id)})
			}
		}
	}
	s.summarizeAll(ctx, entries, query.Everything)
	copies := make(map[string]int, len(entries))
	for _, e := range entries {
		copies[e.ref.ID]++
	}
	for _, e := range entries {
		if e.summary != nil {
			foreign := query.Project != "" && e.summary.Project != query.Project
			if !foreign && copies[e.ref.ID] == 1 || s.isLive(e) {
				listing.Sessions = append(listing.Sessions, *e.summary)
			}
		} else if e.err != nil && !errors.Is(e.err, fs.ErrNotExist) {
			if pathErr, ok := errors.AsType[*fs.PathError](e.err); ok {
				e.err = pathErr.Err
			}
			listing.Damage = append(listing.Damage, session.Damage{Location: e.path, Cause: e.err.Error()})
		}
	}
	listing.Sessions = query.Page(listing.Sessions)
	return listing, ctx.Err()
}

// isLive reports whether a listed log is the one that its id opens, and no backup of that.
func (s *Store) isLive(e entry) bool {
	path, _ := s.find(e.ref)
	return path == e.path
}

func idOf(name string) (string, bool) {
	id := strings.TrimSuffix(strings.TrimPrefix(name, logPrefix), logSuffix)
	return id, session.ValidID(id) && filepath.Base(logPath("", id)) == name
}

func (s *Store) summarizeAll(ctx context.Context, entries []entry, everything bool) {
	parallel.Each(ctx, len(entries), len(entries), func(scan *scanner, i int) {
		if e := &entries[i]; e.err == nil {
			e.summary, e.err = s.summarize(scan, e, everything)
		}
	})
}

func (s *Store) summarize(scan *scanner, e *entry, everything bool) (*session.Summary, error) {
	f, size, err := openLog(e.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	log := &session.Log{Location: e.path}
	headEnd, err := scan.head(f, size, log)
	if err != nil {
		return nil, err
	}
	if !everything && (log.Header.Parent != "" || !slices.ContainsFunc(log.Records, (*session.Record).IsPrompt)) {
		return nil, nil
	}
	if err := scan.lastTurn(f, headEnd, size, log); err != nil {
		return nil, err
	}
	s.mendHeader(log, e.ref)
	summary := log.Summary()
	summary.State = s.state(summary.ID, log.Records)
	return &summary, nil
}

// window is how much of each end of a log is read at first.
const window = 8 << 10

// scanner reads the few lines of a log that decide its summary.
type scanner struct{ buffer []byte }

func (s *scanner) read(f io.ReaderAt, start, end int64) ([]byte, error) {
	s.buffer = slices.Grow(s.buffer[:0], int(end-start))[:end-start]
	_, err := f.ReadAt(s.buffer, start)
	return s.buffer, err
}

// head decodes a log up to its first prompt, and returns where that ends.
func (s *scanner) head(f io.ReaderAt, size int64, log *session.Log) (int64, error) {
	var offset int64
	for length := int64(window); offset < size; {
		end := min(offset+length, size)
		data, err := s.read(f, offset, end)
		if err != nil {
			return 0, err
		}
		if end < size {
			if data = data[:bytes.LastIndexByte(data, '\n')+1]; len(data) == 0 {
				length *= 4
			}
		}
		for line := range bytes.Lines(data) {
			isHeader := false
			if offset == 0 {
				log.Header, isHeader = session.DecodeHeader(line)
			}
			if offset += int64(len(line)); isHeader {
				continue
			}
			if r, _ := session.DecodeRecord(line); r != nil {
				if log.Records = append(log.Records, r); r.IsPrompt() {
					return offset, nil
				}
			}
		}
	}
	return offset, nil
}

// lastTurn goes back from end as far as a prompt, which repeats any earlier
// title, and adds the records that give the log its title, its state and its last change.
func (s *scanner) lastTurn(f io.ReaderAt, start, end int64, log *session.Log) error {
	head := len(log.Records)
	defer func() { slices.Reverse(log.Records[head:]) }()
	var dated, titled, stated bool
	for length := int64(window); end > start; length = min(2*length, max(length, 1<<20)) {
		from := max(end-length, start)
		data, err := s.read(f, from, end)
		if err != nil {
			return err
		}
		if from > start {
			if _, data, _ = bytes.Cut(data, []byte("\n")); len(data) == 0 {
				length *= 4
			}
		}
		for _, line := range slices.Backward(slices.Collect(bytes.Lines(data))) {
			if end -= int64(len(line)); dated && isBulk(line) {
				continue
			}
			if r, _ := session.DecodeRecord(line); r != nil {
				log.Records, dated = append(log.Records, r), dated || !r.Time.IsZero()
				_, states := session.StateAfter(r)
				titled, stated = titled || r.IsPrompt() || r.GivenTitle() != "", stated || states
				if dated && titled && stated {
					return nil
				}
			}
		}
	}
	return nil
}

// isBulk recognises answers, tool results and edits without decoding them.
// Text cannot pass for one, because its quotes are escaped.
func isBulk(line []byte) bool {
	start := line[:min(len(line), 160)]
	return bytes.Contains(start, []byte(`"type":"gemini"`)) ||
		bytes.Contains(start, []byte(`"content":[{"functionResponse":`)) ||
		bytes.Contains(start, []byte(`"$pollux":{"files":`)) ||
		bytes.Contains(start, []byte(`"$pollux":{"edit":`))
}
