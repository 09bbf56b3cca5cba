// Pollux is a coding agent for editors, scripts and the terminal.
package main

import (
	"os"
	"runtime/debug"
	"time"

	"pollux/internal/front/cli"
	"pollux/internal/guard/sandbox"
)

func main() {
	sandbox.Main()
	deferCollection()
	os.Exit(cli.Main(os.Args[1:]))
}

// deferCollection lets the heap grow at first. Nearly all that a load allocates
// stays in use, and many runs are over before a collection would pay.
func deferCollection() {
	usual := debug.SetGCPercent(400)
	time.AfterFunc(50*time.Millisecond, func() { debug.SetGCPercent(usual) })
}
