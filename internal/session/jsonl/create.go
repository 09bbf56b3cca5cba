package jsonl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"pollux/internal/session"
)

// Create implements [session.Store].
func (s *Store) Create(ctx context.Context, header session.Header, records ...*session.Record) (session.Position, error) {
	if err := header.Check(); err != nil {
		return session.Unknown, err
	}
	size, err := s.create(ctx, header, records)
	if err != nil && !errors.Is(err, session.ErrExists) {
		err = fmt.Errorf("create the session: %w", err)
	}
	return session.Position(size), err
}

func (s *Store) create(ctx context.Context, header session.Header, records []*session.Record) (int64, error) {
	dir := s.projectDir(header.Project)
	if err := makeDirs(s.disk, dir); err != nil {
		return 0, err
	}
	release, err := s.claim(ctx, header.ID)
	if err != nil {
		return 0, err
	}
	defer release()
	// Another project's unreadable folder is no reason to refuse this session.
	if path, err := s.find(session.Ref{ID: header.ID, Project: header.Project}); err == nil {
		// Its creator may have died before the last step.
		return 0, cmp.Or(s.disk.SyncDir(filepath.Dir(path)), session.ErrExists)
	}
	path := logPath(dir, header.ID)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return 0, cmp.Or(err, session.ErrExists)
	}
	if err := cmp.Or(s.markSubagent(header), removeIfThere(s.disk, journalOf(path))); err != nil {
		return 0, err
	}
	if session.ValidID(header.ForkedFrom) {
		if err := session.ShareBlobs(ctx, s, header.ForkedFrom, s, header.ID); err != nil {
			return 0, err
		}
	}

	temp := filepath.Join(dir, ".new-"+header.ID)
	size, err := s.writeLog(temp, header, records)
	if err == nil {
		err = s.disk.Rename(temp, path)
	}
	if err != nil {
		_ = s.disk.Remove(temp)
		return 0, err
	}
	if err := s.disk.SyncDir(dir); err != nil {
		_ = s.disk.Remove(path)
		return 0, err
	}
	return size, nil
}

// claim waits until nobody else is creating a log with this id, in any project.
func (s *Store) claim(ctx context.Context, id string) (release func(), err error) {
	path := s.claimPath(id)
	for {
		f, err := openLocked(s.disk, path, os.O_RDWR|os.O_CREATE)
		if err == nil {
			return func() { _ = s.disk.Remove(path); f.Close() }, nil
		}
		if !errors.Is(err, session.ErrBusy) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if _, err := os.Stat(s.projectsDir()); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (s *Store) claimPath(id string) string { return filepath.Join(s.projectsDir(), ".claim-"+id) }

// finishCreating makes a log's name durable if its creator may have died first.
func (s *Store) finishCreating(path, id string) error {
	if _, err := os.Lstat(s.claimPath(id)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := s.disk.SyncDir(filepath.Dir(path)); err != nil {
		return err
	}
	_ = s.disk.Remove(s.claimPath(id))
	return nil
}

func (s *Store) writeLog(path string, header session.Header, records []*session.Record) (int64, error) {
	f, err := s.disk.Open(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if err := session.EncodeLog(f, header, records); err != nil {
		return 0, err
	}
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), f.Sync()
}

// markSubagent spares Delete from reading every header to find a session's subagents.
func (s *Store) markSubagent(header session.Header) error {
	if header.Parent == "" {
		return nil
	}
	dir := s.subagentsDir(header.Parent)
	if err := makeDirs(s.disk, dir); err != nil {
		return err
	}
	f, err := s.disk.Open(filepath.Join(dir, header.ID), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	return cmp.Or(f.Close(), s.disk.SyncDir(dir))
}
