//go:build unix

package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// noFollow opens no link, and does not wait at a pipe.
const noFollow = unix.O_NOFOLLOW | unix.O_NONBLOCK

// dir is an open folder. A scan is little more than these system calls, and
// package os would add several of its own to each.
type dir int

func openTop(path string) (dir, error) { return openAt(unix.AT_FDCWD, path, 0) }

func (d dir) open(name string) (dir, error) { return openAt(int(d), name, unix.O_NOFOLLOW) }

func openAt(parent int, name string, flags int) (dir, error) {
	for {
		fd, err := unix.Openat(parent, name, flags|unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return dir(fd), err
		}
	}
}

func (d dir) close() { _ = unix.Close(int(d)) }

func (d dir) names() (names []string, err error) {
	var buffer [8 << 10]byte
	for {
		n, err := unix.ReadDirent(int(d), buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (d dir) stat(name string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(int(d), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(int(d), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	mode := modeOf(uint32(stat.Mode)) //nolint:unconvert // 16 bits on macOS
	return stamp{Mode: mode, Linked: stat.Nlink > 1 && !mode.IsDir(), Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}, err
}

func modeOf(raw uint32) fs.FileMode {
	mode := fs.FileMode(raw) & fs.ModePerm
	switch raw & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	if raw&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if raw&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if raw&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// ownLike gives a new file the owner of another, which matters when root works in someone's folder.
func ownLike(root *os.Root, name string, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
		_ = root.Lchown(name, int(stat.Uid), int(stat.Gid))
	}
}
