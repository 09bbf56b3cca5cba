package e2e

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// toldModel returns the first request of a new session.
func (w *world) toldModel() string {
	w.ok("-p", "Go.")
	return w.model.Last().Body
}

func (w *world) writeExtension(dir, more string) string {
	w.write(dir+"/gemini-extension.json", `{"name": "e", "version": "1.0.0"`+more+`}`)
	w.write(dir+"/GEMINI.md", "EXTENSION RULE")
	return w.path(dir)
}

func TestExtensionFromInstallToUninstall(t *testing.T) {
	w := newWorld(t)
	source := w.writeExtension("~/source", "")
	equal(t, []int{w.run("extensions", "install", source).status, w.pipe("n\n", "extensions", "install", source).status}, []int{42, 1})
	contains(t, w.ok("extensions", "list"), "No extensions")
	asked := w.pipe("y\n", "extension", "install", source, "--skipSettings", "true")
	contains(t, asked.stderr, "Gives the model", "[y/N]")
	contains(t, w.toldModel(), "EXTENSION RULE")
	contains(t, w.run("extensions", "install", source, "--consent").stderr, "already installed")

	w.write("~/source/GEMINI.md", "NEWER RULE")
	lacks(t, w.toldModel(), "NEWER RULE")
	contains(t, w.ok("extensions", "update", "--all", "--consent"), "updated")
	contains(t, w.ok("extensions", "update", "e"), "up to date")
	contains(t, w.toldModel(), "NEWER RULE")
	w.ok("-e", "", "-p", "Go.")
	lacks(t, w.model.Last().Body, "NEWER RULE")

	w.ok("extensions", "disable", "e")
	w.ok("extensions", "uninstall", source)
	equal(t, w.ok("extensions", "list", "-o", "json"), "[]\n")
	w.ok("extensions", "link", source, "--consent")
	w.write("~/source/GEMINI.md", "LINKED RULE")
	contains(t, w.toldModel(), "LINKED RULE")
	w.ok("extensions", "uninstall", "--all")
	lacks(t, w.toldModel(), "LINKED RULE")
	equal(t, w.read("~/source/GEMINI.md"), "LINKED RULE")
}

func TestExtensionOfGeminiCLIIsChangedOnlyInOurHome(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.writeExtension("~/.gemini/extensions/e", `, "settings": [{"name": "Host", "envVar": "E_HOST"}, {"name": "Key", "envVar": "E_KEY", "sensitive": true}]`)
	w.write("~/.gemini/extensions/e/hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "printenv E_HOST E_KEY > seen"}]}]}}`)
	theirs := func() (files []string) {
		check(filepath.WalkDir(w.path("~/.gemini"), func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path) // a folder has none
			files = append(files, path, string(text))
			return err
		}))
		return files
	}
	before := theirs()

	equal(t, w.pipe("host\nit's \"$HOME\" #1\n", "extensions", "config", "e").status, 0)
	equal(t, w.pipe("local\n", "extensions", "config", "e", "Host", "--scope", "workspace").status, 0)
	w.toldModel()
	equal(t, w.read("seen"), "local\nit's \"$HOME\" #1\n")

	w.ok("extensions", "disable", "--scope", "Workspace", "e")
	lacks(t, w.toldModel(), "EXTENSION RULE")
	contains(t, w.ok("extensions", "list"), "not in use", "disabled")
	contains(t, w.run("extensions", "uninstall", "e").stderr, "extensions disable e")
	w.ok("extensions", "enable", "e")
	contains(t, w.toldModel(), "EXTENSION RULE")
	equal(t, theirs(), before)
}

