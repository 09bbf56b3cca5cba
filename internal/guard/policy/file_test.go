package policy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const goodRule = "[[rule]]\ntoolName = 'read_file'\ndecision = 'deny' # why not\n"

func brokenFiles() map[string]string {
	return map[string]string{
		"[[rule]\n":                   ":4: ",
		"[[rules]]\ndecision='deny'":  `:4: unknown key "rules"`,
		rules(`commandPrefx="git"`):   `:4: unknown key "commandPrefx"`,
		rules(`priority="high"`):      ":4: priority",
		rules(`decision="block"`):     `:4: decision is "block"`,
		rules(`decision="deny"`):      ":4: toolName is missing",
		"[[safety_checker]]\nmodes=1": ":4: Pollux cannot run this safety_checker",

		rules(`toolName=[]; decision="deny"`):                         ":4: toolName must be",
		rules(`toolName="run_shell_command(rm)"; decision="deny"`):    ":4: toolName",
		rules(`toolName="*"; decision="deny"; priority=1000`):         ":4: priority is 1000",
		rules(`toolName="*"; decision="deny"; modes=["fast"]`):        `:4: unknown approval mode "fast"`,
		rules(`toolName="*"; decision="deny"; argsPattern="(?!x)"`):   ":4: patterns use RE2",
		rules(`toolName="glob"; decision="deny"; commandPrefix="rm"`): ":4: commandPrefix and commandRegex are only for",
		rules(`decision="deny"; commandPrefix="a"; commandRegex="b"`): ":4: a rule takes only one",
	}
}

func TestBrokenFilesNameLineAndCause(t *testing.T) {
	for text, want := range brokenFiles() {
		paths := file(t, goodRule+text)
		if _, err := New(Options{Files: Files{User: paths}}); err == nil || !strings.Contains(err.Error(), paths[0]+want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestAPermissionThatCannotBeReadIsSkipped(t *testing.T) {
	for _, fault := range []string{`commandRegex="rm (?=a)"`, `commandPrefix="rm (a|b)"`, `commandPrefix="rm"; priority=1000`,
		`commandPrefix="rm"; priority="high"`, `toolName="*"; commandPrefx="ls"`} {
		p := withRules(t, `decision="allow"; `+fault, `toolName="write_file"; decision="allow"`)
		if len(p.Ignored) != 1 || !strings.Contains(p.Ignored[0], "rules.toml:1: this allow rule is ignored") {
			t.Errorf("%s: the user is told %q", fault, p.Ignored)
		}
		expect(t, p, in(Default), Ask, command("rm a"))
		expect(t, p, in(Default), Allow, edit("/w/a"))
	}
}

func TestCheckExtension(t *testing.T) {
	for text, fails := range map[string]bool{
		"[policy]\ndefault_action='ask'": true, rules(`commandRegex="(?!a)"; decision="deny"`): true,
		rules(`commandRegex="(?!a)"; decision="allow"`): false, goodRule: false,
	} {
		if err := CheckExtension(filepath.Dir(file(t, text)[0])); (err != nil) != fails {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestGeminisFilesAllowNoMoreThanThere(t *testing.T) {
	const shell, touch = `toolName="run_shell_command"; decision="allow"; `, `commandPrefix="touch"; priority=1`
	saveIn := func(home, text string) []string {
		dir := filepath.Join(t.TempDir(), home, "policies")
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "a.toml"), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		return []string{dir}
	}
	const restriction = `toolName="read_file"; decision="deny"; priority=1`
	for text, want := range map[string]string{
		rules(shell + `commandPrefix="touch"`):                            "rule 1 has no priority",
		rules(shell+touch, `toolName="glob"; decision="deny"`):            "rule 2 has no priority",
		rules(`decision="allow"; ` + touch):                               "no toolName",
		rules(shell + touch + `; modes=["default", "auto_edit"]`):         `the mode "auto_edit"`,
		rules(shell + `commandRegex="^touch"; priority=1`):                "starts with ^",
		rules(shell + `commandRegex="touch a$"; priority=1`):              "ends with $",
		rules(`toolName="ShellTool"; decision="allow"; ` + touch):         "knows no tool",
		rules(`toolName="run_*"; decision="allow"; priority=1`):           "not a wildcard",
		rules(`toolName="run_shell_command"; decision="ALLOW"; ` + touch): "lower case",
	} {
		text += rules(restriction)
		p := mustNew(t, Options{Files: Files{User: saveIn(".gemini", text)}})
		if len(p.Ignored) != 1 || !strings.Contains(p.Ignored[0], want) {
			t.Errorf("%q: the user is told %q, want %s", text, p.Ignored, want)
		}
		expect(t, p, in(Default), Ask, command("touch a"))
		expect(t, p, in(Default), Deny, read())
		expect(t, mustNew(t, Options{Files: Files{User: saveIn(".pollux", text)}}), in(Default), Allow, command("touch a"))
	}
	good := saveIn(".gemini", rules(shell+touch, restriction))
	expect(t, mustNew(t, Options{Files: Files{User: good, Project: good}}), in(Default), Allow, command("touch a"))
	expect(t, mustNew(t, Options{Files: Files{Project: good}}), in(Default), Ask, command("touch a"))
	expect(t, mustNew(t, Options{Files: Files{Project: good}}), in(Default), Deny, read())
}

func TestBrokenSettings(t *testing.T) {
	for _, entry := range []string{"read_file(.env)", "run_shell_command(rm", "run_shell_command()"} {
		if _, err := New(Options{Exclude: []string{entry}}); err == nil || !strings.Contains(err.Error(), "tools.exclude") {
			t.Errorf("%q: %v", entry, err)
		}
		p := mustNew(t, Options{Allowed: []string{entry, "write_file"}})
		if len(p.Ignored) != 1 || !strings.Contains(p.Ignored[0], entry) {
			t.Errorf("%q: the user is told %q", entry, p.Ignored)
		}
		expect(t, p, in(Default), Ask, command("rm a"))
		expect(t, p, in(Default), Allow, edit("/w/a"))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(goodRule, "\n", "\r\n"),
		"\xff\xfe" + strings.Join(strings.Split(goodRule, ""), "\x00") + "\x00",
		"[[Rule]]\nname='x'\ntoolname=['read_file',]\nDecision='Deny'\ndeny_message='no'",
		"version = 1\n" + goodRule + "comment = 'keeps secrets'\nid = 7",
		"rule = [{toolName='read_file', decision='deny'}]",
		goodRule + "[[safety_checker]]\ntoolName='replace'\n[safety_checker.checker]\ntype='in-process'\nname='allowed-path'",
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{"a.TOML": text, "notes.md": "not [toml", "._a.toml": "\x00"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		expect(t, mustNew(t, Options{Files: Files{User: []string{dir, filepath.Join(dir, "absent")}}}), in(Default), Deny, read())
	}
}

func FuzzParseFile(f *testing.F) {
	for text := range brokenFiles() {
		f.Add(goodRule + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := (&Policy{split: splitBash}).addFile("f.toml", []byte(text), userTier); err != nil && !strings.HasPrefix(err.Error(), "f.toml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
