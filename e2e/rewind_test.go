package e2e

import (
	"os"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// twoEdits leaves a session whose first prompt made "one" into "two" and whose
// second made that "three" and created a file. It returns it in a new process.
func (w *world) twoEdits() (*editor, string) {
	w.write("f.txt", "\xe9 one\r\n")
	e := w.editor()
	id := e.newSession()
	e.use(id, replaceCall("f.txt", "one", "two"))
	e.use(id, replaceCall("f.txt", "two", "three"), writeCall("new.txt", "NEW"))
	e.kill()
	e = w.editor()
	e.load(id)
	return e, id
}

func TestRewindBoth(t *testing.T) {
	w := newWorld(t)
	e, id := w.twoEdits()
	contains(t, e.prompt(id, "/rewind").text(), "1. Use the tools.", "2. Use the tools.")
	before := w.read(w.log(id))
	e.prompt(id, "/rewind 2")
	equal(t, w.read("f.txt"), "\xe9 two\r\n")
	if _, err := os.Stat(w.path("new.txt")); err == nil {
		t.Error("the created file is still there")
	}
	equal(t, strings.HasPrefix(w.read(w.log(id)), before), true)
	e.prompt(id, "Next.")
	lacks(t, w.model.Last().Body, "three", "/rewind")
	lacks(t, w.editor().load(id).json(), "three")

	e.prompt(id, "/rewind 1")
	equal(t, w.read("f.txt"), "\xe9 one\r\n")
	e.prompt(id, "Afresh.")
	equal(t, w.model.Last().Transcript(), []string{"user: Afresh."})
}

func TestRewindConversationThenFiles(t *testing.T) {
	w := newWorld(t)
	e, id := w.twoEdits()
	e.prompt(id, "/rewind 2 conversation")
	equal(t, w.read("f.txt"), "\xe9 three\r\n")
	e.prompt(id, "/rewind 1 files")
	equal(t, []string{w.read("f.txt"), w.read("new.txt")}, []string{"\xe9 one\r\n", ""})
	e.prompt(id, "Next.")
	contains(t, w.model.Last().Body, `"two"`, "undid your edits")
}

func TestRewindAsksBeforeOverwritingTheUser(t *testing.T) {
	for name, editAgain := range map[string]bool{"after our edits": false, "between our edits": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			e, id := w.twoEdits()
			w.write("f.txt", "MINE three")
			if editAgain {
				e.use(id, replaceCall("f.txt", "three", "four"))
			}
			contains(t, e.prompt(id, "/rewind 1").text(), "f.txt", "force")
			contains(t, w.read("f.txt")+w.read("new.txt"), "MINE", "NEW")
			e.prompt(id, "/rewind 1 force")
			equal(t, w.read("f.txt"), "\xe9 one\r\n")
		})
	}
}

func TestRewindHeadless(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("made", "x")))
	w.ok("--yolo", "-p", "Go.")
	contains(t, w.run("--resume", "-p", "/rewind 9").stderr, "from 1 to 1")
	contains(t, w.ok("--resume", "-p", "/rewind 1"), "made")
	equal(t, w.read("made"), "")
}

func TestLogGrowsWithTheEditNotTheFile(t *testing.T) {
	w := newWorld(t)
	const size = 1 << 20
	w.write("big.txt", strings.Repeat("some line\n", size/20)+"<a>\n"+strings.Repeat("some line\n", size/20))
	e := w.editor()
	id := e.newSession()
	for _, step := range []string{"ab", "bc", "cd", "de", "ef"} {
		e.use(id, replaceCall("big.txt", "<"+step[:1]+">", "<"+step[1:]+">"))
	}
	if logged := len(w.read(w.log(id))); logged > size*3/2 {
		t.Errorf("five small edits of %d bytes took %d", size, logged)
	}
	e.prompt(id, "/rewind 4 files")
	contains(t, w.read("big.txt"), "<d>")
}

func TestRewindAfterTheProjectMoves(t *testing.T) {
	w := newWorld(t)
	e, id := w.twoEdits()
	e.kill()
	check(os.Rename(w.project, w.project+"-moved"))
	w.project += "-moved"
	w.write("new.txt", "MINE")
	equal(t, w.run("--resume", id, "-p", "/rewind 1").status, 1)
	w.ok("--resume", id, "-p", "/rewind 1 force")
	equal(t, w.read("f.txt"), "\xe9 one\r\n")
}
