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
