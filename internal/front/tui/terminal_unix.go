//go:build unix

package tui

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// readable reports whether a terminal has input within a time. It uses select
// because poll does not work on the terminals of macOS.
func readable(in *os.File, within time.Duration) bool {
	for fd := int(in.Fd()); ; {
		var set unix.FdSet
		set.Set(fd)
		n, err := unix.Select(fd+1, &set, nil, nil, new(unix.NsecToTimeval(within.Nanoseconds())))
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// copySize gives a terminal the size of another. Programs cope without.
func copySize(to, from *os.File) {
	size, err := unix.IoctlGetWinsize(int(from.Fd()), unix.TIOCGWINSZ)
	if conn, closed := to.SyscallConn(); err == nil && closed == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) })
	}
}
