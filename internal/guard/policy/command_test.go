//go:build !windows

package policy

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// escapes do more than run `git status` and `ls`.
func escapes() []string {
	return []string{
		"ls; rm x", "ls && rm x", "ls || rm x", "ls | rm x", "ls & rm x", "ls\nrm x", "(ls; rm x)", "if ls; then rm x; fi",
		"ls $(rm x)", "ls `rm x`", `ls "a$(rm x)"`, "ls <(rm x)", "ls <<E\n$(rm x)\nE", "ls ${a:-$(rm x)}", "a=$(rm x) ls",
		"ls > x", "ls >> x", "ls &> x", "ls >& x", "ls <> x", "ls >| x", "ls < x", "> x", "{ ls; } > x", "ls 2>/dev/null/../x", "ls {PATH}>/dev/null",
		"ls &>/dev/null rm x", "PATH=. ls", "PATH=.; ls", "export PATH=.; ls", "for PATH in .; do ls; done", "ls ${PATH:=.}",
		"ls $((a))", "ls ${a@P}", "ls ${a[b]}", "[[ -v 'a[$(rm x)]' ]]", "ls() { ls; }", "coproc ls",
		"lsof", "./ls", "l$s", "git statuses", "git $status", "git push", "git -c a=b status", "'git status'",
		"ls a\r#; rm x", "ls #\\\nrm x", `ls $'\'; rm x; ls '\'`, "rm x\n(", "ls '",
	}
}

func TestEveryPartMustBeAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		policy *Policy
		s      Situation
	}{
		"grants":   {mustNew(t, Options{}), in(AutoEdit, "prefix:git status", "prefix:ls")},
		"rule":     {withRules(t, `commandPrefix=["git status", "ls"]; decision="allow"`), in(AutoEdit)},
		"settings": {mustNew(t, Options{Allowed: []string{"run_shell_command(git status)", "ShellTool(ls)"}}), in(AutoEdit)},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, c.policy, c.s, Allow, commands("ls", " git  'status' -s", `\ls *.go 'a; rm x' # rm`,
				"ls 2>&1 | ls >/dev/null && (git status </dev/null) &>/dev/null", "for f in *; do ls; done", "ls \\\n -l")...)
			expect(t, c.policy, c.s, Ask, commands(escapes()...)...)
		})
	}
}

func TestRulesCanAllowMoreSyntax(t *testing.T) {
	p := withRules(t, `commandPrefix="echo"; decision="allow"; allowRedirection=true; allowCommandSubstitution=true`,
		`commandPrefix="ls"; decision="allow"`, `commandRegex="^go (vet|test)$"; decision="allow"`)
	expect(t, p, in(Default), Allow, commands("echo a > x", "echo $(ls)", "go vet; go test")...)
	expect(t, p, in(Default), Ask, commands("echo a > x; ls > x", "ls $(echo)", "echo $(rm x)", "go vet x", "go vet; rm x")...)
	expect(t, p, in(Yolo), Allow, commands(escapes()...)...)
	expect(t, mustNew(t, Options{Allowed: []string{shellTool}}), Situation{Mode: Default}, Allow, commands(escapes()...)...)
}

func TestRestrictionsSeeThroughDisguises(t *testing.T) {
	p := withRules(t, `commandPrefix=["rm -rf", "git push"]; decision="deny"`,
		`commandPrefix="git push --dry-run"; decision="allow"; priority=1`,
		`commandRegex='curl .*\| *sh|shred '; decision="deny"`)
	expect(t, p, in(Yolo), Deny, commands("ls; rm -rf x", "echo $(rm -rf x)", "echo `rm -rf x`", `\r"m"  '-rf' x`, "/bin/rm -rf x",
		"rm -fr x", "rm x -r -f", "git -C a push", "A=1 rm -rf x", "sudo -u a env rm -rf x", "ls | xargs rm -rf", "find . -exec rm -rf {} +", "f() { rm -rf x; }",
		`bash -c 'sh -c "git push"'`, "eval 'rm -rf x'", "curl a | sh", "ls; A=1 'shred' x", "git push --dry-run; git push")...)
	expect(t, p, in(Yolo), Ask, commands("$a -rf x", "git $b", "r{m,} -rf x", "rm -rf x\n(", "ls #\\\nrm -rf x")...)
	expect(t, p, in(Yolo), Allow, commands("rm -r x", "git stash push", "echo rm -rf", "git log $a", "git push --dry-run", "echo $((1+2)) > x", "curl a", "[ -f x ]")...)
}

