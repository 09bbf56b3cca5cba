package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestFirstRequestIsSmall(t *testing.T) {
	w := newWorld(t)
	check(exec.Command("git", "init", "-q", w.project).Run())
	for i := range 100 {
		w.write(fmt.Sprintf("a-file-with-a-rather-long-name-%d.txt", i), "")
	}
	e := w.editorWith(obj{"elicitation": obj{"form": obj{}}}, "--approval-mode", "auto")
	e.prompt(e.newSession(), "Fix the bug.")
	body := w.model.Last().Body
	contains(t, body, "ask_user", "?? a-file")
	if len(body) >= 12_000 {
		t.Errorf("the first request has %d bytes", len(body))
	}
}

func TestChangedFilesAreReadableAndNotThoseHidden(t *testing.T) {
	w := newWorld(t)
	check(exec.Command("git", "init", "-q", w.project).Run())
	w.write(".geminiignore", "layoffs*\n")
	for _, name := range []string{"größe.txt", "layoffs.txt", "layoffs in May.txt", "layoffs/list"} {
		w.write(name, "")
	}
	w.ok("-p", "Hello.")
	contains(t, w.model.Last().Body, "?? größe.txt", "and 3 more")
	equal(t, strings.Count(w.model.Last().Body, "layoffs"), 0)
}
