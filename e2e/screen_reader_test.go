//go:build unix

package e2e

import (
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestScreenReader(t *testing.T) {
	w := newWorld(t)
	write := llmtest.UseAll(writeCall("a.txt", "x\n"))
	script, release := screenGate(write)
	w.model.Queue(script, llmtest.Say("Not ", "written.\nSorry."), write, llmtest.Say("Written."), llmtest.Stall("Slow\n"))
	s := w.screenOf(80, 24, "--screen-reader")
	s.wait("You:")
	s.press("write it\n")
	eventually(t, "the request", func() bool { return len(w.model.Requests()) == 1 })
	s.press("1\n")
	s.wait("at its next step")
	release()
	s.wait("Create a.txt", "1 + x", "Make this change?", "1. Yes, once", "Type a number")
	s.press("not there\n")
	s.wait("Denied:", "Pollux: Not written.\nSorry.", "You:")
	contains(t, w.model.Last().Prompt(), "1")
	equal(t, w.read("a.txt"), "")
	s.press("again\n")
	s.wait("again", "Type a number")
	s.press("Yes+\n")
	s.wait("Note:")
	s.press("keep it short\n")
	s.wait("Completed:", "Pollux: Written.", "You:")
	contains(t, w.model.Last().Body, "keep it short")
	s.press("!echo Who?; read name; echo hello $name\n")
	s.wait("$name", "Who?")
	s.press("Ada\r")
	s.wait("hello Ada", "You:")
	s.press("slowly\n")
	s.wait("Pollux: Slow")
	s.press("/stop\n")
	s.wait("Cancelled", "You:")
	s.press(keyCtrlD)
	equal(t, s.exited(), 0)
	lacks(t, s.raw(), "\x1b")
	contains(t, s.text(), "pollux --resume ")
}

func TestScreenReaderTakesAPasteAsOnePrompt(t *testing.T) {
	w := newWorld(t)
	w.settings(`{"ui": {"accessibility": {"screenReader": true}}}`)
	w.model.Queue(llmtest.Say("One."), llmtest.Say("Two."))
	s := w.screenOf(80, 24)
	s.wait("You:")
	s.press("!touch a\n\n!touch b\n")
	s.wait("Pollux: One.", "You:")
	contains(t, w.model.Last().Prompt(), " !touch a\n\n!touch b")
	s.press("first\nsecond")
	s.wait("second")
	s.press(" and typed\n")
	s.wait("Pollux: Two.")
	equal(t, w.model.Last().Prompt(), "first\nsecond and typed")
}

func TestScreenReaderAsksForNoKeyThatItWouldEcho(t *testing.T) {
	w := newWorld(t)
	script, release := screenGate(llmtest.Say("One."))
	w.model.Queue(script)
	s := w.screenOf(80, 24, "--screen-reader", "-i", "go")
	eventually(t, "the request", func() bool { return len(w.model.Requests()) == 1 })
	s.press("/auth\n")
	s.wait("after this turn")
	release()
	lacks(t, s.wait("type /auth again", "You:"), "Key:")
	s.press("/auth\n")
	s.wait("Key:")
}
