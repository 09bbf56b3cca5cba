package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// UsesPowerShell reports whether [Shell] is PowerShell: on Windows, and
// elsewhere if POLLUX_SHELL is pwsh.
func UsesPowerShell() bool { return runtime.GOOS == "windows" || os.Getenv("POLLUX_SHELL") == "pwsh" }

var (
	bashPath = sync.OnceValue(func() string { return findOr("bash", "/bin/sh") })
	pwshPath = sync.OnceValue(func() string {
		if runtime.GOOS == "windows" {
			return findOr("pwsh", "powershell")
		}
		return "pwsh"
	})
)

func findOr(program, fallback string) string {
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	return fallback
}

// Shell returns a command that runs line in bash, in sh where there is no bash,
// or in PowerShell.
func Shell(line string) *exec.Cmd {
	if !UsesPowerShell() {
		return exec.Command(bashPath(), "-c", line)
	}
	const (
		useUTF8 = "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); "
		// PowerShell would turn every failing exit code into 1.
		keepExitCode = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
	)
	return exec.Command(pwshPath(), "-NoProfile", "-NonInteractive", "-Command", useUTF8+line+keepExitCode)
}

// Quote returns text as one word that [Shell] takes literally.
func Quote(text string) string {
	if !UsesPowerShell() {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	// PowerShell takes typographic single quotes for plain ones.
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}