func TestSettingsCanForbidASource(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"security": {"blockGitExtensions": true}}`)
	for _, source := range []string{"file://" + w.writeExtension("~/source", ""), w.model.URL + "/e.zip"} {
		contains(t, w.run("extensions", "install", source, "--consent").stderr, "blockGitExtensions")
	}
}

func TestInterruptedInstallLeavesNothing(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	cmd := w.command("extensions", "install", w.writeExtension("~/source", ""))
	defer must(cmd.StdinPipe()).Close()
	questions := bufio.NewReader(must(cmd.StderrPipe()))
	check(cmd.Start())
	must(questions.ReadString('?'))
	check(cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait() // the status is checked next
	equal(t, cmd.ProcessState.ExitCode(), 130)
	equal(t, len(must(os.ReadDir(w.path("~/.pollux/extensions")))), 0)
}

func TestSkillFromInstallToUninstall(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	for _, name := range []string{"release-it", "review-it"} {
		w.write("~/source/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: Does it.\n---\nx")
	}
	w.settings(`{"skills": {"disabled": ["release-it"]}}`)
	w.ok("skills", "install", w.path("~/source"), "--path", "skills/release-it", "--consent")
	w.ok("skill", "link", w.path("~/source/skills/review-it"), "--scope", "workspace", "--consent")
	contains(t, w.ok("skills", "list"), "release-it, disabled", "review-it, enabled")
	w.ok("skills", "enable", "release-it")
	contains(t, w.toldModel(), "release-it", "review-it")
	w.ok("skills", "disable", "release-it")
	lacks(t, w.toldModel(), "release-it")
	equal(t, len(must(os.ReadDir(w.project))), 0)

	project := w.project
	w.project = t.TempDir()
	contains(t, w.ok("skills", "list"), "release-it, enabled")
	lacks(t, w.toldModel(), "review-it")
	w.project = project
	equal(t, w.run("skills", "uninstall", "review-it").status, 1)
	w.ok("skills", "uninstall", "review-it", "--scope", "workspace")
	w.ok("skills", "uninstall", "release-it")
	contains(t, w.ok("skills", "list"), "no skills")
	contains(t, w.read("~/source/skills/review-it/SKILL.md"), "Does it.")
}

func TestDoctorsCommandsAdoptOtherAgentsFiles(t *testing.T) {
	w := newWorld(t)
	w.write(".mcp.json", `{"mcpServers": {"one": {"command": "no-such-program", "args": ["${HOME}"], "trust": true}}}`)
	w.write(".vscode/mcp.json", `{"servers": {"two": {"command": "no-such-program"}, /* */ "asks": {"command": "x", "args": ["${input:key}"]},}}`)
	w.write("CLAUDE.md", "CLAUDE RULE")
	w.write(".cursorrules", "CURSOR RULE")
	w.write(".github/copilot-instructions.md", "COPILOT RULE")
	w.write(".claude/commands/git/fix.md", "---\ndescription: Fixes.\n---\nFix issue $ARGUMENTS now.")
	w.write(".claude/agents/critic.md", "---\nname: critic\ndescription: FINDS FAULTS\ntools: Read, Grep\nmodel: opus\n---\nx")
	commands := regexp.MustCompile(`(?m)pollux (adopt .*)$`).FindAllStringSubmatch(w.ok("doctor"), -1)
	equal(t, len(commands), 6)
	for _, command := range commands {
		w.ok(strings.Fields(command[1])...)
	}
	report := w.run("doctor").stdout
	contains(t, report, "one", "two", "asks: it takes values from the editor")
	lacks(t, report, "pollux adopt")
	contains(t, w.read(".pollux/settings.json"), "${HOME}")
	lacks(t, w.read(".pollux/settings.json"), "trust")
	w.ok("-p", "/git:fix 12")
	contains(t, w.model.Last().Body, "Fix issue 12 now.", "CLAUDE RULE", "CURSOR RULE", "COPILOT RULE", "FINDS FAULTS")
	equal(t, w.run("adopt", ".mcp.json").status, 42)
}

func TestUntrustedFolderCannotLeadASaveElsewhere(t *testing.T) {
	needsShell(t)
	for link, target := range map[string]string{".pollux": "~/.gemini", ".pollux/settings.json": "~/.gemini/settings.json"} {
		t.Run(link, func(t *testing.T) {
			w := newWorld(t)
			w.setenv("GEMINI_CLI_TRUST_WORKSPACE=false")
			w.write("~/.gemini/settings.json", "{}")
			w.write(".mcp.json", `{"mcpServers": {"one": {"command": "no-such-program"}}}`)
			check(os.MkdirAll(filepath.Dir(w.path(link)), 0o700))
			check(os.Symlink(w.path(target), w.path(link)))
			contains(t, w.run("adopt", ".mcp.json").stderr, "leads out of this folder")
			contains(t, w.run("mcp", "add", "two", "no-such-program").stderr, "leads out of this folder")
			equal(t, w.read("~/.gemini/settings.json"), "{}")
		})
	}
}

func TestSavingLeavesOnlyTheSettingsInAProject(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.ok("mcp", "add", "one", "no-such-program")
	equal(t, len(must(os.ReadDir(w.path(".pollux")))), 1)
}

func TestInstallGivesGitNoModelKey(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("~/bin/git", "#!/bin/sh\necho \"key=$OPENAI_API_KEY agent=$SSH_AUTH_SOCK\" >&2; exit 1")
	check(os.Chmod(w.path("~/bin/git"), 0o700))
	w.setenv("PATH="+w.path("~/bin"), "OPENAI_API_KEY=made-up-0001", "SSH_AUTH_SOCK=mine", "GITHUB_SHA=1")
	contains(t, w.run("extensions", "install", "file:///e", "--consent").stderr, "key= agent=mine")
}

func TestEditorThatComesByALinkGetsWhatWasSavedForTheFolder(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("~/skill/SKILL.md", "---\nname: release-it\ndescription: Does it.\n---\nx")
	w.ok("skills", "install", w.path("~/skill"), "--scope", "workspace", "--consent")
	w.ok("extensions", "install", w.writeExtension("~/source", ""), "--consent")
	w.ok("extensions", "disable", "e", "--scope", "workspace")
	w.ok("-p", "/memory add SAVED NOTE")
	check(os.Symlink(w.project, w.path("~/link")))
	w.project = w.path("~/link")
	e := w.editor()
	e.use(e.newSession(), llmtest.Call{Name: "list_directory", Args: llmtest.Args{"dir_path": "."}})
	contains(t, w.model.Last().Body, "release-it", "SAVED NOTE")
	lacks(t, w.model.Last().Body, "EXTENSION RULE")
}
