package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestContextFilesReachTheModel(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"context": {"fileName": "RULES.md"}}`)
	w.write("~/.gemini/GEMINI.md", "HOME-RULE")
	w.write("~/private.md", "PRIVATE")
	w.write(".git/HEAD", "")
	w.write("AGENTS.md", "PARENT-RULE")
	w.write("app/RULES.md", "\ufeffOWN-RULE\r\n@./more.md\r\n@../../home/private.md\r\n")
	w.write("app/more.md", "IMPORTED-RULE @./RULES.md")
	w.project = w.path("app")
	got, request := w.askOnce("Hi")
	contains(t, request.System, "HOME-RULE", "PARENT-RULE", "OWN-RULE", "IMPORTED-RULE")
	lacks(t, request.Body, "PRIVATE")
	contains(t, got.stderr, "private.md is not imported")

	_, again := w.askOnce("More", "--resume")
	equal(t, again.System, request.System)
}

func TestSubfolderContextIsGivenOnce(t *testing.T) {
	w := newWorld(t)
	w.write("sub/GEMINI.md", "SUB-RULE")
	w.write("sub/a.txt", "a")
	id := w.oneTurn()
	lacks(t, w.model.Last().Body, "SUB-RULE")
	for range 2 {
		e := w.editor()
		lacks(t, e.load(id).json(), "SUB-RULE")
		e.use(id, readCall("sub/a.txt"), readCall("sub/a.txt"))
		equal(t, strings.Count(w.model.Last().Body, "SUB-RULE"), 1)
		e.exit()
	}
}

func TestSystemPromptCanBeReplaced(t *testing.T) {
	w := newWorld(t)
	w.setenv("GEMINI_SYSTEM_MD=true")
	got := w.run("-p", "Hi")
	equal(t, got.status, 52)
	contains(t, got.stderr, "GEMINI_SYSTEM_MD", "system.md")

	w.write(".gemini/system.md", "Be brief. Use ${read_file_ToolName}.")
	w.write("GEMINI.md", "PROJECT-RULE")
	w.model.Queue(llmtest.Say("Done."))
	w.ok("-p", "Hi")
	contains(t, w.model.Last().System, "Be brief. Use read_file.", "PROJECT-RULE")
}

func TestProjectMemory(t *testing.T) {
	w := newWorld(t)
	w.write("~/.gemini/projects.json", string(must(json.Marshal(obj{"projects": obj{w.project: "app"}}))))
	const theirs = "~/.gemini/tmp/app/memory/"
	w.write(theirs+"MEMORY.md", "THEIR-NOTE, see detail.md")
	w.write(theirs+"detail.md", "THEIR-DETAIL")
	e := w.editor()
	id := e.newSession()
	contains(t, e.use(id, readCall(w.path(theirs+"detail.md"))), "THEIR-DETAIL")
	equal(t, len(e.asked()), 0)
	e.use(id, llmtest.Call{Name: "save_memory", Args: obj{"fact": "OUR-NOTE"}})
	contains(t, e.asked()[0], "OUR-NOTE")
	contains(t, e.prompt(id, "/memory show").text(), "THEIR-NOTE", "OUR-NOTE")

	e.prompt(id, "/memory add TYPED-NOTE")
	_, request := w.askOnce("Hi")
	contains(t, request.System, "THEIR-NOTE", "OUR-NOTE", "TYPED-NOTE")
	equal(t, w.read(theirs+"MEMORY.md"), "THEIR-NOTE, see detail.md")
	w.write("other/a", "")
	w.project = w.path("other")
	_, request = w.askOnce("Hi")
	lacks(t, request.System, "-NOTE")
}

func TestSubmoduleOfAProjectForClaudeCode(t *testing.T) {
	w := newWorld(t)
	w.write(".git/HEAD", "")
	w.write(".gitmodules", "[submodule \"lib\"]\n\tpath = lib\n")
	w.write("CLAUDE.md", "OUTER-RULE")
	w.write("lib/.git", "gitdir: ../.git/modules/lib")
	w.write("lib/.claude/skills/ship/SKILL.md", "---\ndescription: INNER-SKILL\n---\n")
	w.project = w.path("lib")
	_, request := w.askOnce("Hi")
	contains(t, request.System, "OUTER-RULE", "ship: INNER-SKILL")

	w.distrust()
	got, request := w.askOnce("Hi")
	lacks(t, request.Body, "OUTER-RULE", "INNER-SKILL")
	contains(t, got.stderr, "CLAUDE.md", ".claude")
}
