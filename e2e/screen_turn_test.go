//go:build unix

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"pollux/internal/llm/llmtest"
)

// sent waits until the program has written a sequence.
func (s *screen) sent(sequence string) {
	s.t.Helper()
	eventually(s.t, "the sequence "+strings.ToValidUTF8(sequence, ""), func() bool { return strings.Contains(s.raw(), sequence) })
}

func TestScreenSteersQueuesAndShowsDuringATurn(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "x")
	script, release := screenGate(llmtest.UseAll(readCall("a.txt")))
	w.model.Queue(script, llmtest.Say("Turned."), llmtest.Say("Afterwards."))
	s := w.screen()
	s.press("go", keyEnter)
	eventually(t, "the request", func() bool { return len(w.model.Requests()) == 1 })
	s.press("turn left")
	s.wait("Enter steers this turn · Tab queues")
	s.press(keyEnter, "and later", keyTab, "/about", keyEnter)
	s.wait("❯ /about", "Session:", "Working", "steering: turn left", "next: and later")
	s.press(keyCtrlO)
	s.wait("The whole session", "❯ go", "❯ turn left", "Working")
	release()
	lacks(t, s.wait("✓ Read a.txt", "❯ turn left", "Turned.", "❯ and later", "Afterwards.", screenIdle), "steering:")
	requests := w.model.Requests()
	contains(t, requests[1].Body, "turn left")
	lacks(t, requests[1].Body, "and later")
	lacks(t, requests[2].Body, "/about", "/transcript")
}

func TestScreenKeepsSteeringThatACancelOvertakes(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Stall("Half"))
	s := w.screenOf(80, 24, "--session-id", "s", "-i", "go")
	s.wait("Half")
	s.press("mind the gap", keyEnter)
	eventually(t, "the words to be saved", func() bool { return strings.Contains(w.read(w.log("s")), "mind the gap") })
	s.press(keyEsc)
	s.wait("Cancelled", "with your next prompt: mind the gap", screenIdle)
	lacks(t, s.send("on", "❯ mind the gap", "❯ on", "OK"), "with your next prompt")
}

func TestScreenLetsNoSentenceApprove(t *testing.T) {
	for _, sentence := range []string{"2 things: do not run it", "1. no", "yes but not now", "12"} {
		t.Run(sentence, func(t *testing.T) {
			w := newWorld(t)
			w.model.Queue(llmtest.UseAll(shellCall("touch made")))
			s := w.screenOf(80, 24, "-i", "go")
			s.wait("Run this command?")
			s.sent("\x1b]2;? Waiting for you · project")
			s.sent("\x1b]9;Pollux has a question in project")
			s.send(sentence, "OK")
			contains(t, w.model.Last().ResultText(), "rejected", sentence)
			equal(t, len(must(os.ReadDir(w.project))), 0)
		})
	}
}

func TestScreenApprovesWithANote(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "x")))
	s := w.screenOf(80, 24, "-i", "go")
	s.wait("Make this change?", "Tab adds a note")
	s.press(keyTab)
	s.wait("Note:")
	s.press(keyEsc)
	s.wait("Tab adds a note")
	equal(t, w.read("a.txt"), "")
	s.press(keyTab)
	s.wait("Note:")
	s.send("then test it", "OK")
	equal(t, w.read("a.txt"), "x")
	contains(t, w.model.Last().Body, "then test it")
}

func TestScreenGivesACommandTheTerminal(t *testing.T) {
	w := newWorld(t)
	s := w.screen()
	s.press("!stty size; printf 'Who? '; read name; printf \"hello $name\"; exit 3", keyEnter)
	s.wait("24 80", "Who?")
	s.press("Ada", keyEnter)
	text := s.wait("Who? Ada", "hello Ada\n", "✗ [Exit code 3.]", screenIdle)
	equal(t, strings.Count(text, "hello Ada"), 1)
	s.send("What happened?", "OK")
	contains(t, w.model.Last().Body, "hello Ada")
	s.press("!echo $((6*7)); sleep 100", keyEnter)
	s.wait("42")
	s.press(keyCtrlC)
	s.wait("42", "✗", screenIdle)
	s.press(keyCtrlD)
	equal(t, s.exited(), 0)
}

func TestScreenStopsAJob(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Use("run_shell_command", llmtest.Args{"command": "sleep 100", "is_background": true}), llmtest.Stall("Serving"))
	s := w.screenOf(80, 24, "--yolo", "-i", "go")
	s.wait("Serving")
	s.press("/jobs", keyEnter)
	s.wait("Stop a job?", "2. sleep 100")
	s.press("2", keyEnter)
	s.wait("Stopped sleep 100", "Working")
	s.press("/jobs", keyEnter)
	s.wait("No job is running.")
}

