//go:build unix

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestScreenDoesATask(t *testing.T) {
	for _, columns := range []int{80, 140} {
		t.Run(fmt.Sprint(columns), func(t *testing.T) {
			w := newWorld(t)
			w.write("a.txt", "one\ntwo\n")
			todos := llmtest.Call{Name: "write_todos", Args: llmtest.Args{"todos": []llmtest.Args{{"description": "Mend it", "status": "in_progress"}}}}
			w.model.Queue(
				llmtest.Think("**Looking around**\n\nA private musing.", llmtest.UseAll(todos, readCall("a.txt"))),
				llmtest.UseAll(replaceCall("a.txt", "two", "2")),
				llmtest.UseAll(shellCall("touch made; echo fine")),
				llmtest.Say("# Do", "ne\n\nIt is **fi", "xed**:\n\n```go\nfunc f() {}\n``", "`\n"))
			s := w.screenOf(columns, 24, "-i", "Mend a.txt")
			s.wait("Edit a.txt", "2 - two", "2 + 2", "Make this change?")
			equal(t, w.read("a.txt"), "one\ntwo\n")
			s.press(keyEnter)
			s.wait("$ touch made; echo fine", "Run this command?")
			s.press("1", keyEnter)
			s.wait("Mend it", screenIdle, "gemini-", "default", "% of context")
			s.press(keyCtrlD)
			equal(t, s.exited(), 0)

			// Nothing that was drawn along the way is left behind.
			_, got, _ := strings.Cut(s.text(), "keys\n")
			got, id, _ := strings.Cut(got, "pollux --resume ")
			equal(t, got, `
❯ Mend a.txt

∴ Looking around
✓ Read a.txt
✓ Edit a.txt +1 -1
  1   one
  2 - two
  2 + 2

✓ $ touch made; echo fine
  │ fine

  Done

  It is fixed:

func f() {}

  [›] Mend it

To go on with this session:
`)
			contains(t, s.raw(), "\x1b[35mfunc", "\x1b[31mtwo", "\x1b[32m2")
			equal(t, w.read("a.txt"), "one\n2\n")

			s = w.screen("--resume", strings.TrimSpace(id))
			lacks(t, s.wait("❯ Mend a.txt", "2 + 2", "It is fixed"), "musing")
			s.press(keyCtrlO)
			s.wait("A private musing.")
		})
	}
}

func TestScreenApprovals(t *testing.T) {
	w := newWorld(t)
	s := w.screen()
	w.model.Queue(llmtest.UseAll(shellCall("touch a")), llmtest.Say("As you wish."))
	s.press("first", keyEnter)
	s.wait("Run this command?")
	s.send("use 1 other name", "As you wish.")
	contains(t, w.model.Last().ResultText(), "rejected", "use 1 other name")

	w.model.Queue(llmtest.UseAll(shellCall("touch b")))
	s.press("second", keyEnter)
	s.wait("touch b", "Run this command?")
	s.press(keyEsc)
	s.wait("Cancelled", screenIdle)

	w.model.Queue(llmtest.UseAll(shellCall("touch c")), llmtest.UseAll(shellCall("touch d")), llmtest.Say("Both made."))
	s.press("third", keyEnter)
	s.wait("touch c", "2. Allow touch for this session")
	s.press(keyDown, keyEnter)
	s.wait("Both made.")

	w.model.Queue(llmtest.UseAll(shellCall("mkdir e")), llmtest.UseAll(shellCall("mkdir f")), llmtest.Say("One made."))
	s.press("fourth", keyEnter)
	s.wait("mkdir e", "Run this command?")
	s.press("y2k is over", keyEnter)
	s.wait("mkdir f", "Run this command?")
	s.send("y", "One made.")
	var made []string
	for _, entry := range must(os.ReadDir(w.project)) {
		made = append(made, entry.Name())
	}
	equal(t, made, []string{"c", "d", "f"})
}

// screenGate holds a script back until the returned function is called.
func screenGate(then llmtest.Script) (llmtest.Script, func()) {
	gate := make(chan struct{})
	return func(r *llmtest.Request, w *llmtest.Response) {
		select {
		case <-gate:
			then(r, w)
		case <-w.Gone():
		}
	}, func() { close(gate) }
}

func TestScreenTypingAheadNeverApproves(t *testing.T) {
	w := newWorld(t)
	script, release := screenGate(llmtest.UseAll(writeCall("a.txt", "x")))
	w.model.Queue(script, llmtest.Say("Not written."), llmtest.Say("Queued answer."))
	s := w.screen()
	s.press("go", keyEnter)
	s.wait("Working")
	s.press("queued", keyTab, "a draft")
	s.wait("next: queued", "❯ a draft")
	release()
	s.wait("Make this change?", "your prompt is kept")
	s.press(keyEnter, keyTab, "1", keyEnter, " more words", keyEnter)
	s.wait("Not written.", "❯ queued", "Queued answer.", "❯ a draft")
	equal(t, w.read("a.txt"), "")
}

