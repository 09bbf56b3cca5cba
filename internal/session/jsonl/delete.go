package jsonl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pollux/internal/session"
)

// Delete implements [session.Store].
func (s *Store) Delete(ctx context.Context, ref session.Ref) error {
	logs, err := s.lockFamily(ref, "")
	defer func() {
		for _, log := range logs {
			log.Close()
		}
	}()
	if err != nil {
		return err
	}
	for _, log := range logs {
		if err := s.remove(ctx, log.path); err != nil {
			return fmt.Errorf("delete the session: %w", err)
		}
	}
	return nil
}

// lockFamily locks the logs of a session and its subagents, and returns them
// with each after its subagents. A parent, if given, must be the session's.
// What it returns with an error is to be closed too.
func (s *Store) lockFamily(ref session.Ref, parent string) ([]*lockedFile, error) {
	path, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	log, err := openLocked(s.disk, path, os.O_RDWR)
	if err != nil {
		return nil, openFailure(err)
	}
	// A mark outlives a subagent that was deleted by itself, whose id may be reused.
	if header, _ := readHeader(log, log.info.Size()); parent != "" && header.Parent != parent {
		return nil, log.Close()
	}
	marks, err := readDir(s.subagentsDir(ref.ID))
	var logs []*lockedFile
	for i := 0; i < len(marks) && err == nil; i++ {
		var family []*lockedFile
		family, err = s.lockFamily(session.Ref{ID: marks[i].Name(), Project: ref.Project}, ref.ID)
		if logs = append(logs, family...); errors.Is(err, session.ErrNotFound) {
			err = nil
		}
	}
	return append(logs, log), err
}

// remove takes the log last, so that an interrupted delete can be repeated.
func (s *Store) remove(ctx context.Context, path string) error {
	id, _ := idOf(filepath.Base(path))
	if err := errors.Join(os.RemoveAll(s.subagentsDir(id)), s.Blobs().Release(ctx, id), s.Secrets().Release(ctx, id)); err != nil {
		return err
	}
	s.forgetTurn(id)
	journal := journalOf(path)
	for _, name := range []string{journal + tempSuffix, journal, path} {
		if err := removeIfThere(s.disk, name); err != nil {
			return err
		}
	}
	return s.disk.SyncDir(filepath.Dir(path))
}
