package jsonl

import (
	"context"
	"errors"
	"fmt"
	"io"

	"pollux/internal/session"
)

// Scan implements [session.Scanner].
func (s *Store) Scan(ctx context.Context, ref session.Ref, visit func(*session.Record) error) (*session.Log, error) {
	path, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	pieces, damage, err := readJournal(journalOf(path))
	if err != nil {
		return nil, fmt.Errorf("read the session: %w", err)
	}
	f, size, err := openLog(path)
	if err != nil {
		return nil, openFailure(err)
	}
	defer f.Close()
	log, lines := &session.Log{Location: path}, session.NewLineReader(f, 0, size)
	first, _ := lines.Next() // Read says what is wrong with a header
	var ok bool
	if log.Header, ok = session.DecodeHeader(first); !ok {
		return nil, errors.ErrUnsupported
	}
	for number := 2; ctx.Err() == nil; number++ {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("read the session: %w", err)
		}
		if r, err := session.DecodeRecord(line); err != nil {
			log.Damage = append(log.Damage, session.Damage{Location: path, Line: number, Cause: err.Error()})
		} else if r != nil {
			if err := visit(r); err != nil {
				return nil, err
			}
		}
	}
	s.mendHeader(log, ref)
	log.Damage = append(log.Damage, damage...)
	log.AddDraft(pieces)
	return log, ctx.Err()
}
