package jsonl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"pollux/internal/session"
)

// Lock implements [session.Store].
func (s *Store) Lock(_ context.Context, ref session.Ref, seen session.Position) (session.Writer, *session.Log, error) {
	path, err := s.find(ref)
	if err != nil {
		return nil, nil, err
	}
	f, err := openLocked(s.disk, path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return nil, nil, openFailure(err)
	}
	w := &writer{log: f, size: f.info.Size(), journal: journal{disk: s.disk, path: journalOf(path)}}
	log, err := s.takeOver(w, ref, seen)
	if err != nil {
		w.Close()
		return nil, nil, err
	}
	return w, log, nil
}

// takeOver deals with what earlier writers left behind.
func (s *Store) takeOver(w *writer, ref session.Ref, seen session.Position) (*session.Log, error) {
	if err := s.finishCreating(w.log.path, ref.ID); err != nil {
		return nil, fmt.Errorf("open the session: %w", err)
	}
	header, headerErr := readHeader(w.log, w.size)
	if header.Version > session.Version {
		return nil, session.ErrNewer
	}
	pieces, damage, journalErr := readJournal(w.journal.path)
	if err := cmp.Or(headerErr, journalErr, w.checkTail()); err != nil {
		return nil, fmt.Errorf("read the session: %w", err)
	}
	upToDate := func() bool { return seen != session.Unknown && seen == w.End() }
	if upToDate() && len(pieces) == 0 {
		return nil, nil
	}
	log, err := s.decode(w.log, w.size, w.log.path, ref, true, pieces)
	if err != nil {
		return nil, fmt.Errorf("read the session: %w", err)
	}
	log.Damage = append(log.Damage, damage...)
	if draft := log.AddDraft(pieces); draft != nil {
		if err := w.Append(draft); err != nil {
			return nil, fmt.Errorf("save the session's unfinished message: %w", err)
		}
		log.End = w.End()
	}
	w.journal.discard()
	if upToDate() {
		return nil, nil
	}
	return log, nil
}

// readHeader returns an empty header for a damaged one.
func readHeader(f io.ReaderAt, size int64) (session.Header, error) {
	// Only a folder's name can make a header long, and this holds any.
	const limit = 256 << 10
	for _, length := range []int64{1 << 10, limit} {
		line, err := session.NewLineReader(f, 0, min(size, length)).Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return session.Header{}, err
		}
		if header, ok := session.DecodeHeader(line); ok {
			return header, nil
		}
	}
	return session.Header{}, nil
}

// writer refuses everything after a failure, so that no record ever follows a
// gap, and a sync that lost data is never followed by one that reports success.
type writer struct {
	log     *lockedFile
	size    int64
	torn    bool // the log does not end with a newline
	journal journal
	failure atomic.Pointer[error]
}

func (w *writer) checkTail() error {
	if w.size == 0 {
		return nil
	}
	var last [1]byte
	_, err := w.log.ReadAt(last[:], w.size-1)
	w.torn = last[0] != '\n'
	return err
}

func (w *writer) Append(records ...*session.Record) error {
	var lines []byte
	if w.torn {
		lines = append(lines, '\n')
	}
	lines, err := session.AppendLines(lines, records...)
	if err != nil {
		return err
	}
	err = w.do(func() error {
		_, err := w.log.Write(lines)
		return err
	})
	if err != nil {
		return err
	}
	w.size, w.torn = w.size+int64(len(lines)), false
	if w.journal.id != "" && slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID == w.journal.id }) {
		w.journal.discard()
	}
	return nil
}

func (w *writer) Draft(piece *session.Record) error {
	line, err := session.AppendLines(nil, piece)
	if err != nil {
		return err
	}
	return w.do(func() error { return w.journal.add(piece, line) })
}

func (w *writer) Sync() error { return w.do(w.log.Sync) }

// do makes a change unless an earlier one failed or the log is gone.
func (w *writer) do(change func() error) error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	err := w.log.checkName()
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("another program removed or replaced %s", w.log.path)
	} else if err == nil {
		err = change()
	}
	if err != nil {
		w.failure.Store(&err)
	}
	return err
}

func (w *writer) End() session.Position {
	if w.failure.Load() != nil {
		return session.Unknown
	}
	return session.Position(w.size)
}

func (w *writer) Close() error { return cmp.Or(w.journal.close(), w.log.Close()) }
