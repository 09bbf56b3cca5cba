package textfile

import (
	"errors"
	"io/fs"
	"syscall"
)

// Absent reports whether err says that a file is not there, which includes a
// path that runs through something other than a folder.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
