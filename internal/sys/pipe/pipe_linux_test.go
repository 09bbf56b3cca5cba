package pipe

import (
	"io"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// inherited returns the ends of a socket as a child process gets them.
func inherited(t *testing.T, flags int) (ours, theirs *os.File) {
	t.Helper()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs = os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")
	t.Cleanup(func() { ours.Close(); theirs.Close() })
	return ours, theirs
}

func blocks(t *testing.T, f *os.File) bool {
	t.Helper()
	flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0)
	if err != nil {
		t.Fatal(err)
	}
	return flags&unix.O_NONBLOCK == 0
}

func TestInputIsPolledAndLeftAsItWas(t *testing.T) {
	for _, flags := range []int{0, unix.SOCK_NONBLOCK} {
		in, writer := inherited(t, flags)
		out, _ := inherited(t, 0)
		polled, restore := Polled(in, out)
		if err := polled.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Fatalf("flags %d: the input is not polled: %v", flags, err)
		}
		go func() {
			_, _ = writer.WriteString("words")
			writer.Close()
		}()
		if got, err := io.ReadAll(polled); string(got) != "words" || err != nil {
			t.Errorf("flags %d: read %q, %v", flags, got, err)
		}
		if restore(); blocks(t, in) != (flags == 0) {
			t.Errorf("flags %d: the mode was not put back", flags)
		}
	}
}

func TestInputThatIsAlsoAnOutputKeepsBlocking(t *testing.T) {
	both, _ := inherited(t, 0)
	other, _ := inherited(t, 0)
	if polled, _ := Polled(both, other, both); polled != both || !blocks(t, both) {
		t.Error("a full socket would now fail a write")
	}
}
