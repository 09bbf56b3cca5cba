package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"pollux/internal/session"
)

// tail keeps no file open, which on Windows would get in the writer's way.
type tail struct {
	store  *Store
	ref    session.Ref
	path   string
	offset int64 // in the log
	// journal is as it was last read, and pieces are what it held.
	journal []byte
	pieces  []*session.Record
}

func (r relay) Tail(ref session.Ref) session.Tail { return &tail{store: r.Store, ref: ref} }

func (t *tail) Next(context.Context) (growth session.Growth, err error) {
	if t.path == "" {
		if t.path, err = t.store.find(t.ref); err != nil {
			return growth, err
		}
	}
	growth.Attended = t.store.attended(t.ref.ID)
	// The journal comes first, so that the log has all that came before the draft.
	journal, err := wholeLines(journalOf(t.path), 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // the latter is Windows deleting it
		return growth, fmt.Errorf("read the session: %w", err)
	}
	added, grew := bytes.CutPrefix(journal, t.journal)
	if t.journal = journal; !grew {
		t.pieces = nil
	}
	if len(added) > 0 {
		t.pieces = append(t.pieces, decodeLines(added)...)
		growth.Draft = session.FoldDraft(t.pieces)
	}
	lines, err := wholeLines(t.path, t.offset)
	if err != nil {
		return growth, openFailure(err)
	}
	t.offset, growth.Records = t.offset+int64(len(lines)), decodeLines(lines)
	return growth, nil
}

// wholeLines returns a file from offset on, without a line that is still being written.
func wholeLines(path string, offset int64) ([]byte, error) {
	f, size, err := openLog(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, max(size-offset, 0))
	n, err := f.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:bytes.LastIndexByte(data[:n], '\n')+1], nil
}

func decodeLines(lines []byte) (records []*session.Record) {
	for line := range bytes.Lines(lines) {
		if r, err := session.DecodeRecord(line); err == nil && r != nil {
			records = append(records, r)
		}
	}
	return records
}
