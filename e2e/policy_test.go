package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// useUnattended makes the calls in a headless run and returns the results that the model was sent.
func (w *world) useUnattended(args []string, calls ...llmtest.Call) string {
	w.t.Helper()
	w.model.Queue(llmtest.UseAll(calls...), llmtest.Say("Done."))
	w.ok(append([]string{"-p", "Go."}, args...)...)
	return w.model.Last().ResultText()
}

func TestPolicyWithNobodyToAsk(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	contains(t, w.useUnattended(nil, shellCall("echo x >made"), writeCall("made", "x")), "nobody to ask", "--allowed-tools")
	equal(t, w.read("made"), "")

	got := w.useUnattended([]string{"--allowed-tools", "run_shell_command(expr 6)"}, shellCall("expr 6 + 1111"), shellCall("expr 6 >made"))
	contains(t, got, "1117", "redirection", "nobody to ask")
	equal(t, w.read("made"), "")
}

func TestPolicyAlwaysAllowIsNarrowAndReturnsOnLoad(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("a", "text")
	e := w.editor()
	id := e.newSession()
	e.answer("proceed_always")
	e.use(id, shellCall("cp a b"))
	contains(t, e.asked()[0], "Allow cp for this session")
	e.exit()

	e = w.editor()
	e.answer("cancel")
	e.load(id)
	e.use(id, shellCall("cp a c"), shellCall("cp a d && rm a"), shellCall("cp a $(rm a)"))
	e.use(e.newSession(), shellCall("cp a d"))
	equal(t, []string{w.read("a"), w.read("c"), w.read("d")}, []string{"text", "text", ""})
	equal(t, len(e.asked()), 3)
}

func TestPolicyModes(t *testing.T) {
	w := newWorld(t)
	e := w.editor("--approval-mode", "auto_edit")
	e.answer("cancel")
	id := e.newSession()
	e.use(id, writeCall("a", "x"), writeCall(".git/hooks/pre-commit", "x"))
	equal(t, []string{w.read("a"), w.read(".git/hooks/pre-commit")}, []string{"x", ""})
	contains(t, strings.Join(e.asked(), "\n"), "can make code run")

	e.ok("session/set_mode", obj{"sessionId": id, "modeId": "plan"})
	contains(t, e.use(id, writeCall("b", "x"), shellCall("echo x >b")), "Plan mode")
	equal(t, w.read("b"), "")
	equal(t, len(e.asked()), 1)
}

func TestPolicyAsksBeforeEditsThatMakeCodeRun(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"conf/dev", "agent/settings.json", "hooks/pre-commit", ".git/config", "sub/a", ".pollux/a", "rules.toml"} {
		w.write(name, "")
	}
	for link, target := range map[string]string{
		".env": "conf/dev", "sub/.env": "../conf/sub", ".gemini": "agent", "alias": ".git",
		".git/hooks": "../hooks", ".pollux/settings.json": "../conf/absent.json",
	} {
		if err := os.Symlink(filepath.FromSlash(target), w.path(link)); err != nil {
			t.Skip(err)
		}
	}
	e := w.editor("--approval-mode", "auto_edit", "--policy", "rules.toml")
	e.answer("cancel")
	id := e.newSession()
	for name, asks := range map[string]bool{
		".ENV": true, ".GeminiIgnore": true, "a/../.Git/x": true, "sub/.Pollux/x": true, "alias/config": true,
		".env": true, "sub/.env": true, ".gemini/settings.json": true, ".git/hooks/pre-commit": true,
		"conf/dev": true, "agent/new": true, "hooks/new": true, "conf/absent.json": true, "rules.toml": true,
		"conf/other": false, ".env.example": false, "hooks.md": false,
	} {
		before := len(e.asked())
		if e.use(id, writeCall(name, "x")); (len(e.asked()) > before) != asks {
			t.Errorf("%s: asked is %v", name, !asks)
		}
	}
}

func TestPolicyAsksBeforeEditsOfTheHomeUnderAnyName(t *testing.T) {
	w := newWorld(t)
	w.setenv("POLLUX_HOME=" + w.path("state"))
	contains(t, w.useUnattended([]string{"--approval-mode", "auto_edit"}, writeCall("state/settings.json", "{}")), "nobody to ask", "--yolo")
	equal(t, w.read("state/settings.json"), "")
}

