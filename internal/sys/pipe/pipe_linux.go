// Package pipe lets a program wait for its input without holding up its other work.
package pipe

import (
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Polled returns a reader of f that waits in the runtime's poller. A blocking read
// keeps one of the runtime's processors from other goroutines for up to 10 ms.
//
// The mode that this takes is shared by all who have f, so f itself is returned
// unless it is a pipe or socket that is none of the outputs. Restore puts the
// mode back, after which nothing may be read.
func Polled(f *os.File, outputs ...*os.File) (polled *os.File, restore func()) {
	info, err := f.Stat()
	isInput := func(output *os.File) bool {
		other, err := output.Stat()
		return err != nil || os.SameFile(info, other)
	}
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || slices.ContainsFunc(outputs, isInput) {
		return f, func() {}
	}
	fd := f.Fd()
	flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
	if err != nil || flags&unix.O_NONBLOCK != 0 {
		return f, func() {} // package os polls it already
	}
	copied, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return f, func() {}
	}
	_ = unix.SetNonblock(copied, true) // or else it blocks, as f does
	polled = os.NewFile(uintptr(copied), f.Name())
	return polled, func() { _ = unix.SetNonblock(int(fd), false) }
}
