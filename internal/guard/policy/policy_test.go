package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

func builtin(name string, kind tool.Kind, readOnly bool) Call {
	return Call{Tool: &tool.Tool{ToolSpec: llm.ToolSpec{Name: name}, Kind: kind, ReadOnly: readOnly}, Args: jsonx.Raw("{}"), Action: &tool.Action{}}
}

func (c Call) with(args string) Call {
	c.Args = jsonx.Raw(args)
	return c
}

func read() Call { return builtin("read_file", tool.Read, true) }

func command(line string) Call {
	c := builtin(shellTool, tool.Execute, false).with(canonical(map[string]string{"command": line}))
	c.Action.Command = line
	return c
}

func commands(lines ...string) (calls []Call) {
	for _, line := range lines {
		calls = append(calls, command(line))
	}
	return calls
}

func edit(path string) Call {
	c := builtin("write_file", tool.Edit, false)
	c.Action.Changes = []tool.Change{{Path: filepath.FromSlash(path)}}
	return c
}

func fetch(caution string, hosts ...string) Call {
	c := builtin("web_fetch", tool.Fetch, true)
	c.Action.Hosts, c.Action.Caution = hosts, caution
	return c
}

func remote(server, name string, readOnly, trusted bool) Call {
	c := builtin("mcp_"+server+"_"+name, tool.Other, readOnly)
	c.Tool.MCP = &tool.MCPOrigin{Server: server, Tool: name, Trusted: trusted, Annotations: jsonx.Raw(canonical(map[string]bool{"readOnlyHint": readOnly}))}
	return c
}

