//go:build !linux

package pipe

import (
	"io"
	"os"
)

// Polled returns f. Windows cannot poll a pipe that was not opened for it, and
// macOS does not tell a poller when a named pipe's writer has gone.
func Polled(f *os.File) io.Reader { return f }
