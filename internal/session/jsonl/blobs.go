package jsonl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"pollux/internal/session"
)

// blobs gives each session a folder of hard links to the files of a pool. The
// file system thus counts the holders, and nothing needs a lock: a session
// reads its own link, whatever happens to the pool. Where there are no hard
// links, each session has its own copy.
type blobs struct {
	disk          disk
	pool, holders string
}

// Blobs implements [session.Store].
func (s *Store) Blobs() session.Blobs { return s.blobs("contents", "sessions") }

// Secrets implements [session.Store].
func (s *Store) Secrets() session.Blobs { return s.blobs("secrets", "sessions") }

// SecretsFor keeps the secrets of another store's sessions on this machine.
// Any text that tells that store from others will do for a name.
func (s *Store) SecretsFor(name string) session.Blobs {
	return s.blobs("secrets", session.BlobKey([]byte(name))[:12])
}

func (s *Store) blobs(kind, holders string) blobs {
	return blobs{disk: s.disk, pool: filepath.Join(s.home, kind, "all"), holders: filepath.Join(s.home, kind, holders)}
}

func (b blobs) folderOf(id string) (string, error) {
	if !session.ValidID(id) {
		return "", session.ErrNotFound
	}
	return filepath.Join(b.holders, id), nil
}

// concurrentSyncs lets the file system flush several files in one commit.
const concurrentSyncs = 16

func (b blobs) Put(_ context.Context, id string, all ...session.Blob) error {
	dir, err := b.folderOf(id)
	if err != nil {
		return err
	}
	if err := errors.Join(makeDirs(b.disk, dir), makeDirs(b.disk, b.pool)); err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(concurrentSyncs)
	for _, blob := range all {
		writers.Go(func() error { return b.write(dir, blob) })
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return b.disk.SyncDir(dir)
}

// write gives a blob its names only when it is whole and synced.
func (b blobs) write(dir string, blob session.Blob) error {
	if !session.ValidKey(blob.Key) {
		return fmt.Errorf("%q is not the key of a blob", blob.Key)
	}
	path, temp := filepath.Join(dir, blob.Key), filepath.Join(dir, ".new-"+rand.Text())
	f, err := b.disk.Open(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if _, err = f.Write(blob.Compressed); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = b.disk.Rename(temp, path)
	}
	if err != nil {
		_ = b.disk.Remove(temp)
		return err
	}
	_ = b.disk.Link(path, filepath.Join(b.pool, blob.Key)) // a failure costs only the sharing
	return nil
}

func (b blobs) Hold(_ context.Context, id string, keys ...string) (missing []string, err error) {
	dir, err := b.folderOf(id)
	if err != nil {
		return nil, err
	}
	if err := makeDirs(b.disk, dir); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if !session.ValidKey(key) || !b.link(dir, key) {
			missing = append(missing, key)
		}
	}
	if len(missing) == len(keys) {
		return missing, nil
	}
	return missing, b.disk.SyncDir(dir)
}

func (b blobs) link(dir, key string) bool {
	path := filepath.Join(dir, key)
	_, err := os.Lstat(path)
	return err == nil || b.disk.Link(filepath.Join(b.pool, key), path) == nil
}

func (b blobs) Get(_ context.Context, id, key string) ([]byte, error) {
	dir, err := b.folderOf(id)
	if err != nil || !session.ValidKey(key) {
		return nil, session.ErrNoBlob
	}
	for _, dir := range []string{dir, b.pool} {
		if data, err := os.ReadFile(filepath.Join(dir, key)); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return nil, session.ErrNoBlob
}

func (b blobs) Keys(_ context.Context, id string) (keys []string, err error) {
	dir, err := b.folderOf(id)
	if err != nil {
		return nil, err
	}
	entries, err := readDir(dir)
	for _, entry := range entries {
		if session.ValidKey(entry.Name()) {
			keys = append(keys, entry.Name())
		}
	}
	return keys, err
}

func (b blobs) Release(_ context.Context, id string) error {
	dir, err := b.folderOf(id)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := b.unlink(dir, entry.Name()); err != nil {
			return err
		}
	}
	return removeIfThere(b.disk, dir)
}

// unlink takes the pool's name first if it can, so that an interrupted release
// can be repeated, and looks again after, as another may have let go meanwhile.
func (b blobs) unlink(dir, name string) error {
	path, pooled := filepath.Join(dir, name), filepath.Join(b.pool, name)
	if linkCount(path) == 2 && linkCount(pooled) == 2 {
		if err := removeIfThere(b.disk, pooled); err != nil {
			return err
		}
	}
	if err := removeIfThere(b.disk, path); err != nil || linkCount(pooled) != 1 {
		return err
	}
	return removeIfThere(b.disk, pooled)
}