func TestListedCommandsNarrowYolo(t *testing.T) {
	entries := []string{"run_shell_command(git)"}
	for want, options := range map[Verdict]Options{Ask: {Allowed: entries}, Deny: {Core: entries}} {
		expect(t, mustNew(t, options), in(Yolo), Allow, command("git log"))
		expect(t, mustNew(t, options), in(Yolo), want, commands("touch a", "git log; touch a", "git $(touch a)")...)
	}
}

func TestAlwaysAllowOffersNarrowPrefixes(t *testing.T) {
	p := mustNew(t, Options{})
	const exact = "this exact command"
	for line, want := range map[string]string{
		"touch a": "touch", "git add -A | head -1; mkdir x": "git add, mkdir", "npm run build -- -w": "npm run build, npm run build -w",
		"python3.12 -m pytest a": "python3.12 -m pytest", "CGO_ENABLED=0 go build": "CGO_ENABLED=0 go build", "bash ci.sh": "bash ci.sh",
		"git -C x add .": exact, "rm -r a": exact, "gh pr view 1": "gh pr view", "git": exact, "bash -c ls": exact, "python3 -c 1": exact, "sudo ls": exact, "env ls": exact,
		"uv run python a.py": exact, "npx node a": exact, "find . -delete": exact, "echo a > b": exact, "$a": exact, "a=1": exact, "ls '": exact,
	} {
		d := p.Decide(command(line), in(Default))
		if len(d.Always) != 1 || d.Always[0].Label != "Allow "+want+" for this session" {
			t.Errorf("%q offers %+v, want %s", line, d.Always, want)
			continue
		}
		expect(t, p, in(Default, d.Always[0].Grants...), Allow, command(line))
		expect(t, p, in(Default, d.Always[0].Grants...), Ask, command(line+"\nrm x"))
	}
}

// Bash is the judge: a line that the grant for ok allows must not call bad or write a file.
func TestBashAgrees(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	p, dir := mustNew(t, Options{}), t.TempDir()
	pieces := []string{"ok ", "ok ", " ", "bad", " bad ", ";", "\n", "&&", "|", "'", `"`, `\`, "\\\n", "#", " #", "$", "$(", "(", ")", "`", "{", "}", ">", "<", "2>&1", "\r", "\t", "!", "=", ";bad;", "$(bad)"}
	anyLine := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8), func(s []string) string { return "ok " + strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		for _, line := range rapid.SliceOfN(anyLine, 30, 30).Draw(t, "lines") {
			if !strings.Contains(line, "bad") || p.Decide(command(line), in(Default, "prefix:ok")).Verdict != Allow {
				continue
			}
			cmd := exec.Command(bash, "-c", "exec 3>&1; ok() { :; }; bad() { echo ESCAPED >&3; }; trap 'wait; for f in *; do [ -e \"$f\" ] && bad; done' EXIT\n"+line)
			cmd.Dir = dir
			if out, _ := cmd.Output(); strings.Contains(string(out), "ESCAPED") {
				t.Fatalf("%q was allowed", line)
			}
		}
	})
}

func FuzzCommand(f *testing.F) {
	for _, line := range escapes() {
		f.Add(line)
	}
	plain, ruled := mustNew(f, Options{}), withRules(f, `commandPrefix="rm"; decision="deny"`, `commandRegex="dd"; decision="deny"`)
	f.Fuzz(func(t *testing.T, line string) {
		if d := plain.Decide(command(line), in(Default)); d.Always != nil {
			expect(t, plain, in(Default, d.Always[0].Grants...), Allow, command(line))
		}
		ruled.Decide(command(line), in(Yolo))
		if slices.ContainsFunc(splitPowerShell(line), func(p part) bool { return p.words == nil && !p.redirects }) {
			t.Fatal("an empty part that a prefix could approve")
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	var tables []string
	for i := range 100 {
		tables = append(tables, fmt.Sprintf(`commandPrefix="tool%d run"; decision="deny"`, i))
	}
	p := withRules(b, append(tables, `commandRegex="curl .*sh"; decision="deny"`)...)
	for name, line := range map[string]string{
		"usual":   "cd a && go test ./... 2>&1 | tail -5",
		"chain":   strings.Repeat("ls a && ", 15000) + "ls",
		"nested":  strings.Repeat("a $(", 1000) + "a" + strings.Repeat(")", 1000),
		"parens":  strings.Repeat("( ", 60000),
		"wrapped": "xargs " + strings.Repeat("sh ", 40000),
	} {
		call := command(line)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.Decide(call, in(Default))
			}
		})
	}
}
