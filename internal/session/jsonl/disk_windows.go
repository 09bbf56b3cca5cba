package jsonl

import (
	"errors"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"pollux/internal/session"
)

// Open goes through [os.Root], which unlike [os.OpenFile] lets a file be
// deleted while it is open.
func (osDisk) Open(path string, flag int) (file, error) {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(filepath.Base(path), flag, 0o600)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// SyncDir does nothing, because Windows has no such operation. NTFS keeps
// names in its journal, which the next sync of the log flushes.
func (osDisk) SyncDir(string) error { return nil }

// lockRange is a byte that no log reaches. Windows keeps readers out of a locked range.
func lockRange() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

func tryLock(fd uintptr) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(fd), flags, 0, 1, 0, lockRange())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return session.ErrBusy
	}
	return os.NewSyscallError("LockFileEx", err)
}

func unlock(fd uintptr) { _ = windows.UnlockFileEx(windows.Handle(fd), 0, 1, 0, lockRange()) }

// linkCount returns how many names a file has, or 0 if that cannot be told.
func linkCount(path string) int {
	f, err := osDisk{}.Open(path, os.O_RDONLY)
	if err != nil {
		return 0
	}
	defer f.Close()
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) != nil {
		return 0
	}
	return int(info.NumberOfLinks)
}