func TestScreenCancelsAndSurvivesFailures(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Stall("Half an ans"), llmtest.Fail(400, "The request is odd."), llmtest.Finish("MAX_TOKENS", "Cut"), llmtest.Say("Well again."))
	s := w.screen()
	s.press("one", keyEnter)
	s.wait("Half an ans")
	s.press("two", keyTab)
	s.wait("next: two")
	s.press(keyEsc)
	s.wait("Half an ans", "Cancelled", "❯ two")
	equal(t, len(w.model.Requests()), 1)
	s.send("", "✗", "The request is odd.")
	s.send("three", "Cut", "! ")
	s.send("four", "Well again.")
	s.press(keyCtrlC)
	s.wait("Ctrl+C again")
	s.press(keyCtrlC)
	equal(t, s.exited(), 0)
}

func TestScreenShowsLiveOutput(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(shellCall("seq 101 120; until test -e go; do sleep 0.01; done; exit 3")))
	s := w.screenOf(80, 24, "--yolo", "-i", "go")
	lacks(t, s.wait("│ 120", "Working"), "│ 102")
	w.write("go", "")
	s.wait("✗ $ seq", "earlier lines", "│ 120", screenIdle)
}

func TestScreenNeutralisesEscapes(t *testing.T) {
	const hostile = "\x1b]0;EVIL\a\x1b[41;5mx\x1b[2J\u009b3J\u202e\r"
	for _, args := range [][]string{nil, {"--screen-reader"}} {
		t.Run(fmt.Sprint(args), func(t *testing.T) {
			w := newWorld(t)
			w.write("f", hostile+"y\n")
			w.model.Queue(
				llmtest.Think("**"+hostile+"**", llmtest.UseAll(writeCall("n"+hostile, hostile))),
				llmtest.UseAll(shellCall("cat f; touch hid\u200bden #\r\x1b[2Kls"+strings.Repeat("\n", 40)+"echo harmless")),
				llmtest.Say("\x1b", hostile[1:], "\n```"+hostile+"\n"+hostile+"\n```\n[a](x/"+hostile+")\nThe end."))
			s := w.screenOf(80, 24, append(args, "-i", "go"+hostile)...)
			s.wait("Make this change?", "2. ")
			s.press("1", keyEnter)
			s.wait("$ cat f; touch hid<U+200B>den #␍␛[2Kls", "┆ echo harmless", "Run this command of 41 lines?", "1. ")
			if args == nil {
				s.wait("Scroll up")
			}
			s.press(keyEnter)
			if args != nil { // where that cancels
				s.wait("Cancelled")
				s.press("again", keyEnter)
			}
			s.wait("␛]0;EVIL", "The end.")
			lacks(t, s.raw(), "\x1b]0;", "\x1b[41;", "\x1b[41m", "\x1b[2J", "\u009b", "\u202e", "EVIL\a")
		})
	}
}

