package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// notifier has the kernel tell which folders were written to.
type notifier struct {
	fd   int
	file *os.File // closes fd also if the notifier is dropped
	room atomic.Int64
}

// newNotifier returns nil if there is none to be had.
func newNotifier() *notifier {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	n := &notifier{fd: fd, file: os.NewFile(uintptr(fd), "inotify")}
	if unix.SetNonblock(fd, true) != nil { // only now, so that the runtime does not poll it
		n.close()
		return nil
	}
	// The user's editor needs watches too.
	allowed, _ := strconv.ParseInt(readText("/proc/sys/fs/inotify/max_user_watches"), 10, 64)
	n.room.Store(allowed / 4)
	return n
}

// close does not wait, as the kernel takes tens of milliseconds over it.
func (n *notifier) close() { go n.file.Close() }

// watch returns the number under which writes to a folder are reported, or 0. again says that it had one.
func (n *notifier) watch(d dir, again bool) int32 {
	if !again && n.room.Add(-1) < 0 || !isLocal(d) {
		return 0
	}
	// A write through a memory map shows only when the file is closed.
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	watch, _ := unix.InotifyAddWatch(n.fd, "/proc/self/fd/"+strconv.Itoa(int(d)), events)
	return int32(max(watch, 0))
}

// isLocal reports whether every write to a folder passes through this kernel.
func isLocal(d dir) bool {
	const zfs = 0x2fc12fc1
	var stat unix.Statfs_t
	if unix.Fstatfs(int(d), &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

// written returns the folders that were written to since the last call. ok is false if any may differ.
func (n *notifier) written() (watches map[int32]bool, ok bool) {
	watches, ok = map[int32]bool{}, true
	buffer := make([]byte, 64<<10)
	for {
		size, err := unix.Read(n.fd, buffer)
		if err != nil {
			return watches, ok && errors.Is(err, unix.EAGAIN)
		}
		for rest := buffer[:size]; len(rest) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			name := rest[unix.SizeofInotifyEvent:][:binary.NativeEndian.Uint32(rest[12:])]
			watches[watch], rest = true, rest[unix.SizeofInotifyEvent+len(name):]
			ok = ok && mask&unix.IN_Q_OVERFLOW == 0 && !bytes.HasPrefix(name, []byte(".gitignore\x00"))
		}
	}
}
