//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/llm/llmtest"
	"pollux/internal/session"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/postgres/pgtest"
	st "pollux/internal/session/storetest"
)

const (
	someFiles = `mkdir src; for f in a.txt b.txt src/c.txt run.sh; do echo "$f as committed" > $f; done; chmod 755 run.sh; ln -s a.txt link; `
	commitAll = "git init -qb main; git add -A; git commit -qm all"
	mess      = "echo new > a.txt; rm b.txt run.sh link; mv src lib; mkdir -p new/deep; echo x > new/deep/d.txt"
)

// byHand runs a script in the project, as its user would.
func (w *world) byHand(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", "git() { command git -c user.name=Test -c user.email=test@example.com \"$@\"; }; "+script)
	cmd.Dir, cmd.Env = w.project, w.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// projectTree describes everything in the project but git's own files.
func (w *world) projectTree() map[string]string {
	tree := map[string]string{}
	check(filepath.Walk(w.project, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		} else if info.Name() == ".git" {
			return filepath.SkipDir
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = string(must(os.ReadFile(path)))
		}
		tree[path[len(w.project):]] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return tree
}

// commandTurn has the model run a command, in a session that goes on with --resume.
func (w *world) commandTurn(command string, args ...string) exit {
	w.t.Helper()
	w.model.Queue(llmtest.UseAll(shellCall(command)), llmtest.Say("Done."))
	result := w.run(append(args, "--yolo", "-p", "Go.")...)
	equal(w.t, result.status, 0)
	return result
}

// killInCommand kills the editor's Pollux once a command has done its work, and before it ends.
func (w *world) killInCommand(e *editor, id, command string) {
	w.t.Helper()
	w.model.Queue(llmtest.UseAll(shellCall(command + "; echo REACHED-$((6*7)); sleep 20")))
	from := len(e.shown())
	e.send("session/prompt", promptOf(id, "Go."))
	eventually(w.t, "the command to do its work", func() bool { return strings.Contains(e.shown()[from:].json(), "REACHED-42") })
	e.kill()
}

func TestUndoAndRedoOfCommandsAndEdits(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles + commitAll + "; echo staged > a.txt; git add a.txt; echo draft > draft")
	before, git := w.projectTree(), w.byHand("git status -s; git for-each-ref")
	e := w.editor("--yolo")
	id := e.newSession()
	e.use(id, shellCall("echo 1 >> b.txt"), replaceCall("b.txt", "1", "2"), writeCall("made/by/edit", "x"), shellCall("echo 3 >> b.txt"))
	first := w.projectTree()
	e.use(id, shellCall(mess+"; rm -r draft made"))
	after := w.projectTree()

	contains(t, e.prompt(id, "/diff 1").text(), "+++ b/b.txt", "+2\n+3\n", "+++ b/made/by/edit")
	diff := e.prompt(id, "/diff").text()
	contains(t, diff, "-staged\n+new\n", "`link`: no longer a link")
	lacks(t, diff, "made/by", "+2")
	contains(t, e.prompt(id, "/undo preview").text(), "To restore:", "`run.sh`", "To remove:", "`new/`")
	equal(t, w.projectTree(), after)

	e.prompt(id, "/undo")
	equal(t, w.projectTree(), first)
	e.prompt(id, "/undo")
	equal(t, w.projectTree(), before)
	equal(t, w.byHand("git status -s; git for-each-ref"), git)
	e.prompt(id, "/redo")
	equal(t, w.projectTree(), first)
	e.prompt(id, "/redo")
	equal(t, w.projectTree(), after)
	contains(t, e.prompt(id, "/redo").text(), "no rewind")
	e.prompt(id, "Next.")
	contains(t, w.model.Last().Body, "made/by/edit", "rm -r draft made")
	equal(t, strings.Count(w.model.Last().Body, "Use the tools."), 2)
	equal(t, strings.Count(w.ok("sessions", "show", id), "> Use the tools."), 2)
}

func TestAnySequenceOfCommandsKillsAndRewinds(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			w.byHand(someFiles + []string{"", commitAll, "cd src; " + commitAll}[seed])
			e := w.editor("--yolo")
			id := e.newSession()
			var turns []map[string]string // the tree before each
			type rewound struct {
				turns []map[string]string
				tree  map[string]string
			}
			var redos []rewound
			for range 16 {
				switch action, now := random.IntN(8), w.projectTree(); {
				case action < 2 && len(turns) > 0:
					n := random.IntN(len(turns))
					e.prompt(id, fmt.Sprint("/rewind ", n+1))
					equal(t, w.projectTree(), turns[n])
					turns, redos = turns[:n:n], append(redos, rewound{turns, now})
				case action < 5 && len(redos) > 0:
					last := redos[len(redos)-1]
					e.prompt(id, "/redo")
					equal(t, w.projectTree(), last.tree)
					turns, redos = last.turns, redos[:len(redos)-1]
				case action == 7:
					w.killInCommand(e, id, randomCommand(random))
					e = w.editor("--yolo")
					e.load(id)
					turns, redos = append(turns, now), nil
				default:
					e.use(id, shellCall(randomCommand(random)), writeCall(fmt.Sprintf("d%d/f%d", random.IntN(2), random.Int()), "x"), shellCall(randomCommand(random)))
					turns, redos = append(turns, now), nil
				}
			}
		})
	}
}

