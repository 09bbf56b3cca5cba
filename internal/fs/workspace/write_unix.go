//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// HasHardLinks reports whether a file has other names.
func HasHardLinks(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}

// copyOwner does as much as it is allowed to: only root can give a file away,
// but a member of the group can keep that.
func copyOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}

// copyAttributes copies what it can of a file's extended attributes, which on
// Linux hold its access control list and security label.
func copyAttributes(file *os.File, path string) {
	size, err := unix.Llistxattr(path, nil)
	if err != nil || size == 0 {
		return
	}
	names, value := make([]byte, size), make([]byte, 64<<10)
	if size, err = unix.Llistxattr(path, names); err != nil {
		return
	}
	for name := range strings.SplitSeq(string(names[:size]), "\x00") {
		// Privileges belong to the old content: any write would drop them.
		if n, err := unix.Lgetxattr(path, name, value); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(int(file.Fd()), name, value[:n], 0)
		}
	}
}

func syncDir(root *os.Root, name string) error {
	dir, err := root.Open(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Some network and shared-folder file systems cannot sync a folder.
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
