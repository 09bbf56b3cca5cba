//go:build !linux

package pipe

import "os"

// Polled returns f. Windows cannot poll a pipe that was not opened for it, and
// macOS does not tell a poller when a named pipe's writer has gone.
func Polled(f *os.File, _ ...*os.File) (polled *os.File, restore func()) { return f, func() {} }
