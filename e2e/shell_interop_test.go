//go:build interop

package e2e

import "testing"

func TestShellAsPowerShell(t *testing.T) {
	w := newWorld(t)
	w.setenv("POLLUX_SHELL=pwsh", "POWERSHELL_TELEMETRY_OPTOUT=1")
	w.write("é.txt", "漢字")
	got := w.useUnattended([]string{"--yolo"}, shellCall(`"$(Get-Content 'é.txt') $env:POLLUX"; sh -c 'exit 3'`))
	contains(t, got, "漢字 1", "Exit code 3")
	contains(t, w.useUnattended([]string{"--yolo"}, shellCall(`Get-Item absent`)), "absent", "Exit code 1")
}