// file returns a list of one policy file.
func file(t testing.TB, text string) []string {
	path := filepath.Join(t.TempDir(), "rules.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

// rules turns "a=1; b=2" into a [[rule]] table, for each argument.
func rules(tables ...string) (text string) {
	for _, table := range tables {
		text += "[[rule]]\n" + strings.ReplaceAll(table, "; ", "\n") + "\n"
	}
	return text
}

func mustNew(t testing.TB, options Options) *Policy {
	t.Helper()
	if options.Roots == nil {
		options.Roots = []string{resolve("", t.TempDir())}
	}
	p, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func withRules(t testing.TB, tables ...string) *Policy {
	t.Helper()
	return mustNew(t, Options{Files: Files{User: file(t, rules(tables...))}})
}

func in(mode Mode, grants ...string) Situation {
	return Situation{Mode: mode, CanAsk: true, Grants: grants, Isolated: mode == Auto}
}

func expect(t *testing.T, p *Policy, s Situation, want Verdict, calls ...Call) {
	t.Helper()
	names := map[Verdict]string{Allow: "allow", Ask: "ask", Deny: "deny"}
	for _, call := range calls {
		d := p.Decide(call, s)
		if d.Verdict != want || want == Deny && d.Reason == "" {
			t.Errorf("%s %.200s %v in %s: %s (%q), want %s", call.Tool.Name, call.Args, call.Action.Changes, s.Mode, names[d.Verdict], d.Reason, names[want])
		}
	}
}

func TestModes(t *testing.T) {
	p := mustNew(t, Options{Roots: []string{filepath.FromSlash("/w"), filepath.FromSlash("/h/.gemini/ext")}})
	for _, c := range []struct {
		call Call
		want [5]Verdict // default, autoEdit, yolo, plan, auto
	}{
		{read(), [5]Verdict{Allow, Allow, Allow, Allow, Allow}},
		{builtin("google_web_search", tool.Search, true), [5]Verdict{Allow, Allow, Allow, Allow, Allow}},
		{builtin(agentTool, tool.Think, false), [5]Verdict{Allow, Allow, Allow, Allow, Allow}},
		{edit("/w/.github/a.go"), [5]Verdict{Ask, Allow, Allow, Deny, Allow}},
		{edit("/h/.gemini/ext/a.go"), [5]Verdict{Ask, Allow, Allow, Deny, Allow}},
		{edit("/w/sub/.GIT/hooks/pre-commit"), [5]Verdict{Ask, Ask, Allow, Deny, Ask}},
		{edit("/w/.gemini/settings.json"), [5]Verdict{Ask, Ask, Allow, Deny, Ask}},
		{edit("/w/.pollux/settings.json"), [5]Verdict{Ask, Ask, Allow, Deny, Ask}},
		{edit("/w/.env"), [5]Verdict{Ask, Ask, Allow, Deny, Ask}},
		{edit("/w/.geminiignore"), [5]Verdict{Ask, Ask, Allow, Deny, Ask}},
		{command("touch a"), [5]Verdict{Ask, Ask, Allow, Deny, Allow}},
		{fetch("", "example.com"), [5]Verdict{Ask, Allow, Allow, Ask, Ask}},
		{fetch("a private address", "localhost"), [5]Verdict{Ask, Ask, Ask, Ask, Ask}},
		{builtin("activate_skill", tool.Other, true), [5]Verdict{Ask, Ask, Allow, Ask, Allow}},
		{remote("s", "get", true, false), [5]Verdict{Ask, Ask, Allow, Ask, Ask}},
		{remote("s", "put", false, true), [5]Verdict{Allow, Allow, Allow, Deny, Allow}},
		{builtin("enter_plan_mode", tool.SwitchMode, true), [5]Verdict{Allow, Allow, Allow, Allow, Allow}},
		{builtin("exit_plan_mode", tool.SwitchMode, false), [5]Verdict{Ask, Ask, Ask, Ask, Ask}},
	} {
		for i, mode := range []Mode{Default, AutoEdit, Yolo, Plan, Auto} {
			expect(t, p, in(mode), c.want[i], c.call)
			alone := c.want[i]
			if alone == Ask {
				alone = Deny
			}
			expect(t, p, Situation{Mode: mode, Isolated: mode == Auto}, alone, c.call)
		}
	}
}

func TestNoRuleOpensPlanModeOrWaivesCaution(t *testing.T) {
	p := withRules(t, `toolName="*"; decision="allow"; priority=999`)
	expect(t, p, in(Plan), Deny, edit("/w/a"), command("touch a"))
	expect(t, p, in(Default, "edits"), Ask, edit("/w/.env"), fetch("private", "localhost"))
	if d := p.Decide(builtin("exit_plan_mode", tool.SwitchMode, false), in(Plan)); d.Verdict != Ask || d.Always != nil {
		t.Errorf("leaving plan mode: %+v", d)
	}
}

func TestOnlyTheUsersPatternWaivesCaution(t *testing.T) {
	const rule = `toolName="web_fetch"; decision="allow"; argsPattern='http://127\.0\.0\.12'`
	named := fetch("private", "127.0.0.12").with(`{"prompt":"http://127.0.0.12:80/"}`)
	carried := fetch("private", "127.0.0.12", "127.0.0.1").with(`{"prompt":"http://127.0.0.12/ http://127.0.0.1/"}`)
	expect(t, withRules(t, rule), Situation{Mode: Default}, Allow, named)
	expect(t, withRules(t, rule), in(Yolo), Ask, carried)
	expect(t, mustNew(t, Options{Files: Files{Project: file(t, rules(rule))}}), in(Yolo), Ask, named)
	expect(t, mustNew(t, Options{Allowed: []string{"web_fetch"}}), Situation{Mode: Yolo, Grants: []string{hostGrant + "127.0.0.12"}}, Deny, named)
}

func TestGrantsCoverWhatTheyOffer(t *testing.T) {
	p := mustNew(t, Options{})
	for _, c := range []struct {
		asked          Call
		choice         int
		covered, other Call
	}{
		{fetch("", "a.test"), 0, fetch("", "a.test"), fetch("", "a.test", "b.test")},
		{remote("s", "a_b", false, false), 0, remote("s", "a_b", false, false), remote("s_a", "b", false, false)},
		{remote("s", "a", false, false), 1, remote("s", "b", false, false), remote("s_2", "a", false, false)},
	} {
		s := in(Default, p.Decide(c.asked, in(Default)).Always[c.choice].Grants...)
		expect(t, p, s, Allow, c.covered)
		expect(t, p, s, Ask, c.other)
		if d := mustNew(t, Options{DisableAlwaysAllow: true}).Decide(c.asked, s); d.Verdict != Ask || d.Always != nil {
			t.Errorf("with disableAlwaysAllow: %+v", d)
		}
	}
}

func TestRuleConditions(t *testing.T) {
	get, put := remote("git", "get", true, false), remote("git", "put", false, false)
	other := remote("git_admin", "read_file", false, false)
	agent := builtin(agentTool, tool.Think, false)
	grep := builtin("grep_search", tool.Search, true)
	for _, c := range []struct {
		rule    string
		want    Verdict
		match   Call
		nomatch Call
	}{
		{`toolName=["x", "read_file"]; decision="DENY"`, Deny, read(), grep},
		{`toolName="search_file_content"; decision="ask_user"`, Ask, grep, read()},
		{`toolName="read_file"; argsPattern='\x00"file_path":"[^"]*\.env"'; decision="deny"`, Deny,
			read().with(`{"file_path":"a", "file_path" : "\u002eenv"}`), read().with(`{"x":{"file_path":".env"}}`)},
		{`toolName="read_file"; argsPattern='^\{\x00"a":\{"x":1,"y":"<"\}\x00,\x00"b"'; decision="deny"`, Deny,
			read().with(`{"b":1,"a":{"y":"<","x":1.0}}`), read()},
		{`mcpName="git"; decision="allow"`, Allow, put, other},
		{`mcpName="git"; toolName="get"; decision="allow"`, Allow, get, put},
		{`mcpName="*"; toolName="*"; decision="deny"`, Deny, other, read()},
		{`toolName="mcp_git_*"; decision="allow"`, Allow, put, other},
		{`toolName="mcp_*_put"; decision="deny"`, Deny, put, get},
		{`toolName=["read_file", "write_file"]; decision="allow"`, Allow, edit("/w/a"), other},
		{`toolName="*"; toolAnnotations={readOnlyHint=true}; decision="allow"`, Allow, get, put},
		{`toolName="digger"; decision="deny"`, Deny, agent.with(`{"agent_name":"digger"}`), agent.with(`{"agent_name":"b"}`)},
	} {
		t.Run(c.rule, func(t *testing.T) {
			p := withRules(t, c.rule)
			expect(t, p, in(Default), c.want, c.match)
			expect(t, p, in(Default), mustNew(t, Options{}).Decide(c.nomatch, in(Default)).Verdict, c.nomatch)
		})
	}
	p := withRules(t, `toolName="read_file"; decision="deny"; modes=["autoEdit"]; interactive=false; subagent="digger"`)
	expect(t, p, Situation{Mode: AutoEdit, Subagent: "digger"}, Deny, read())
	for _, s := range []Situation{{Mode: Yolo, Subagent: "digger"}, {Mode: AutoEdit}, {Mode: AutoEdit, Subagent: "digger", CanAsk: true}} {
		expect(t, p, s, Allow, read())
	}
}

func TestStrongestRuleWins(t *testing.T) {
	const allow, deny = `toolName="write_file"; decision="allow"; priority=`, `toolName="write_file"; decision="deny"; priority=`
	for _, c := range []struct {
		want  Verdict
		files Files
	}{
		{Allow, Files{User: file(t, rules(deny+"1", allow+"2"))}},
		{Deny, Files{User: file(t, rules(allow+"2", deny+"2"))}},
		{Deny, Files{User: file(t, rules(allow+"999")), Admin: file(t, rules(deny+"0"))}},
		{Allow, Files{User: file(t, rules(allow+"0")), Project: file(t, rules(deny+"999"))}},
		{Deny, Files{Admin: file(t, rules(allow+"1")), System: file(t, ""), User: file(t, rules(deny+"2"))}},
		{Ask, Files{Extension: file(t, rules(allow+"999"))}},
	} {
		expect(t, mustNew(t, Options{Files: c.files}), in(Default), c.want, edit("/w/a"))
	}
}

func TestSettings(t *testing.T) {
	p := mustNew(t, Options{Allowed: []string{"WriteFileTool", "read_file", "web_fetch"}, ConfirmationRequired: []string{"read_file"}, Exclude: []string{"web_fetch", "put"}})
	expect(t, p, in(Default), Allow, edit("/w/a"))
	expect(t, p, in(Yolo), Ask, read())
	expect(t, p, in(Yolo), Deny, fetch("", "a.test"), remote("s", "put", false, true))

	p = mustNew(t, Options{Core: []string{"ReadFileTool"}})
	expect(t, p, in(Yolo), Allow, read(), remote("s", "put", false, false))
	expect(t, p, in(Yolo), Deny, edit("/w/a"), command("ls"))
	expect(t, mustNew(t, Options{Core: []string{}}), in(Yolo), Deny, read())
}

func TestRestrictionThatIsMoreThanWords(t *testing.T) {
	p := mustNew(t, Options{Exclude: []string{"run_shell_command(ls | sh)", "run_shell_command(> out.bin)"}})
	expect(t, p, in(Yolo), Deny, command("cd a && ls|sh"), command("cat a >out.bin"))
	expect(t, p, in(Yolo), Allow, command("ls | wc"), command("cat out.bin"))
	if !p.Offered(command("ls").Tool, in(Yolo)) {
		t.Error("the shell is not offered")
	}
}

func TestRulesThatGeminiSaved(t *testing.T) {
	p := withRules(t,
		`toolName="write_file"; decision="allow"; priority=950; argsPattern='\0\"file_path\":\"my\ a\-b\.go\"\0'; modes=["default", "autoEdit", "yolo"]`,
		`toolName="run_shell_command"; decision="allow"; priority=950; commandPrefix=["git", "npm"]; allowRedirection=true`)
	expect(t, p, in(Default), Allow, edit("/w/a").with(`{"content":"", "file_path":"my a-b.go"}`), command("git log >out && npm test"))
	expect(t, p, in(Default), Ask, edit("/w/a").with(`{"file_path":"b.go"}`))
}

func TestToolsOnOfferDoNotChangeWithTheMode(t *testing.T) {
	const denyAll, allowOne = `toolName="write_file"; decision="deny"`, `toolName="write_file"; argsPattern="a"; decision="allow"; priority=1`
	for name, c := range map[string]struct {
		policy *Policy
		want   bool
	}{
		"by default":       {withRules(t), true},
		"denied":           {withRules(t, denyAll), false},
		"denied but for":   {withRules(t, denyAll, allowOne), true},
		"denied in a mode": {withRules(t, denyAll+`; modes=["default"]`), true},
		"not in core":      {mustNew(t, Options{Core: []string{"glob"}}), false},
	} {
		for _, mode := range allModes() {
			for _, s := range []Situation{{Mode: mode}, in(mode, "tool:write_file")} {
				if c.policy.Offered(edit("a").Tool, s) != c.want {
					t.Errorf("%s in %+v: want %v", name, s, c.want)
				}
			}
		}
	}
}

func TestRefusalsAreWordedForModelAndUser(t *testing.T) {
	call := edit("/w/a")
	for want, c := range map[string]struct {
		policy *Policy
		s      Situation
	}{
		"Plan mode":     {withRules(t), in(Plan)},
		"nobody to ask": {withRules(t), Situation{Mode: Default}},
		"Not here.":     {withRules(t, `toolName="write_file"; decision="deny"; denyMessage="Not here."`), in(Yolo)},
		"tools.core":    {mustNew(t, Options{Core: []string{"glob"}}), in(Yolo)},
	} {
		for _, d := range []Decision{c.policy.Screen(call.Tool, c.s), c.policy.Decide(call, c.s)} {
			if d.Verdict != Deny || !strings.Contains(d.Reason, want) || !strings.Contains(d.ForUser, want) ||
				strings.Contains(d.ForUser, "Do not") || strings.Contains(d.ForUser, "the user") {
				t.Errorf("%s: %+v", want, d)
			}
		}
	}
}

func TestAllowingAllEditsIsAMode(t *testing.T) {
	d := withRules(t).Decide(edit("/w/a"), in(Default, "edits"))
	if d.Verdict != Ask || len(d.Always) != 1 || d.Always[0].Mode != AutoEdit || d.Always[0].Grants != nil {
		t.Errorf("got %+v", d)
	}
}

func TestDescribeGrant(t *testing.T) {
	for grant, want := range map[string]string{
		"edits": "", "line:ab12": "", `tool:"a"b`: `the tool "b" of the MCP server "a"`, "host:a.test": `fetching from "a.test"`,
		"prefix:go test":                        `ordinary uses of "go test" in the workspace`,
		exactChoice("/w", "a\n\x1bb").Grants[0]: `the command "a\n\x1bb" in "/w"`,
	} {
		if got := DescribeGrant(grant); got != want {
			t.Errorf("%q is %q, want %q", grant, got, want)
		}
	}
}

func TestSecretsAndOutsideAskWhateverIsAllowedWholesale(t *testing.T) {
	folder := resolve("", t.TempDir())
	hidden, outside := read().with(`{"file_path":".env"}`), read()
	hidden.Action.Secrets, outside.Action.Outside = []string{"/w/.env"}, []string{filepath.Join(folder, "a")}
	p := withRules(t, `toolName="*"; decision="allow"`, `toolName="read_file"; decision="allow"; argsPattern=".*"; priority=1`)
	for _, mode := range []Mode{Default, AutoEdit, Auto, Plan} {
		expect(t, p, in(mode, "tool:read_file"), Ask, hidden, outside)
		expect(t, p, Situation{Mode: mode}, Deny, hidden, outside)
	}
	expect(t, p, in(Yolo), Allow, hidden, outside)
	expect(t, withRules(t, `toolName="read_file"; decision="allow"; argsPattern='"\.env"'`), Situation{Mode: Default}, Allow, hidden)

	granted := in(Default, p.Decide(outside, in(Default)).Always[0].Grants...)
	expect(t, p, granted, Allow, outside)
	outside.Action.Secrets = outside.Action.Outside
	expect(t, p, granted, Ask, outside)
	outside.Action = &tool.Action{Outside: []string{folder + "2"}}
	expect(t, p, granted, Ask, outside)
}

func TestAutoNeedsIsolationAndAsksToLeaveIt(t *testing.T) {
	p := withRules(t)
	if d := p.Decide(command("touch a"), Situation{Mode: Auto, CanAsk: true, WhyNotIsolated: "of macOS"}); d.Verdict != Ask || !strings.Contains(d.Reason, "because of macOS") {
		t.Errorf("without isolation: %+v", d)
	}
	network, free := command("pwd"), command("pwd")
	network.Action.Escape, free.Action.Escape = "the network", "no sandbox"
	p = mustNew(t, Options{Allowed: []string{shellTool}})
	expect(t, p, in(Auto, "prefix:pwd"), Ask, network, free, edit("/w/.github/workflows/ci.yml"))
	confined := Situation{Mode: Yolo, CanAsk: true, Confined: true}
	expect(t, p, confined, Allow, network)
	expect(t, p, confined, Ask, free)
	expect(t, p, in(Yolo), Allow, network, free)
	expect(t, withRules(t, `commandPrefix="touch"; decision="deny"; modes=["yolo"]`), in(Auto), Deny, command("touch a"))
}

func TestARuleThatNamesPlanModeAsksThere(t *testing.T) {
	p := withRules(t, `toolName="write_file"; argsPattern='"conductor/'; decision="ask_user"; modes=["plan"]; priority=1`,
		`commandPrefix="mkdir"; decision="allow"; modes=["plan"]`, `toolName="write_file"; decision="ask_user"`)
	expect(t, p, in(Plan), Ask, edit("/w/a").with(`{"file_path":"conductor/a"}`), command("mkdir a && pwd"))
	expect(t, p, in(Plan), Deny, edit("/w/a"), command("mkdir a && touch b"))
	if d := p.Screen(edit("a").Tool, in(Plan)); d.Verdict != Allow {
		t.Errorf("the tool is screened out: %+v", d)
	}
}

func TestTypedInputIsRestrictedAsACommandAndNeverApprovedAsOne(t *testing.T) {
	typed := func(text string) Call {
		c := builtin("write_to_process", tool.Execute, false)
		c.Action.Command = text
		return c
	}
	p := withRules(t, `commandPrefix="rm"; decision="deny"`, `commandPrefix="pwd"; decision="allow"`)
	expect(t, p, in(Default, "prefix:pwd"), Ask, typed("pwd"))
	expect(t, p, in(Plan), Deny, typed("pwd"))
	expect(t, p, in(Auto), Allow, typed("print(1"))
	expect(t, p, in(Yolo), Deny, typed("rm a"))
}

func TestDescribe(t *testing.T) {
	paths := file(t, rules(`commandPrefix="git push"; decision="deny"; modes=["yolo"]`))
	got := strings.Join(mustNew(t, Options{Files: Files{User: paths}, Allowed: []string{"glob"}}).Describe(), "\n")
	if want := "allow glob (tools.allowed)\ndeny run_shell_command starting with git push in mode yolo (" + paths[0] + ":1)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseMode(t *testing.T) {
	for name, want := range map[string]Mode{"auto_edit": AutoEdit, "autoEdit": AutoEdit, "YOLO": Yolo, "plan": Plan, "default": Default, "auto": Auto, "fast": "", "": ""} {
		if got, err := ParseMode(name); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseMode(%q) = %q, %v", name, got, err)
		}
	}
}
