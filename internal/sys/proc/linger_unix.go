//go:build linux || darwin

package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lingerScript gives the group $1 the time $2, in tenths of a second, to end by
// itself, and half as much after SIGTERM. It polls so as not to outlast the
// group, whose id a stranger could get.
const lingerScript = `n=0
while kill -s 0 -- "-$1" && [ $n -lt $(($2 * 3 / 2)) ]; do
	[ $n -eq "$2" ] && kill -s TERM -- "-$1"
	sleep 0.1
	n=$((n + 1))
done
echo "$1" | {
` + watchdogScript + "\n}"

// EndAfter returns at once, and ends the group if it is still there after a
// time, whether or not Pollux is. Until then pipes, the read ends of its
// output, stay open, so that its last words do not kill it with SIGPIPE.
func (g *Group) EndAfter(wait time.Duration, pipes ...*os.File) {
	if g.Alive() && !g.handOver(wait, pipes) {
		g.End()
	}
}

func (g *Group) handOver(wait time.Duration, pipes []*os.File) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.system == nil {
		return true
	}
	cmd := exec.Command("/bin/sh", "-c", lingerScript, "sh", strconv.Itoa(g.system.id), strconv.Itoa(int(10*wait.Seconds())))
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for _, pipe := range pipes {
		if held := duplicate(pipe); held != nil {
			defer held.Close()
			cmd.ExtraFiles = append(cmd.ExtraFiles, held)
		}
	}
	if cmd.Start() != nil {
		return false
	}
	go func() { _ = cmd.Wait() }()
	g.system.release()
	g.system = nil
	return true
}

// duplicate returns nil for a closed file. Passing a pipe itself to a child
// would make it blocking, and closing it would no longer interrupt its reader.
func duplicate(f *os.File) (copied *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			if dup, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0); err == nil {
				copied = os.NewFile(uintptr(dup), f.Name())
			}
		})
	}
	return copied
}