func randomCommand(random *rand.Rand) string {
	paths := []string{"a.txt", "run.sh", "link", "src/c.txt", "d0", "d0/a", "d0/a/b", "d1"}
	commands := []string{"echo $$ >> %s # %s", "rm -rf %s # %s", "mv %s %s", "ln -s %s %s", "chmod 700 %s # %s", "mkdir -p %s %s", "cp -R %s %s"}
	var lines []string
	for range 3 {
		lines = append(lines, fmt.Sprintf(commands[random.IntN(len(commands))], paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]))
	}
	return strings.Join(lines, "\n") + "\ntrue"
}

func TestChangesLongAfterAKillAreNotOverwritten(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles)
	before, e := w.projectTree(), w.editor("--yolo")
	id := e.newSession()
	w.killInCommand(e, id, "rm a.txt run.sh; echo x > src/c.txt")
	time.Sleep(1100 * time.Millisecond) // the grace that a killed command gets
	w.write("b.txt", "the user's")
	refusal := w.run("--resume", id, "-p", "/undo").stderr
	contains(t, refusal, "Nothing was changed", "`b.txt`")
	w.ok("--resume", id, "-p", "/undo force")
	equal(t, w.projectTree(), before)
	w.ok("--resume", id, "-p", "/redo")
	equal(t, w.read("b.txt"), "the user's")
}

func TestRewindThatWasKilledCanBeFinishedAndRedone(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles)
	before := w.projectTree()
	w.commandTurn("echo new | tee a.txt b.txt made", "--session-id", "job")
	after := w.projectTree()
	w.ok("--resume", "-p", "/undo")
	// The log and the files as a kill after the first rename leaves them.
	log := w.read(w.log("job"))
	cut := strings.LastIndex(log, `"restoring":true`)
	w.write(w.log("job"), log[:cut+strings.Index(log[cut:], "\n")+1])
	w.byHand("echo new | tee b.txt made")

	contains(t, w.run("--resume", "-p", "/undo").stderr, "A rewind was interrupted")
	equal(t, w.projectTree(), before)
	w.ok("--resume", "-p", "/redo")
	equal(t, w.projectTree(), after)
}

func TestRewindRestoresAnEditorsUnsavedBuffer(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "saved")
	var buffer atomic.Value
	buffer.Store("unsaved one")
	e := w.editorWith(obj{"fs": obj{"readTextFile": true, "writeTextFile": true}}, "--yolo")
	e.handle("fs/read_text_file", func(json.RawMessage) (any, *rpcError) { return obj{"content": buffer.Load()}, nil })
	e.handle("fs/write_text_file", func(raw json.RawMessage) (any, *rpcError) {
		buffer.Store(decode[struct{ Content string }](raw).Content)
		return obj{}, nil
	})
	id := e.newSession()
	e.use(id, replaceCall("a.txt", "one", "two"))
	equal(t, buffer.Load(), any("unsaved two"))
	e.prompt(id, "/undo")
	equal(t, []any{buffer.Load(), w.read("a.txt")}, []any{"unsaved one", "saved"})
}

func TestWhatTheUserSavesDuringATurnIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles)
	w.model.Queue(llmtest.UseAll(shellCall("rm a.txt")), func(request *llmtest.Request, response *llmtest.Response) {
		w.write("b.txt", "saved while the model thinks")
		llmtest.UseAll(shellCall("rm run.sh"))(request, response)
	}, llmtest.Say("Done."))
	w.ok("--yolo", "-p", "Go.")
	w.ok("--resume", "-p", "/undo")
	equal(t, w.byHand("cat a.txt run.sh b.txt"), "a.txt as committed\nrun.sh as committed\nsaved while the model thinks")
}

func TestAnUndoneSessionIsNotListedAsInterrupted(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		e := w.editor("--yolo")
		id := e.newSession()
		e.use(id, writeCall("a.txt", "1"))
		e.use(id, writeCall("b.txt", "2"))
		for _, command := range []string{"/undo", "/redo", "/rewind 2"} {
			e.prompt(id, command)
			equal(t, decode[[]struct{ State string }](w.ok("sessions", "list", "--json"))[0].State, "")
		}
	})
}

func TestUndoCoversAHookAndManyFiles(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"hooks":{"AfterTool":[{"matcher":"replace","hooks":[{"type":"command","command":"echo formatted >> a.txt"}]}]}}`)
	w.byHand(someFiles)
	before, e := w.projectTree(), w.editor("--yolo")
	id := e.newSession()
	e.use(id, replaceCall("a.txt", "as", "AS"), shellCall("mkdir many; cd many; seq 6000 | xargs touch"), shellCall("rm b.txt"), replaceCall("a.txt", "AS", "not as"))
	equal(t, w.read("a.txt"), "a.txt not as committed\nformatted\nformatted\n")
	contains(t, e.prompt(id, "/undo").text(), "and 5901 more")
	equal(t, w.projectTree(), before)
	equal(t, len(w.read(w.log(id))) < 100_000, true)
}

func TestManyNamesThatAreNotUTF8(t *testing.T) {
	w := newWorld(t)
	if os.WriteFile(w.path("caf\xe9"), nil, 0o644) != nil {
		t.Skip("this file system takes only UTF-8")
	}
	w.byHand("seq 200 | xargs touch")
	before := w.projectTree()
	w.commandTurn("rm *")
	w.ok("--resume", "-p", "/undo")
	equal(t, w.projectTree(), before)
}

func TestCommandAfterAnEditOfAnIgnoredFile(t *testing.T) {
	w := newWorld(t)
	w.byHand("echo scratch > .gitignore; mkdir scratch")
	before := w.projectTree()
	w.model.Queue(llmtest.UseAll(writeCall("scratch/try", "1"), shellCall("echo 2 >> scratch/try")), llmtest.Say("Done."))
	w.ok("--yolo", "-p", "Go.")
	w.commandTurn("echo 3 >> scratch/try", "--resume")
	lacks(t, w.ok("--resume", "-p", "/rewind 1"), "Not restored")
	equal(t, w.projectTree(), before)
}

func TestRewindSparesWhatAnotherSessionWroteDuringACommand(t *testing.T) {
	w := newWorld(t)
	e, other := w.editor("--yolo"), w.editor("--yolo")
	id := e.newSession()
	w.model.Queue(llmtest.UseAll(shellCall("touch started; until [ -e finish ]; do sleep 0.05; done")))
	reply := e.send("session/prompt", promptOf(id, "Go."))
	eventually(t, "the command to start", func() bool { _, err := os.Stat(w.path("started")); return err == nil })
	other.use(other.newSession(), writeCall("theirs", "x"))
	w.model.Queue(llmtest.Say("Finished."))
	w.write("finish", "")
	e.await(reply)
	contains(t, e.prompt(id, "/undo").text(), "Nothing was changed", "`theirs`")
	equal(t, w.read("theirs"), "x")
}

func TestRewindNamesACommandThatOutlivedItsTurn(t *testing.T) {
	w := newWorld(t)
	e := w.editor("--yolo")
	id := e.newSession()
	e.use(id, shellCall("sleep 60 >/dev/null 2>&1 &"))
	e.use(id, shellCall("touch made"))
	lacks(t, e.prompt(id, "/undo").text(), "still running")
	contains(t, e.prompt(id, "/undo").text(), "still running")
	e.exit()
}

func TestNoResetIsAdvisedOverTheUsersCommit(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles + commitAll)
	w.commandTurn("git checkout -qb other")
	w.byHand("git commit -q --allow-empty -m mine")
	report := w.ok("--resume", "-p", "/undo")
	contains(t, report, "HEAD moved", "git reflog")
	lacks(t, report, "git reset")
}

func TestSecretsUnderOtherNamesStayOutOfTheStore(t *testing.T) {
	const token = "sk9fJ2kqL0zXw8Pq71Ab"
	w := newWorld(t)
	w.byHand("echo API_TOKEN=" + token + " > .env; echo one " + token + " > config")
	before := w.projectTree()
	w.model.Queue(llmtest.UseAll(replaceCall("config", "one", "two")), llmtest.Say("Done."))
	w.ok("--yolo", "-p", "Go.", "--session-id", "job")
	w.commandTurn("(cat .env; echo more) > notes", "--resume")
	contents := session.Contents{Blobs: jsonl.New(w.path("~/.pollux")).Blobs(), ID: "job"}
	for _, key := range must(contents.Blobs.Keys(t.Context(), "job")) {
		data, _, err := contents.Get(t.Context(), key)
		check(err)
		lacks(t, string(data), token)
	}
	lacks(t, w.read(w.log("job"))+w.ok("--resume", "-p", "/diff"), token)
	w.ok("--resume", "-p", "/rewind 1")
	equal(t, w.projectTree(), before)
}

func TestRewindNamesWhatItCannotDo(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles + "echo '*.log' > .gitignore; echo old > build.log; " + commitAll)
	w.commandTurn("echo new > build.log; echo x > a.txt; git checkout -qb other; git -c user.name=Test -c user.email=test@example.com commit -qam next")
	report := w.ok("--resume", "-p", "/undo")
	contains(t, report, "`build.log`: ignored by git", "HEAD moved from ", "on `other`")
	equal(t, w.byHand("git branch --show-current; cat a.txt"), "other\na.txt as committed\n")
	wayBack := report[strings.Index(report, "git symbolic-ref"):]
	equal(t, w.byHand(wayBack+"git branch --show-current; git status -s"), "main\n")
}

func TestDeletedRepositoryIsReportedAndItsFilesReturn(t *testing.T) {
	w := newWorld(t)
	w.byHand("mkdir nested; cd nested; " + someFiles + commitAll)
	before := w.projectTree()
	contains(t, w.commandTurn("rm -rf nested", "--sandbox=false").stderr, "deleted or moved the repository")
	contains(t, w.ok("--resume", "-p", "/undo"), "`nested/.git`")
	equal(t, w.projectTree(), before)
}

func TestHomeFolderIsNamedAndNotCopied(t *testing.T) {
	w := newWorld(t)
	w.project = w.home
	w.write("diary", "private")
	contains(t, w.commandTurn("echo x > made").stderr, "can undo only edits")
	contains(t, w.ok("--resume", "-p", "/undo"), "Not restored", "home folder")
	equal(t, must(filepath.Glob(w.path("~/.pollux/contents/*/*"))), nil)
}

func TestLookingCopiesNothingAndDeletingFreesAll(t *testing.T) {
	w := newWorld(t)
	w.byHand(someFiles)
	before, blobs := w.projectTree(), func() int { return len(must(filepath.Glob(w.path("~/.pollux/contents/all/*")))) }
	w.commandTurn("ls -l | head -3; cat a.txt", "--session-id", "first")
	equal(t, blobs(), 0)
	w.commandTurn(mess, "--resume", "first")
	fork := strings.TrimSpace(w.ok("sessions", "fork", "first"))
	w.ok("sessions", "delete", "first")
	w.ok("--resume", fork, "-p", "/undo")
	equal(t, w.projectTree(), before)
	w.ok("sessions", "delete", fork)
	equal(t, blobs(), 0)
}

func TestRewindLeavesAnotherFoldersNamesakes(t *testing.T) {
	w := newWorld(t)
	w.write("README", "ours")
	w.commandTurn("echo changed > README", "--session-id", "job")
	original := w.project
	w.project = w.path("~/other")
	w.write("README", "theirs")
	fork := strings.TrimSpace(w.ok("sessions", "fork", "job"))
	contains(t, w.ok("--resume", fork, "-p", "/undo force"), "outside this workspace")
	check(os.RemoveAll(original))
	contains(t, w.run("--resume", "job", "-p", "/undo force").stderr, "folder is gone")
	equal(t, w.read("README"), "theirs")
}

func TestRewindOfEditsOfFormatVersion1(t *testing.T) {
	w := newWorld(t)
	w.byHand("echo one > run.sh; echo one > key; chmod 755 run.sh; chmod 600 key; " + commitAll + "; rm run.sh; echo two > key; echo new > kept; ln -s kept made")
	one, two := []byte("one\n"), []byte("two\n")
	records := []*session.Record{st.Prompt("Edit."), st.Answer("Done.")}
	for _, edit := range []session.Edit{
		{Path: "run.sh", Before: checkpoint.Digest(one), After: checkpoint.Digest(two), Base: one, Tail: 1, Middle: two[:3]},
		{Path: "key", Before: checkpoint.Digest(one), After: checkpoint.Digest(two), Base: one, Tail: 1, Middle: two[:3]},
		{Path: "made", After: checkpoint.Digest([]byte("new\n")), Middle: []byte("new\n")},
	} {
		records = append(records, session.NewNote(session.Note{Edit: &edit}))
	}
	header := session.NewHeader("old", w.project)
	header.Version = 1
	must(jsonl.New(w.path("~/.pollux")).Create(t.Context(), header, records...))
	left := w.projectTree()
	contains(t, w.ok("--resume", "old", "-p", "/diff"), "-one\n+two\n")
	contains(t, w.run("--resume", "old", "-p", "/undo").stderr, "`made`", "`run.sh`")
	w.ok("--resume", "old", "-p", "/undo force")
	tree := w.projectTree()
	equal(t, []string{w.read("run.sh"), tree["/key"], tree["/made"], w.read("kept")}, []string{"one\n", `-rw------- "one\n"`, "", "new\n"})
	w.ok("--resume", "old", "-p", "/redo")
	equal(t, w.projectTree(), left)
}

func TestResumingTellsOfFilesThatDifferOnce(t *testing.T) {
	w := newWorld(t)
	w.commandTurn("echo 1 > same; echo 1 > changed")
	lacks(t, w.run("--resume", "-p", "Next.").stderr, "differ")
	w.write("changed", "2")
	contains(t, w.run("--resume", "-p", "Next.").stderr, "differ from how the session left them: changed.")
	lacks(t, w.run("--resume", "-p", "Next.").stderr, "differ")
	equal(t, strings.Count(w.model.Last().Body, "rely on them: changed"), 1)
}

func TestEditsAtBothEndsOfALargeFileCostItOnce(t *testing.T) {
	w := newWorld(t)
	var text strings.Builder
	for piece := range slices.Chunk(st.Noise(1, 500_000), 2000) {
		text.WriteString(strings.ReplaceAll(fmt.Sprintf("%x\n", piece), "00", "0\n"))
	}
	w.write("big.txt", "name0_\n"+text.String()+"name0_\n")
	before := w.projectTree()
	e := w.editor("--yolo")
	id := e.newSession()
	for i := range 6 {
		e.use(id, llmtest.Call{Name: "replace", Args: obj{"file_path": "big.txt", "old_string": fmt.Sprintf("name%d_", i), "new_string": fmt.Sprintf("name%d_", i+1), "allow_multiple": true}})
		equal(t, len(e.shown().json()) < 100_000, true)
		if i%2 == 0 {
			e.exit()
			e = w.editor("--yolo")
			e.load(id)
		}
	}
	contains(t, w.read("big.txt"), "name6_")
	size := len(w.read(w.log(id)))
	for _, blob := range must(filepath.Glob(w.path("~/.pollux/contents/all/*"))) {
		size += len(w.read(blob))
	}
	equal(t, size < 1_200_000, true)
	e.prompt(id, "/rewind 1")
	equal(t, w.projectTree(), before)
}

func TestPostgresCarriesChangesAndNoSecrets(t *testing.T) {
	w := newPostgresWorld(t)
	w.byHand(someFiles + "echo .env > .gitignore; " + commitAll + "; git clone -q . ../clone; git clone -q . ../busy; echo TOKEN=hunter2hunter2 > .env")
	before := w.projectTree()
	w.commandTurn(mess+"; tr a-z A-Z < .env > upper; mv upper .env", "--session-id", "job")
	after := w.projectTree()
	w.ok("--resume", "job", "-p", "/undo")
	equal(t, w.projectTree(), before)
	w.ok("--resume", "job", "-p", "/redo")
	equal(t, w.server.Admin(t, w.database, `SELECT count(*) FROM (SELECT data FROM pollux.blobs UNION SELECT lines FROM pollux.entries) all_rows
		WHERE position('hunter2' IN data) > 0`), "0")

	w.ok("sessions", "copy", "--to", "files")
	w.ok("sessions", "delete", "job")
	equal(t, w.server.Admin(t, w.database, "SELECT count(*) FROM pollux.blobs"), "0")
	w.ok("sessions", "copy", "--from", "files", "--to", pgtest.URL(w.server.Address, w.database))
	w.ok("--resume", "job", "-p", "/undo files")
	equal(t, w.projectTree(), before)
	w.ok("--resume", "job", "-p", "/redo")

	check(errors.Join(os.RemoveAll(w.path("~/.pollux")), os.RemoveAll(w.project)))
	w.project = filepath.Join(w.root, "busy")
	w.write("b.txt", "other work")
	busy := w.projectTree()
	contains(t, w.run("sessions", "restore", "job").stderr, "nothing was changed", "b.txt")
	equal(t, w.projectTree(), busy)

	w.project = filepath.Join(w.root, "clone")
	w.ok("sessions", "restore", "job")
	delete(after, "/.env")
	equal(t, w.projectTree(), after)
	contains(t, w.ok("--resume", "job", "-p", "/undo"), "`.env`: it holds secrets")
	delete(before, "/.env")
	equal(t, w.projectTree(), before)
}

func TestWorktree(t *testing.T) {
	w := newWorld(t)
	contains(t, w.run("-w", "try", "-p", "Go.").stderr, "needs a git repository")
	w.byHand(someFiles + commitAll)
	contains(t, w.run("-w", "../out", "-p", "Go.").stderr, "cannot name a worktree")
	w.commandTurn("git branch --show-current > made", "--worktree", "try")
	equal(t, w.read(".gemini/worktrees/try/made"), "worktree-try\n")
	w.commandTurn("echo resumed >> made", "--resume")
	w.commandTurn("echo again >> made", "-w", "try")
	equal(t, w.read(".gemini/worktrees/try/made"), "worktree-try\nresumed\nagain\n")
	w.commandTurn("echo x > made", "-w")
	equal(t, len(must(filepath.Glob(w.path(".gemini/worktrees/*/made")))), 2)
	equal(t, w.byHand("git status -s"), "")
}
