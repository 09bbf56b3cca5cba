package jsonl

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"pollux/internal/fs/textfile"
)

// disk is every way in which the store changes files. Tests put one here that
// fails, fills up or loses power.
type disk interface {
	Open(path string, flag int) (file, error)
	Mkdir(path string) error
	Rename(from, to string) error
	Link(from, to string) error
	Remove(path string) error
	SyncDir(path string) error
}

type file interface {
	io.ReaderAt
	io.WriteCloser
	Sync() error
	Stat() (fs.FileInfo, error)
	Fd() uintptr
}

type osDisk struct{}

func (osDisk) Mkdir(path string) error    { return os.Mkdir(path, 0o700) }
func (osDisk) Remove(path string) error   { return os.Remove(path) }
func (osDisk) Link(from, to string) error { return os.Link(from, to) }

func (osDisk) Rename(from, to string) error {
	return textfile.RetryWhileHeld(func() error { return os.Rename(from, to) })
}

// makeDirs creates a folder and its parents so that they survive a loss of
// power. An empty folder may be one whose maker died before syncing it.
func makeDirs(d disk, path string) error {
	if hasEntries(path) || filepath.Dir(path) == path {
		return nil
	}
	if err := makeDirs(d, filepath.Dir(path)); err != nil {
		return err
	}
	if err := d.Mkdir(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}

func hasEntries(path string) bool {
	dir, err := os.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrPermission) // then it is not ours to make
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(1)
	return len(names) > 0
}

// removeIfThere removes a file that need not exist.
func removeIfThere(d disk, path string) error {
	if err := d.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readDir lists a folder that need not exist.
func readDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// openLog opens a file for reading and returns its size.
func openLog(path string) (file, int64, error) {
	f, err := osDisk{}.Open(path, os.O_RDONLY)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// lockedFile is an open file whose lock this process holds.
type lockedFile struct {
	file
	path string
	info fs.FileInfo // as of taking the lock
}

// openLocked returns session.ErrBusy if the file is locked, and fs.ErrNotExist
// if it lost its name before the lock was ours.
func openLocked(d disk, path string, flag int) (*lockedFile, error) {
	f, err := d.Open(path, flag)
	if err != nil {
		return nil, err
	}
	if err := tryLock(f.Fd()); err != nil {
		f.Close()
		return nil, err
	}
	locked := &lockedFile{file: f, path: path}
	if locked.info, err = f.Stat(); err == nil {
		err = locked.checkName()
	}
	if err != nil {
		locked.Close()
		return nil, err
	}
	return locked, nil
}

// checkName returns fs.ErrNotExist if the file was deleted or replaced.
func (f *lockedFile) checkName() error {
	info, err := os.Stat(f.path)
	if err == nil && !os.SameFile(info, f.info) {
		return fs.ErrNotExist
	}
	return err
}

// Close unlocks first, because a child that is forked and has not yet started
// its program shares the open file, and would keep the lock alive.
func (f *lockedFile) Close() error {
	unlock(f.Fd())
	return f.file.Close()
}
