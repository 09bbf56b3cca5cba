package policy

import (
	"os/exec"
	"strings"
	"testing"
)

// powerShellLines says of each line whether it calls bad.
func powerShellLines() map[string]bool {
	return map[string]bool{
		`ok 'a; bad x' "b $env:PATH" ~/c`: false, `ok "it's" 'a''b; bad'`: false, "ok ‘; bad’": false, `ok a # ; bad`: false, `ok <# ; bad #> a`: false,
		`$a = 'bad'; ok $a 2>&1 >$null`: false, "ok @'\nbad\n'@": false, "ok \"`$(bad)\"": false, `1..2 | ForEach-Object { ok $_ }`: false,
		"ok a `\n bad": false, `ok @{bad = 1}`: false, `if ($true) { ok (1 + 2) }`: false, `ok "a""; bad"`: false,
		`ok; bad`: true, `ok | BAD`: true, `ok && bad`: true, "ok\nbad": true, "ok\rbad": true, `ok $(bad)`: true, `ok "a $(bad "b")"`: true,
		`ok (bad)`: true, `$a = bad`: true, `$a=bad x`: true, `& 'bad'`: true, `. bad`: true, "ba`d": true, `ok @{a=bad}`: true,
		`if ($true) { bad }`: true, `foreach ($a in bad) {}`: true, "ok @\"\n$(bad)\n\"@": true, `iex 'bad x'`: true, `ok a#; bad`: true,
		`& { return bad }`: true, "ok 'a’; bad": true, `[string]$a += bad`: true, `try { bad } catch {}`: true,
	}
}

func TestPowerShellRestrictionsHoldAndSpareOtherCommands(t *testing.T) {
	p := mustNew(t, Options{PowerShell: true, Exclude: []string{"run_shell_command(bad)"}})
	granted := mustNew(t, Options{PowerShell: true, Allowed: []string{"run_shell_command(ok)"}})
	for line, bad := range powerShellLines() {
		if !bad {
			expect(t, p, Situation{Mode: Yolo}, Allow, command(line))
			continue
		}
		expect(t, p, in(Yolo), Deny, command(line))
		expect(t, granted, in(Default), Ask, command(line))
	}
	expect(t, p, in(Yolo), Ask, commands(`& $a`, `& ("b" + "ad")`, `ok 'a`, `ok --% a`)...)
	expect(t, granted, in(Default), Allow, command(`ok 'a b' "c"; ok a\b`))
	expect(t, granted, in(Default), Ask, commands(`ok > a`, `ok ([IO.File]::Delete('a'))`, `cat env:KEY`, `$env:PATH = '.'; ok`)...)
}

// PowerShell itself is the judge of the table above.
func TestPowerShellAgrees(t *testing.T) {
	pwsh, err := exec.LookPath("pwsh")
	if err != nil {
		t.Skip("needs pwsh")
	}
	script := []string{"function ok {}; function bad { $global:called = $true }"}
	var lines []string
	for line := range powerShellLines() {
		quoted := strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’").Replace(line)
		script = append(script, "$global:called = $false; $null = Invoke-Expression '"+quoted+"'; $global:called")
		lines = append(lines, line)
	}
	out, err := exec.Command(pwsh, "-NoProfile", "-NonInteractive", "-Command", strings.Join(script, "\n")).CombinedOutput()
	answers := strings.Fields(string(out))
	if err != nil || len(answers) != len(lines) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, line := range lines {
		if called := answers[i] == "True"; called != powerShellLines()[line] {
			t.Errorf("%q: called is %v", line, called)
		}
	}
}
