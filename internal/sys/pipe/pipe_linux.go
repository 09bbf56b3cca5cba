// Package pipe lets a program wait for its input without holding up its other work.
package pipe

import (
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Polled returns a reader of a pipe or socket that waits in the runtime's poller,
// and any other f as it is. A blocking read keeps one of the runtime's processors
// from other goroutines for up to 10 ms.
func Polled(f *os.File) io.Reader {
	if info, err := f.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return f
	}
	if flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
		return f // package os polls it already
	}
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil || unix.SetNonblock(fd, true) != nil {
		return f
	}
	// Only a file that does not block is given to the poller. That mode cannot
	// stay, since whoever else has the pipe shares it, also after we are killed.
	defer unix.SetNonblock(fd, false) //nolint:errcheck // it has just worked
	raw, err := os.NewFile(uintptr(fd), f.Name()).SyscallConn()
	if err != nil {
		return f
	}
	return polled{f, raw}
}

type polled struct {
	file *os.File
	raw  syscall.RawConn
}

func (p polled) Read(data []byte) (int, error) {
	// If the wait fails, the read does the waiting.
	_ = p.raw.Read(func(fd uintptr) (ready bool) {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return n > 0 || err != nil
	})
	return p.file.Read(data)
}
