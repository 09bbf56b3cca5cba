//go:build unix

package walk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// dir is an open folder. Each entry is opened from its parent without following
// links, as [os.Root] does it, but without the system calls that an [os.File]
// spends on the poller and a root on each listed entry: they would double the
// time of a search.
type dir struct {
	file *os.File
	fd   int
}

func openDir(top, rel string) (dir, error) {
	file, err := os.OpenInRoot(top, rel+"/")
	if err != nil {
		return dir{}, err
	}
	defer file.Close()
	return newDir(int(file.Fd()), ".", filepath.Join(top, rel))
}

func (d dir) openDir(name string) (dir, error) { return newDir(d.fd, name, d.file.Name()+"/"+name) }

func newDir(parent int, name, path string) (dir, error) {
	fd, err := openAt(parent, name, unix.O_DIRECTORY)
	if err != nil {
		return dir{}, err
	}
	return dir{os.NewFile(uintptr(fd), path), fd}, nil
}

func (d dir) openFile(name string) (io.ReadCloser, error) {
	fd, err := openAt(d.fd, name, unix.O_NONBLOCK)
	return descriptor(fd), err
}

func (d dir) list() ([]fs.DirEntry, error) { return d.file.ReadDir(-1) }

func (d dir) close() { d.file.Close() }

func openAt(parent int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(parent, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

type descriptor int

func (fd descriptor) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(fd), p)
		switch {
		case err == nil && n == 0 && len(p) > 0:
			return 0, io.EOF
		case !errors.Is(err, unix.EINTR):
			return max(n, 0), err
		}
	}
}

func (fd descriptor) Close() error { return unix.Close(int(fd)) }