func TestScreenCopiesAndKeepsCodeWhole(t *testing.T) {
	w := newWorld(t)
	line, tall := "pip install"+strings.Repeat(" a-long-name", 20), strings.Repeat("0123456789", 250)
	answer := "Run:\n\n```sh\n" + line + "\n```\n\nThen:\n\n```\n" + tall + "\n```\nThe end."
	w.model.Queue(llmtest.Say(answer))
	s := w.screen()
	text := s.send("how?", "The end.")
	contains(t, s.raw(), line[len("pip install"):], tall)
	contains(t, strings.ReplaceAll(text, "\n", ""), tall)
	equal(t, strings.Count(text, "of context"), 1)
	s.send("/copy", "to the terminal's clipboard")
	s.sent("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(answer)))
	s.press("/copy code", keyEnter)
	s.wait("Copy which code?", "1. pip install")
	s.send("", "Sent 1 line")
	s.sent("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(line)))
}

func TestScreenAttachesImages(t *testing.T) {
	w := newWorld(t)
	var shot bytes.Buffer
	check(png.Encode(&shot, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.write("~/Desktop/Shot 1.png", shot.String())
	w.write("~/bin/xclip", "#!/bin/sh\ncat ~/Desktop/Shot*")
	w.write("~/bin/osascript", "#!/bin/sh\necho \"«data PNGf$(xxd -p ~/Desktop/Shot* | tr -d '\\n')»\"")
	for _, program := range []string{"xclip", "osascript"} {
		check(os.Chmod(w.path("~/bin/"+program), 0o755))
	}
	w.setenv("PATH=" + w.path("~/bin") + ":" + os.Getenv("PATH"))
	w.model.Queue(llmtest.Say("Dragged."), llmtest.Say("Pasted."))
	s := w.screen()
	s.paste(w.path(`~/Desktop/Shot\ 1.png `))
	s.send("what is this, and @nothing.txt", "Attached", "Dragged.")
	s.wait("Nothing was found at @nothing.txt")
	equal(t, strings.Count(w.model.Last().Body, "image/png\""), 1)
	s.press(keyCtrlV)
	s.wait("Dragged.", "pasted-")
	s.send("and this", "Dragged.", "Attached", "Pasted.")
	equal(t, strings.Count(w.model.Last().Body, "image/png\""), 2)
}

func TestScreenSearchesPromptsUndoesAndFoldsAPaste(t *testing.T) {
	w := newWorld(t)
	w.oneTurn()
	w.write(".git/HEAD", "ref: refs/heads/mend-cart\n")
	s := w.screen()
	s.wait("(mend-cart)")
	s.press(keyCtrlR, "quest")
	s.wait("Which earlier prompt?", "› First question.")
	s.press(keyEnter, keyCtrlU, keyUndo)
	long := strings.Repeat("a line\n", 40)
	s.paste(long)
	s.wait("❯ First question.[Pasted 40 lines]")
	s.send("", "OK")
	contains(t, w.model.Last().Prompt(), "First question."+strings.TrimSpace(long))
	s.press(keyCtrlL)
	eventually(t, "an empty window", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.HasPrefix(strings.TrimSpace(s.emulator.String()), screenIdle)
	})
}

func TestScreenResumesAPersonsSessionAndFindsAScripts(t *testing.T) {
	w := newWorld(t)
	w.oneTurn()
	w.model.Queue(llmtest.Say("The marmalade is done."))
	w.ok("-p", "nightly job")
	s := w.screen("--resume")
	lacks(t, s.wait("First answer."), "nightly")
	s.press("/resume", keyEnter)
	s.wait("Resume which session?")
	s.press("MARMAL")
	s.wait("Search: MARMAL", "› nightly job", "marmalade")
	s.send("", "❯ nightly job")
}

func TestScreenFinishesAnInterruptedTurn(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.UseAll(writeCall("a.txt", "x")), llmtest.Say("Written."))
	killed := w.screenOf(80, 24, "-i", "go")
	killed.wait("Make this change?")
	check(killed.cmd.Process.Kill())
	_ = killed.cmd.Wait()
	s := w.screen("--resume")
	s.wait("/finish carries it on")
	s.press("/finish", keyEnter)
	s.wait("Make this change?")
	s.send("", "✓", "Written.")
	equal(t, w.read("a.txt"), "x")
}

func TestScreenRunsNoPasteAsAShellCommand(t *testing.T) {
	w := newWorld(t)
	s := w.screen()
	for i, lines := range []int{1, 40} {
		answer := fmt.Sprint("Answer ", i)
		w.model.Queue(llmtest.Say(answer))
		s.paste("! LaTeX Error\n" + strings.Repeat("touch made\n", lines))
		s.send("", answer)
		contains(t, w.model.Last().Prompt(), "! LaTeX Error\ntouch made")
	}
	equal(t, len(must(os.ReadDir(w.project))), 0)
}

func TestScreenShowsWhatWasNotSentOnLeaving(t *testing.T) {
	w := newWorld(t)
	w.model.Queue(llmtest.Stall("Half"))
	s := w.screenOf(80, 24, "-i", "go")
	s.wait("Half")
	s.press("a queued thought", keyTab, keyCtrlD)
	equal(t, s.exited(), 0)
	s.wait("Not sent:\na queued thought", "pollux --resume")
}

func TestScreenSavesNothingThatFollowsAuth(t *testing.T) {
	w := newWorld(t)
	s := w.screen("--session-id", "s")
	s.send("/auth my-own-key", "/auth takes nothing after it")
	s.send("hello", "OK")
	lacks(t, w.read(w.log("s"))+w.model.Last().Body, "my-own-key")
}

func TestScreenShowsAWatchedSessionAsItIsNow(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "x")
	script, release := screenGate(llmtest.UseAll(readCall("a.txt")))
	w.model.Queue(script, llmtest.Stall("Half"))
	w.screenOf(80, 24, "--session-id", "s", "-i", "go")
	eventually(t, "the request", func() bool { return len(w.model.Requests()) == 1 })
	s := w.screenOf(80, 24, "attach", "s")
	s.wait("Another process runs this turn", "❯ go")
	release()
	s.wait("Half")
	s.press("/stats", keyEnter)
	s.wait("Tool calls: 1")
	s.press(keyCtrlO)
	s.wait("The whole session", "✓ Read a.txt")
	s.press(keyEsc)
	s.wait("Cancelled", screenIdle)
	s.send("on", "OK")
}
