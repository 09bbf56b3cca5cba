package proc

import (
	"os/exec"
	"strings"
	"sync"
)

var shellPath = sync.OnceValue(func() string {
	if path, err := exec.LookPath("pwsh.exe"); err == nil {
		return path
	}
	return "powershell.exe"
})

// Shell returns a command that runs line in PowerShell.
func Shell(line string) *exec.Cmd {
	const (
		useUTF8 = "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); "
		// PowerShell would turn every failing exit code into 1.
		keepExitCode = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
	)
	return exec.Command(shellPath(), "-NoProfile", "-NonInteractive", "-Command", useUTF8+line+keepExitCode)
}

// Quote returns text as one word that [Shell] takes literally.
func Quote(text string) string {
	// PowerShell takes typographic single quotes for plain ones.
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}