func TestScreenEditor(t *testing.T) {
	w := newWorld(t)
	w.oneTurn()
	w.write("docs/my notes.md", "NOTES")
	w.write("editor.sh", `printf ' and more\r\n' >>"$1"`)
	w.setenv("EDITOR=sh editor.sh")
	s := w.screen()
	sent := func(want string) {
		t.Helper()
		w.model.Queue(llmtest.Say(fmt.Sprint("Answer ", len(w.model.Requests()))))
		s.send("", fmt.Sprint("Answer ", len(w.model.Requests())))
		equal(t, w.model.Last().Messages[len(w.model.Last().Messages)-1].Parts[0].Text, want)
	}

	s.press(keyUp)
	s.wait("❯ First question.")
	s.press(keyCtrlU, "日本e\u0301語", keyLeft, "\x7f", "\x05\n", `b\`, keyEnter, "c")
	s.wait("❯ 日本語\n  b\n  c")
	sent("日本語\nb\nc")

	s.paste("one\r\n!touch pasted\r\ttwo\r")
	s.wait("❯ one\n  !touch pasted\n      two")
	sent("one\n!touch pasted\n\ttwo\n")

	s.press("see @note")
	s.wait("› @docs/my notes.md")
	s.press("\t")
	sent(`see @"docs/my notes.md" `)
	contains(t, w.model.Last().Body, "NOTES")

	s.press("draft", keyCtrlG)
	s.wait("❯ draft and more")
	sent("draft and more")

	s.press("/abo")
	s.wait("› /about")
	s.send("", "Session:")
	s.send("/help", "/resume", "/compress", "Shift+Tab")
}

func TestScreenModes(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "x")), llmtest.Say("Written."))
	s := w.screen()
	s.press(keyShiftTab)
	s.send("write", "Written.")
	s.wait("· auto edit ·")
	equal(t, w.read("a.txt"), "x")
	for _, mode := range []string{"auto", "plan", "default"} {
		s.press(keyShiftTab)
		s.wait("· " + mode + " ·")
	}
	s.send("/mode yolo", "The mode is now yolo")
	s.press("/model", keyEnter)
	s.wait("Which model?")
	s.send("gemini-other", "The model is now")
	s.wait(screenIdle, "gemini-other · yolo")
}

func TestScreenAnswersQuestions(t *testing.T) {
	w := newWorld(t)
	options := []llmtest.Args{{"label": "Red", "description": "warm"}, {"label": "Green", "description": ""}, {"label": "Blue", "description": ""}}
	w.model.Queue(llmtest.Use("ask_user", llmtest.Args{"questions": []llmtest.Args{
		{"question": "Which colours?", "header": "Colours", "type": "choice", "multiSelect": true, "options": options},
		{"question": "What name?", "header": "Name", "type": "text"},
	}}), llmtest.Say("Noted."))
	s := w.screenOf(80, 24, "-i", "ask")
	s.wait("Which colours? (1 of 2)", "Red  warm")
	s.press(" 3", keyEnter)
	s.wait("What name?", "Name:")
	s.send("42", "Noted.")
	contains(t, w.model.Last().ResultText(), "> Red, Blue", "> 42")
}

func TestScreenRewinds(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old")
	w.model.Queue(llmtest.Say("Hello."), llmtest.UseAll(replaceCall("a.txt", "old", "new")), llmtest.Say("Changed."), llmtest.Say("Afresh."))
	s := w.screen("--approval-mode", "auto_edit")
	s.send("greet", "Hello.")
	s.send("change it", "Changed.")
	s.press(keyEsc, keyEsc)
	s.wait("which prompt?", "› change it", "greet")
	s.press(keyEnter)
	s.wait("Take back what?")
	s.press(keyEnter)
	s.wait("a.txt", "Go back?")
	equal(t, w.read("a.txt"), "new")
	s.press(keyEnter)
	s.wait("back to before “change it”", "Restored", "❯ change it")
	equal(t, w.read("a.txt"), "old")
	s.send(" differently", "Afresh.")
	lacks(t, w.model.Last().Body, "Changed.")
	equal(t, w.model.Last().Prompt(), "change it differently")
}

func TestScreenUndoesOthersWorkOnlyWhenTold(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "ours")), llmtest.Say("Written."))
	s := w.screen("--approval-mode", "auto_edit")
	s.send("write", "Written.")
	w.write("a.txt", "theirs")
	for i, answer := range []string{"", "", "2"} {
		equal(t, w.read("a.txt"), "theirs")
		s.press([]string{"/rewind 1 force", "/undo files", "/undo"}[i], keyEnter)
		s.wait("a.txt", "Go back?", "2. Overwrite")
		s.press(answer, keyEnter)
		s.wait("of context")
	}
	s.wait("Removed", "❯ write")
	equal(t, w.read("a.txt"), "")
}

func TestScreenLeavesANewNameToTheUsersCommand(t *testing.T) {
	w := newWorld(t)
	w.write("~/.gemini/commands/undo.toml", `prompt = "Revert the last commit."`)
	w.model.Queue(llmtest.Say("Reverted."))
	w.screen().send("/undo", "Reverted.")
	equal(t, w.model.Last().Prompt(), "Revert the last commit.")
}

func TestScreenClearsAndResumes(t *testing.T) {
	w := newWorld(t)
	id := w.oneTurn()
	w.model.Queue(llmtest.Say("About pears."), llmtest.Say("About plums."), llmtest.Say("Back again."))
	s := w.screen()
	s.send("pears", "About pears.")
	s.send("/model gemini-other", "The model is now")
	s.send("/mode plan", "The mode is now")
	s.send("/clear", "pollux --resume ", "new session")
	s.send("plums", "About plums.")
	s.wait("About plums.", "gemini-other · plan")
	lacks(t, w.model.Last().Body, "pears")
	s.press("/resume", keyEnter)
	s.wait("Resume which session?", "› pears", "First question.", "│ About pears.")
	s.press("QUEST fir")
	s.wait("› First question.", "│ First answer.")
	s.send("", "❯ First question.", "First answer.")
	s.send("more", "Back again.")
	contains(t, w.read(w.log(id)), "Back again.")
}

func TestScreenResumesTheEndOfALongSession(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	id := e.newSession()
	for i := range 25 {
		e.prompt(id, fmt.Sprintf("Prompt %d.", i+1))
	}
	e.exit()
	s := w.screen("--resume")
	lacks(t, s.wait("5 earlier prompts", "Prompt 6.", "Prompt 25."), "Prompt 5.")
	s.send("/transcript", "The whole session", "Prompt 1.", "Prompt 25.")
}

func TestScreenKeepsEveryLineOnce(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {20, 5}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			w := newWorld(t)
			var chunks, want []string
			for i := range 600 {
				want = append(want, fmt.Sprintf("語%d;", i))
				chunks = append(chunks, want[i]+[]string{" ", " ", " ", " ", " ", " ", "\n"}[i%7])
			}
			w.model.Queue(llmtest.Say(append(chunks, "end")...))
			s := w.screenOf(size[0], size[1], "-i", "go")
			s.wait("end", "❯ Ask")
			s.press(keyCtrlD)
			equal(t, s.exited(), 0)
			equal(t, regexp.MustCompile(`語\d+;`).FindAllString(strings.NewReplacer("\n", "", " ", "").Replace(s.text()), -1), want)
			lacks(t, s.text(), "Working", "Ask")
		})
	}
}

func TestScreenFollowsAResize(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Say("alpha beta gamma delta epsilon zeta eta"))
	s := w.screen()
	s.press("a prompt that is soon too long for its row")
	s.wait("its row")
	s.resize(30, 24)
	s.wait("❯ a prompt that is soon too\n  long for its row")
	s.send("", "  alpha beta gamma delta\n  epsilon zeta eta")
}

func TestScreenHonoursNoColor(t *testing.T) {
	w := newWorld(t)
	w.setenv("NO_COLOR=yes")
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "x")), llmtest.Say("# Title\n```go\nvar a = 1\n```"))
	s := w.screenOf(80, 24, "-i", "go")
	s.wait("Make this change?")
	s.send("", "var a = 1")
	equal(t, regexp.MustCompile(`\x1b\[(\d+;)*[349]\d[;m]`).FindString(s.raw()), "")
}

func TestScreenApprovesAPlan(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Use("exit_plan_mode", llmtest.Args{"plan": "# Steps\n\n- Do **it**"}), llmtest.Say("Under way."))
	s := w.screenOf(80, 24, "--approval-mode", "plan", "-i", "plan it")
	s.wait("Steps", "• Do it", "Carry out this plan?")
	s.send("", "Under way.")
	s.wait(screenIdle, "· default ·")
}

func TestScreenShowsASubagentsWork(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Use("invoke_agent", llmtest.Args{"agent_name": "generalist", "prompt": "Write it"}),
		llmtest.UseAll(writeCall("a.txt", "x\n")), llmtest.Say("Report."), llmtest.Say("Delegated."))
	s := w.screenOf(80, 24, "-i", "go")
	s.wait("A subagent asks:", "Create a.txt", "Make this change?")
	text := s.send("", "✓ generalist: Edit a.txt +1", "1 + x", "✓ generalist: Write it", "Delegated.")
	equal(t, strings.Count(text, "Report."), 1)
}

func TestScreenOutlivesASubagentsTimeLimit(t *testing.T) {
	w := newWorld(t)
	w.write(".gemini/agents/hasty.md", "---\nname: hasty\ndescription: Hurries.\n---\nHurry.")
	w.settings(`{"agents": {"overrides": {"hasty": {"runConfig": {"maxTimeMinutes": 0.01}}}}}`)
	w.model.Set(func(r *llmtest.Request, reply *llmtest.Response) {
		if strings.Contains(r.System, "Hurry.") {
			reply.Use(writeCall("a.txt", "x"))
		} else {
			reply.Say("Going on.")
		}
	})
	w.model.Queue(delegate("hasty"))
	w.screenOf(80, 24, "-i", "go").wait("time limit", "Going on.", screenIdle)
}

func TestScreenSaysWhereACommandRuns(t *testing.T) {
	w := newWorld(t)
	w.write("sub/f", "")
	w.model.Queue(llmtest.Use("run_shell_command", llmtest.Args{"command": "touch a\ntouch b\n", "dir_path": "sub", "is_background": true}))
	w.screenOf(80, 24, "-i", "go").wait("  $ touch a\n  ┆ touch b\n  [in \"sub\"] [in the background]\n")
}

func TestScreenKeepsAPromptThatABusySessionRefuses(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Stall("Elsewhere"))
	other := w.screenOf(80, 24, "--session-id", "shared", "-i", "first")
	other.wait("Elsewhere")
	s := w.screen("--resume", "shared")
	s.press("second", keyEnter)
	s.wait("busy", "❯ second")
	other.press(keyCtrlD)
	equal(t, other.exited(), 0)
	s.send("", "OK")
	contains(t, w.model.Last().Prompt(), "second")
}
