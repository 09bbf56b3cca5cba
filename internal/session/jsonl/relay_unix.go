//go:build unix

package jsonl

import (
	"errors"

	"golang.org/x/sys/unix"
)

// isLocked tries a shared lock, so that two who look do not see each other.
func isLocked(fd uintptr) bool {
	err := unix.Flock(int(fd), unix.LOCK_SH|unix.LOCK_NB)
	unlock(fd)
	return errors.Is(err, unix.EWOULDBLOCK)
}
