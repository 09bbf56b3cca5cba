package e2e

import (
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestPipedInputGoesWithACommand(t *testing.T) {
	w := newWorld(t)
	w.write("named.txt", "NOT ATTACHED")
	w.write(".gemini/commands/sum.toml", `prompt = "Sum this up."`)
	w.pipe("THE DIFF @named.txt", "-p", "/sum")
	contains(t, w.model.Last().Prompt(), "Sum this up.", "THE DIFF")
	lacks(t, w.model.Last().Body, "NOT ATTACHED", "/sum")
}

func TestFileThatACommandAttachesCountsAsRead(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old\n")
	w.write(".gemini/commands/redo.toml", `prompt = "Rewrite @{a.txt}"`)
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "new\n")))
	w.ok("-p", "/redo", "--approval-mode", "auto_edit")
	equal(t, w.read("a.txt"), "new\n")
}
