package e2e

import (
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
