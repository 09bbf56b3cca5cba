package pipe

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func isPolling() bool {
	stacks := make([]byte, 1<<20)
	return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("[IO wait"))
}

func TestInputIsPolledAndKeepsItsMode(t *testing.T) {
	socket := func(fds []int, flags int) error {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|flags, 0)
		copy(fds, pair[:])
		return err
	}
	for name, open := range map[string]func([]int, int) error{"pipe": unix.Pipe2, "socket": socket} {
		for _, mode := range []int{0, unix.O_NONBLOCK} {
			fds := make([]int, 2)
			if err := open(fds, mode|unix.O_CLOEXEC); err != nil {
				t.Fatal(err)
			}
			in, writer := os.NewFile(uintptr(fds[0]), "in"), os.NewFile(uintptr(fds[1]), "writer")
			reader, want := Polled(in), strings.Repeat("words", 100_000)
			if flags, err := unix.FcntlInt(in.Fd(), unix.F_GETFL, 0); flags&unix.O_NONBLOCK != mode || err != nil {
				t.Errorf("%s in mode %d: its flags became %d, %v", name, mode, flags, err)
			}
			go func() {
				defer writer.Close()
				for !isPolling() {
					runtime.Gosched()
				}
				_, _ = writer.WriteString(want)
			}()
			if got, err := io.ReadAll(reader); string(got) != want || err != nil {
				t.Errorf("%s in mode %d: read %d bytes, %v", name, mode, len(got), err)
			}
			in.Close()
		}
	}
}
