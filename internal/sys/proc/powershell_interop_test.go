//go:build interop

package proc

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPowerShell(t *testing.T) {
	if _, err := exec.LookPath("pwsh"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("POLLUX_SHELL", "pwsh")
	t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	const awkward = "it's ‘a’ \"$(exit 9)\" `n $HOME; é漢\n# @x"
	for line, want := range map[string]struct {
		output string
		code   int
	}{
		"Write-Output " + Quote(awkward): {awkward, 0},
		"sh -c 'exit 3' # a comment":     {"", 3},
		"sh -c 'exit 3'; 'went on'":      {"went on", 0},
		"Get-Item absent 2>$null":        {"", 1},
	} {
		cmd := Shell(line)
		var out strings.Builder
		cmd.Stdout = &out
		_ = Run(t.Context(), cmd)
		if got := strings.TrimSpace(out.String()); got != want.output || cmd.ProcessState.ExitCode() != want.code {
			t.Errorf("%s gave %q and %v", line, got, cmd.ProcessState)
		}
	}
}
