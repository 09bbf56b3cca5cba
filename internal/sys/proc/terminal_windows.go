package proc

import (
	"errors"
	"os"
	"os/exec"
)

// OnTerminal fails on this system.
func OnTerminal(*exec.Cmd) (ours, theirs *os.File, err error) {
	return nil, nil, errors.New("a terminal is not available on Windows; give the program its input through a pipe")
}
