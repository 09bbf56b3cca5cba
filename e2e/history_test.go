package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pollux/internal/llm/llmtest"
)

type historyEntry struct {
	Index     int
	ID, Title string
	Recovered bool
	Matches   []struct{ Source, Snippet string }
}

// history runs a command that prints sessions.
func (w *world) history(args ...string) []historyEntry {
	w.t.Helper()
	return decode[[]historyEntry](w.ok(append(append([]string{"sessions"}, args...), "--json")...))
}

func (w *world) historyTitles(args ...string) (titles []string) {
	w.t.Helper()
	for _, entry := range w.history(args...) {
		titles = append(titles, entry.Title)
	}
	return titles
}

func TestSessionsListShowAndSearch(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Erased \x1b[31mone", "A Needle here").start()
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "needle\n")), llmtest.Say("Written."))
	w.ok("--yolo", "--session-id", "ours", "-p", "Write it")
	before := w.stored()

	equal(t, w.history("list"), []historyEntry{{Index: 1, ID: geminiID, Title: "Erased [31mone", Recovered: true}, {Index: 2, ID: "ours", Title: "Write it"}})
	contains(t, w.ok("sessions", "list"), "one (recovered)")
	for _, name := range []string{"1", "aaaa", geminiID} {
		shown := w.ok("sessions", "show", name)
		contains(t, shown, "Turn 1", "A Needle here")
		lacks(t, shown, "\x1b", "BOOT")
	}
	type step struct{ Source, Text, Tool, Status string }
	steps := decode[struct{ Entries []step }](w.ok("sessions", "show", "latest", "--json")).Entries
	equal(t, []step{steps[0], {Tool: steps[1].Tool, Status: steps[1].Status}, steps[2]},
		[]step{{Source: "user", Text: "Write it"}, {Tool: "write_file", Status: "completed"}, {Source: "agent", Text: "Written."}})
	equal(t, w.historyTitles("search", "NEEDLE"), []string{"Write it", "Erased [31mone"})
	contains(t, w.ok("sessions", "search", "needle", "here"), "agent: A Needle here")
	equal(t, w.history("search", "boot"), nil)
	equal(t, w.ok("sessions", "path", "1"), chat.path+"\n")
	equal(t, w.ok("sessions", "path", "ours"), w.log("ours")+"\n")
	contains(t, w.ok("sessions", "verify"), "Checked 2 sessions")
	equal(t, w.stored(), before)

	w.project = w.root
	equal(t, w.history("list"), nil)
	equal(t, len(w.history("list", "--all")), 2)
	equal(t, len(w.history("search", "--all", "needle")), 2)
}

func TestSessionsSearchSeesBothSidesOfAnImport(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1")
	w.ok("--resume", "1", "-p", "only ours")
	chat.turn("only theirs", "A3")
	for _, text := range []string{"only ours", "only theirs"} {
		equal(t, w.historyTitles("search", text), []string{"Q1"})
	}
}

func TestSessionsRenameForkAndDelete(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1").turn("Q2", "A2")
	theirs := w.read(chat.path)
	w.ok("sessions", "rename", "1", "The", "parser")
	fork := strings.TrimSpace(w.ok("sessions", "fork", "1", "--turn", "1"))
	equal(t, w.historyTitles("list"), []string{"The parser", "Fork of The parser"})
	equal(t, w.read(chat.path), theirs)
	w.ok("--resume", "latest", "-p", "Q3")
	equal(t, w.model.Last().Transcript(), []string{"user: Q1", "model: A1", "user: Q3"})

	e := w.editor()
	e.load(fork)
	e.stall(fork, "Q4", "A4")
	got := w.run("sessions", "delete", "1", "2")
	equal(t, got.status, 1)
	contains(t, got.stdout, "Deleted "+geminiID)
	contains(t, got.stderr, "busy")
	e.kill()
	equal(t, w.historyTitles("list"), []string{"Fork of The parser"})
}

func TestSessionsExport(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old\n")
	w.model.Queue(llmtest.UseAll(replaceCall("a.txt", "old", "<new>")), llmtest.Say("Done."))
	w.ok("--yolo", "--session-id", "ours", "-p", "Edit <it>")
	contains(t, w.ok("sessions", "export", "ours"), "```diff", "-old\n+<new>", "Done.")
	w.ok("sessions", "export", "ours", "-o", "page.html")
	contains(t, w.read("page.html"), "<details", "<ins>+&lt;new&gt;", "Edit &lt;it&gt;")

	w.write("saved", w.ok("sessions", "export", "ours", "--format", "jsonl"))
	w.ok("--session-file", "saved", "-p", "Go on.")
	equal(t, w.model.Last().Transcript(), []string{"user: Edit <it>", "model: [call replace]", "user: [result replace]", "model: Done.", "user: Go on."})

	log := w.read(w.log("ours"))
	equal(t, w.run("sessions", "export", "ours", "-o", w.log("ours")).status, 42)
	equal(t, w.read(w.log("ours")), log)
}

func TestSessionsImport(t *testing.T) {
	w := newWorld(t)
	w.geminiChat(geminiID, 2*time.Hour).turn("Erased", "A").start()
	later := w.geminiChat("later", time.Hour).turn("Later", "A")
	w.geminiChat("empty", time.Hour)
	got := w.run("sessions", "import")
	equal(t, got.status, 0)
	contains(t, got.stderr, "2/2")
	contains(t, got.stdout, "Imported 2 sessions", "Recovered 1 session", geminiID)

	before := w.stored()
	contains(t, w.ok("sessions", "import"), "already had 2")
	equal(t, w.stored(), before)
	later.turn("More", "B")
	type report struct{ Imported, Updated, Unchanged int }
	equal(t, decode[report](w.ok("sessions", "import", "--json")), report{Updated: 1, Unchanged: 1})

	check(os.RemoveAll(w.path("~/.gemini")))
	contains(t, w.ok("--list-sessions"), "1. Erased (2 hours ago)", "2. Later (1 hour ago)")
	contains(t, w.ok("sessions", "show", "later"), "More")
}

