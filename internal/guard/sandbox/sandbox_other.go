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

// CheckIsolation returns why this system cannot guard or isolate a command.
func CheckIsolation() error { return Check() }

// Check keeps these from being reached.

type launchers struct{}

func (launchers) start(*exec.Cmd, layout) error { return Check() }

func (launchers) close() {}

func canMount() bool { return false }
