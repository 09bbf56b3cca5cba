package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// recapped returns a session of three turns that each change a file and are then
// compacted, so that its log has three recaps.
func (w *world) recapped() string {
	w.write("big.txt", strings.Repeat("a line of a file that is read again and again\n", 1900))
	w.model.Set(summarising(llmtest.Say("Done.")))
	e := w.editor("--yolo")
	id := e.newSession()
	for i := range 3 {
		w.model.Queue(llmtest.UseAll(readCall("big.txt"), readCall("./big.txt"), readCall("././big.txt"), writeCall(fmt.Sprint(i, ".txt"), "written\n")))
		e.prompt(id, fmt.Sprintf("Question %d.", i))
		e.prompt(id, "/compress")
	}
	e.exit()
	equal(w.t, strings.Count(w.read(w.log(id)), `{"$recap"`), 3)
	return id
}

func TestARecapHidesNothingOfThePast(t *testing.T) {
	w := newWorld(t)
	id := w.recapped()
	say := func(text string) string { return w.ok("--resume", id, "-p", text) }
	contains(t, say("/stats"), "Prompts: 3", "Tool calls: 12")
	contains(t, say("/diff 1"), "0.txt", "+written")
	w.model.Queue(llmtest.UseAll(llmtest.Call{Name: "read_history", Args: llmtest.Args{"query": "Question 0"}}))
	say("Look back.")
	contains(t, w.model.Last().ResultText(), "Message 1,")

	w.write("0.txt", "changed by the user\n")
	say("Go on.")
	contains(t, w.model.Last().Body, "differ from how this session left them")

	say("/rewind 2")
	lacks(t, w.editor().load(id).json(), "Question 1.", "Question 2.")
	say("/redo")
	equal(t, w.read("2.txt"), "written\n")
	equal(t, strings.Count(w.editor().load(id).of("user_message_chunk").json(), "Question"), 3)

	say("/rewind 1 conversation")
	say("Start again.")
	lacks(t, w.model.Last().Body, "THE SUMMARY", "Question")
}

func TestATornRecapIsNoDamage(t *testing.T) {
	w := newWorld(t)
	id := w.recapped()
	log := w.read(w.log(id))
	check(os.WriteFile(w.log(id), []byte(log[:strings.LastIndex(log, "Question 2.")]), 0o600))
	contains(t, w.ok("sessions", "verify"), "Damaged lines or files: 0")
	equal(t, w.run("--resume", id, "-p", "More.").stderr, "")
	contains(t, w.model.Last().Body, "THE SUMMARY")
	contains(t, w.ok("sessions", "verify"), "Damaged lines or files: 0")
}

func TestTurnsReadNothingBeforeTheLastRecap(t *testing.T) {
	w := newWorld(t)
	id := w.recapped()
	// Whoever reads this line reports it.
	check(os.WriteFile(w.log(id), []byte(strings.Replace(w.read(w.log(id)), `"text":"Done."`, `"text":!Done."`, 1)), 0o600))
	notified := func() *editor { return w.editorWith(obj{"session": obj{"notices": obj{}}}) }
	editors := []*editor{notified(), notified()}
	for _, e := range editors {
		e.ok("session/resume", e.where(id))
		lacks(t, e.shown().json(), "skipped line")
	}
	for i := range 4 {
		lacks(t, editors[i%2].prompt(id, fmt.Sprint("Turn ", i)).json(), "skipped line")
	}
	contains(t, w.model.Last().Body, "THE SUMMARY", "Turn 0", "Turn 1", "Turn 2")
	equal(t, w.run("--resume", id, "-p", "More.").stderr, "")

	before := w.stored()
	contains(t, notified().load(id).json(), "Question 0.", "skipped line")
	equal(t, w.stored(), before)
}

func TestHugeChangesLeaveASmallLogAndNoPieceOfASecret(t *testing.T) {
	w := newWorld(t)
	w.setenv("NPM_TOKEN=made-up-0001-long-enough-to-cut")
	// The token lies where the view of the line is cut.
	w.write("bundle.js", strings.Repeat("a", 184)+" made-up-0001-long-enough-to-cut "+strings.Repeat("b();", 500_000)+"OLD();")
	w.write("table.csv", strings.Repeat("some,old,cells\n", 50_000))
	everywhere := replaceCall("table.csv", "old", "new")
	everywhere.Args["allow_multiple"] = true
	w.model.Queue(llmtest.UseAll(replaceCall("bundle.js", "OLD", "NEW"), everywhere), llmtest.Say("Done."))
	got := decode[struct {
		ID    string `json:"session_id"`
		Stats struct {
			Files struct{ TotalLinesAdded, TotalLinesRemoved int }
		}
	}](w.ok("-y", "-o", "json", "-p", "Go."))
	equal(t, []int{got.Stats.Files.TotalLinesAdded, got.Stats.Files.TotalLinesRemoved}, []int{50_001, 50_001})
	log := w.read(w.log(got.ID))
	equal(t, len(log) < 50_000, true)
	lacks(t, log, "made-up")
	contains(t, w.editor().load(got.ID).json(), "b();NEW();", "Lines left out: 100000")
	w.ok("--resume", got.ID, "-p", "/undo")
	equal(t, w.read("table.csv"), strings.Repeat("some,old,cells\n", 50_000))
}
