//go:build unix

package jsonl

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"pollux/internal/session"
)

func (osDisk) Open(path string, flag int) (file, error) {
	// O_NONBLOCK means nothing to a regular file, and keeps a stray pipe from hanging a listing.
	f, err := os.OpenFile(path, flag|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (osDisk) SyncDir(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		err = dir.Sync()
		dir.Close()
	}
	// Some file systems have no such operation, and the folder above ours may be out of reach.
	for _, impossible := range []error{unix.EINVAL, errors.ErrUnsupported, unix.EROFS, unix.EACCES} {
		if errors.Is(err, impossible) {
			return nil
		}
	}
	return err
}

func tryLock(fd uintptr) error {
	err := unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return session.ErrBusy
	}
	return os.NewSyscallError("flock", err)
}

func unlock(fd uintptr) { _ = unix.Flock(int(fd), unix.LOCK_UN) }

// linkCount returns how many names a file has, or 0 if that cannot be told.
func linkCount(path string) int {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0
	}
	return int(stat.Nlink)
}
