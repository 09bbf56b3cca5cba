// Pollux is a coding agent for editors, scripts and the terminal.
package main

import (
	"os"

	"pollux/internal/cli"
	"pollux/internal/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(os.Args[1:]))
}
