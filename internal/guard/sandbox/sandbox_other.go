//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

// Main does nothing on this system.
func Main() {}

// Check returns why this system cannot confine a command.
func Check() error { return errors.New("the sandbox needs Linux") }

// Check keeps these from being reached.

func canMount() bool { return false }

func start(*exec.Cmd, layout) error { return Check() }
