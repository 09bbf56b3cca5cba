//go:build linux || darwin

package proc

import (
	"os/exec"
	"strings"
	"sync"
)

var shellPath = sync.OnceValue(func() string {
	if path, err := exec.LookPath("bash"); err == nil {
		return path
	}
	return "/bin/sh"
})

// Shell returns a command that runs line in bash, or in sh where there is no
// bash. On Windows the shell is PowerShell.
func Shell(line string) *exec.Cmd { return exec.Command(shellPath(), "-c", line) }

// Quote returns text as one word that [Shell] takes literally.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