func TestPolicyIgnoresAPermissionThatItCannotRead(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"tools": {"allowed": ["write_file(*.md)"]}}`)
	got, _ := w.askOnce("Hi")
	contains(t, got.stderr, `"write_file(*.md)" is ignored`)
	contains(t, w.useUnattended(nil, writeCall("a.md", "x")), "nobody to ask")
}

func TestPolicyFilesAndSettingsHoldInYolo(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("a", "text")
	w.settings(`{"tools": {"exclude": ["write_file"]}}`)
	w.write("~/.gemini/policies/rm.toml", "[[rule]]\ncommandPrefix = 'rm'\ndecision = 'deny'\npriority = 5\ndenyMessage = 'Keep it.'")
	contains(t, w.useUnattended([]string{"--yolo"}, shellCall("ls | xargs rm"), writeCall("a", "new")), "Keep it.", "rm.toml:1", "tools.exclude")
	equal(t, w.read("a"), "text")

	w.write("~/admin.toml", "[[rule]]\ncommandPrefix = 'rm'\ndecision = 'allow'")
	w.useUnattended([]string{"--admin-policy", w.path("~/admin.toml")}, shellCall("rm a"))
	equal(t, w.read("a"), "")
}

func TestPolicyThatCannotBeReadStopsTheStart(t *testing.T) {
	w := newWorld(t)
	w.write("typo.toml", "[[rule]]\ndecision = 'deny'\ncommandPrefx = 'rm'")
	for file, want := range map[string]string{"typo.toml": "typo.toml:1: unknown key", "absent.toml": "absent.toml"} {
		got := w.run("-p", "Go.", "--policy", file)
		equal(t, got.status, 52)
		contains(t, got.stderr, want)
	}
	equal(t, len(w.model.Requests()), 0)
}

func TestAMisspeltRestrictionIsPointedOut(t *testing.T) {
	w := newWorld(t)
	e := w.editorWith(obj{"elicitation": obj{"form": obj{}}})
	w.model.Set(llmtest.Say("Hello."))
	e.prompt(e.newSession(), "Hello.")
	tools := w.model.Last().Tools
	exclude := func(names []string) string {
		w.settings(string(must(json.Marshal(obj{"tools": obj{"exclude": names}}))))
		return w.run("-p", "Hello.").stderr
	}
	equal(t, exclude(append([]string{"Write_File", "read_many_files", "save_memory", "write_*", "mcp_glob"}, tools...)), "")
	var slips, warnings []string
	for _, name := range tools {
		slips, warnings = append(slips, name[1:]), append(warnings, `tools.exclude: "`+name[1:]+`" does not restrict `+name+";")
	}
	contains(t, exclude(slips), warnings...)

	w.write("~/.gemini/policies/a.toml", "\n[[rule]]\ntoolName = 'runShellCommand'\ndecision = 'deny'\n")
	contains(t, exclude([]string{}), `a.toml:2: "runShellCommand" does not restrict run_shell_command`)
}

func TestAnOrdinaryBugFixAsksLittle(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("sum.sh", "echo $((1 - 1))\n")
	w.write("test.sh", `test "$(sh sum.sh)" = 2 && echo PASSED`)
	w.write(".env", "TOKEN=made-up-secret\n")
	w.write(".gitignore", ".env\n")
	w.write("~/.gitconfig", "[user]\nname = A\nemail = a@example.com\n")
	w.useUnattended([]string{"--yolo", "--sandbox=false"}, shellCall("git init -q && git add -A && git commit -qm First"))
	e := w.editor()
	e.answer("proceed_always")
	id := e.newSession()
	var results []string
	for _, call := range []llmtest.Call{
		shellCall("git status -s && git log --oneline -3; ls"), shellCall("grep -rn echo . | head"), shellCall("sh test.sh"),
		readCall("sum.sh"), writeCall("sum.sh", "echo $((1 + 1))\n"), writeCall("NEWS", "Mended.\n"), shellCall("sh test.sh 2>&1 | tail -5"),
		shellCall("git diff"), shellCall("git add -A && git commit -qm 'Mend the sum'"), shellCall("git show"),
	} {
		results = append(results, e.use(id, call))
	}
	got := strings.Join(results, "")
	contains(t, got, "PASSED", "Mend the sum", "+Mended.")
	equal(t, len(e.asked()), 3) // the tests, the edits and the commit
}

func TestLookingNeedsNobodyAndStopsAtSecrets(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("sub/a.txt", "plain text")
	w.write(".env", "TOKEN=short")
	if err := os.Symlink("../.env", w.path("sub/b.txt")); err != nil {
		t.Skip(err)
	}
	inSub := shellCall("cat b.txt")
	inSub.Args = obj{"command": "cat b.txt", "dir_path": "sub"}
	for _, mode := range []string{"default", "plan"} {
		got := w.useUnattended([]string{"--approval-mode", mode}, shellCall("cat sub/a.txt | head -1"))
		contains(t, got, "plain text")
		for _, call := range []llmtest.Call{shellCall("grep -r TOKEN ."), inSub} {
			lacks(t, w.useUnattended([]string{"--approval-mode", mode}, call), "TOKEN=")
		}
	}
}

func TestAnAllowRuleThatGeminiIgnoresIsExplained(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("~/.gemini/policies/a.toml", "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'tee'\ndecision = 'allow'")
	contains(t, w.useUnattended(nil, shellCall("echo x | tee made")), "nobody to ask")
	contains(t, w.run("doctor").stdout, "a.toml: its allow rules are ignored", "no priority")
}

func TestAnUnrelatedRestrictionLetsPowerShellRun(t *testing.T) {
	if _, err := exec.LookPath("pwsh"); err != nil {
		t.Skip("needs pwsh")
	}
	w := newWorld(t)
	w.setenv("POLLUX_SHELL=pwsh")
	w.write("a", "text")
	w.settings(`{"tools": {"exclude": ["run_shell_command(Remove-Item)"]}}`)
	got := w.useUnattended([]string{"--yolo"}, shellCall(`$n = 6 * 7; Write-Output "it's $n" ~`), shellCall(`$gone = Remove-Item 'a'`))
	contains(t, got, "it's 42", "tools.exclude")
	equal(t, w.read("a"), "text")
}