func TestSessionsImportSurvivesAKill(t *testing.T) {
	w := newWorld(t)
	const sessions = 60
	for i := range sessions {
		w.geminiChat(fmt.Sprintf("%08x", i), time.Hour).turn("Q", "A")
	}
	cmd := w.command("sessions", "import")
	progress := must(cmd.StderrPipe())
	check(cmd.Start())
	must(progress.Read(make([]byte, 1)))
	_ = cmd.Process.Kill()
	_ = cmd.Wait()

	w.ok("sessions", "import")
	check(os.RemoveAll(w.path("~/.gemini")))
	equal(t, len(w.history("search", "A")), sessions)
	contains(t, w.ok("sessions", "verify"), fmt.Sprint("Checked ", sessions))
}

func TestSessionsOfAnUnknownFolder(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Stray", "A")
	hash := decode[struct{ ProjectHash string }](strings.Split(w.read(chat.path), "\n")[0]).ProjectHash
	check(os.Remove(w.path("~/.gemini/tmp/project/.project_root")))
	check(os.Rename(w.path("~/.gemini/tmp/project"), w.path("~/.gemini/tmp/"+hash)))
	project := w.project
	w.project = w.root
	for range 2 {
		contains(t, w.ok("sessions", "list", "--all"), hash)
		equal(t, w.historyTitles("search", "--all", "stray"), []string{"Stray"})
		w.ok("sessions", "import")
	}
	w.project = project
	w.ok("--resume", "latest", "-p", "Found")
	equal(t, w.historyTitles("search", "found"), []string{"Stray"})
	w.ok("sessions", "delete", "1")
	equal(t, w.history("list", "--all"), nil)
}

func TestSessionsVerify(t *testing.T) {
	w := newWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1")
	w.write(chat.path, w.read(chat.path)+`{"id":"torn`)
	log := w.log(w.oneTurn())
	w.write(log, strings.Replace(w.read(log), "\n", "\nrubbish\n", 1))
	got := w.run("sessions", "verify")
	equal(t, got.status, 1)
	contains(t, got.stdout, chat.path+":5: ", log+":2: ")
	type damage struct {
		Location string
		Line     int
	}
	equal(t, decode[struct{ Damage []damage }](w.run("sessions", "verify", "1", "--json").stdout).Damage, []damage{{chat.path, 5}})
}

func TestSessionsPruneAsks(t *testing.T) {
	w := newWorld(t)
	const day = 24 * time.Hour
	w.geminiChat("old", 40*day).turn("Old", "A")
	used := w.geminiChat("used", 50*day).turn("Used", "A")
	w.ok("sessions", "import")
	used.at = time.Now()
	used.turn("Again", "B")
	before := w.stored()

	equal(t, w.historyTitles("prune", "--older-than", "30d", "--dry-run"), []string{"Old"})
	for answer, status := range map[string]int{"": 42, "\n": 0, "no\n": 0} {
		got := w.pipe(answer, "sessions", "prune", "--older-than", "30d")
		equal(t, got.status, status)
		contains(t, got.stderr, "Old", "would delete 1 session", "[y/N]")
	}
	equal(t, w.stored(), before)
	contains(t, w.pipe("y\n", "sessions", "prune", "--older-than", "4w").stdout, "Deleted old")
	equal(t, w.historyTitles("list"), []string{"Used"})
	equal(t, w.historyTitles("prune", "--older-than", "0s", "--yes"), []string{"Used"})
}

func TestSessionsPruneSparesWhatMayBeNew(t *testing.T) {
	w := newWorld(t)
	w.write(w.log(w.oneTurn()), "damaged beyond dating\n")
	w.ok("--session-id", "revived", "-p", "Hello")
	header, _, _ := strings.Cut(w.read(w.log("revived")), "\n")
	w.write(w.log("revived"), header+"\n"+`{"id":"p","timestamp":"2020-01-01T00:00:00Z","type":"user","content":[{"text":"From a file"}]}`+"\n")
	equal(t, w.history("prune", "--older-than", "30d", "--yes"), nil)
}

func TestSessionsBadInput(t *testing.T) {
	w := newWorld(t)
	w.geminiChat("abc-one", time.Hour).turn("Q", "A")
	w.geminiChat("abc-two", time.Hour).turn("Q", "A")
	before := w.stored()
	for line, want := range map[string]string{
		"frobnicate":                     "list, show",
		"show":                           "show SESSION",
		"show abc":                       "abc-two",
		"show " + geminiID:               geminiID,
		"list --wrong":                   "--wrong",
		"delete abc-one nothing":         "nothing",
		"fork 1 --turn 2":                "last is turn 1",
		"export 1 --format pdf":          "markdown, html or jsonl",
		"prune":                          "--older-than",
		"prune --older-than 6m":          "90d",
		"prune --older-than -1d":         "90d",
		"prune --older-than 4000000000w": "90d",
	} {
		got := w.run(append([]string{"sessions"}, strings.Fields(line)...)...)
		equal(t, got.status, 42)
		contains(t, got.stderr, want)
	}
	equal(t, w.stored(), before)
	contains(t, w.ok("sessions", "fork", "--help"), "--turn")
}
