package jsonl

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isLocked tries a shared lock, so that two who look do not see each other.
func isLocked(fd uintptr) bool {
	err := windows.LockFileEx(windows.Handle(fd), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lockRange())
	unlock(fd)
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
