package jsonl

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"pollux/internal/session"
)

const (
	tempSuffix = ".new"
	// journalLimit is the size at which the replaced pieces of a tool result are dropped.
	journalLimit = 256 << 10
)

func journalOf(logPath string) string { return strings.TrimSuffix(logPath, logSuffix) + ".draft" }

// journal holds the pieces of the message in flight, one a line. It is never
// synced: no finished turn depends on it.
type journal struct {
	disk disk
	path string
	file file   // nil while there is no draft
	id   string // of the draft
	size int
}

func (j *journal) add(piece *session.Record, line []byte) error {
	replaces := piece.Type != session.TypeModel || piece.ID != j.id
	if j.file != nil && replaces && j.size > journalLimit && j.startOver(line) == nil {
		j.id = piece.ID
		return nil
	}
	if j.file == nil {
		f, err := j.disk.Open(j.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return err
		}
		j.file, j.size = f, 0
	}
	j.id, j.size = piece.ID, j.size+len(line)
	_, err := j.file.Write(line)
	return err
}

// startOver swaps the journal for one of a single line, so that it is never
// empty. If that fails, as on Windows beside a reader, the old one still serves.
func (j *journal) startOver(line []byte) error {
	temp := j.path + tempSuffix
	f, err := j.disk.Open(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if _, err = f.Write(line); err == nil {
		err = j.disk.Rename(temp, j.path)
	}
	if err != nil {
		f.Close()
		_ = j.disk.Remove(temp)
		return err
	}
	j.file.Close()
	j.file, j.size = f, len(line)
	return nil
}

// discard ends a draft that is now in the log. A journal that cannot be
// removed does no harm, because readers see that it is stale.
func (j *journal) discard() {
	_ = j.close()
	_ = j.disk.Remove(j.path)
}

func (j *journal) close() error {
	f := j.file
	if j.file, j.id = nil, ""; f == nil {
		return nil
	}
	return f.Close()
}

// readJournal returns the pieces in a journal that need not exist.
func readJournal(path string) (pieces []*session.Record, damage []session.Damage, err error) {
	f, size, err := openLog(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, 0, size))
	number := 0
	// A piece without its newline was never shown, and is no loss.
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		number++
		piece, err := session.DecodeRecord(line)
		if err != nil {
			damage = append(damage, session.Damage{Location: path, Line: number, Cause: err.Error()})
		} else if piece != nil && piece.ID != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces, damage, err
}
