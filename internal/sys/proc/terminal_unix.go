//go:build linux || darwin

package proc

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// OnTerminal readies cmd to start on a new terminal. Ours is its screen and
// keyboard; theirs is to be closed once cmd has started.
func OnTerminal(cmd *exec.Cmd) (ours, theirs *os.File, err error) {
	blocking, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	_ = pty.Setsize(blocking, &pty.Winsize{Rows: 50, Cols: 200}) // programs cope without
	// Only a file that does not block has deadlines, and can be closed during a read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	_ = unix.SetNonblock(fd, true) // cannot fail on an open file
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	cmd.SysProcAttr = &syscall.SysProcAttr{Setctty: true}
	return os.NewFile(uintptr(fd), "terminal"), theirs, nil
}
