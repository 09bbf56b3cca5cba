package tui

import (
	"os"
	"time"
)

// readable is always false here: a console also counts the release of Enter as
// input, so waiting on it cannot tell a paste from a typed line.
func readable(*os.File, time.Duration) bool { return false }

// copySize is never needed, since a command gets no terminal here.
func copySize(_, _ *os.File) {}
