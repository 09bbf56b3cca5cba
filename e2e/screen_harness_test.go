//go:build unix

package e2e

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

const (
	keyEnter    = "\r"
	keyTab      = "\t"
	keyEsc      = "\x1b[27u" // the spelling that cannot be the start of another key
	keyUp       = "\x1b[A"
	keyDown     = "\x1b[B"
	keyLeft     = "\x1b[D"
	keyShiftTab = "\x1b[Z"
	keyCtrlC    = "\x03"
	keyCtrlD    = "\x04"
	keyCtrlG    = "\x07"
	keyCtrlL    = "\x0c"
	keyCtrlR    = "\x12"
	keyCtrlV    = "\x16"
	keyUndo     = "\x1f"
	keyCtrlO    = "\x0f"
	keyCtrlU    = "\x15"

	// screenIdle is what the empty editor says between turns.
	screenIdle = "❯ Ask anything"
)

// screen is the program on a pseudo-terminal, seen through a terminal emulator.
type screen struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	before *term.State
	ended  chan struct{} // the output has

	mu       sync.Mutex
	emulator *vt.Emulator
	output   bytes.Buffer
	modes    map[ansi.Mode]bool
}

// screen starts the program in a window of 80 by 24, and waits for its session.
func (w *world) screen(args ...string) *screen {
	w.t.Helper()
	s := w.screenOf(80, 24, args...)
	s.wait("of context")
	return s
}

func (w *world) screenOf(columns, rows int, args ...string) *screen {
	master, tty, err := pty.Open()
	check(err)
	defer tty.Close()
	s := &screen{t: w.t, cmd: w.command(args...), pty: master, ended: make(chan struct{}), emulator: vt.NewEmulator(columns, rows), modes: map[ansi.Mode]bool{}}
	s.before = must(term.GetState(int(tty.Fd())))
	s.resize(columns, rows)
	s.emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { s.modes[mode] = false },
	})
	s.cmd.Env = append([]string{"TERM=xterm-256color"}, s.cmd.Env...)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(s.cmd.Start())
	go func() { _, _ = io.Copy(master, s.emulator) }() // its answers to queries
	go func() {
		defer close(s.ended)
		_, _ = io.Copy(s, master) // the end of a pseudo-terminal is an error
	}()
	w.t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.emulator.InputPipe().(io.Closer).Close()
		master.Close()
	})
	return s
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output.Write(data)
	return s.emulator.Write(data)
}

func (s *screen) resize(columns, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(columns, rows)
	check(pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

func (s *screen) press(keys ...string) { must(s.pty.WriteString(strings.Join(keys, ""))) }

func (s *screen) paste(text string) { s.press(ansi.BracketedPasteStart, text, ansi.BracketedPasteEnd) }

// text returns the scrollback and the window.
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, line := range s.emulator.Scrollback().Lines() {
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	for line := range strings.Lines(s.emulator.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// raw returns every byte that the program has written.
func (s *screen) raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.String()
}

// wait returns the text once it has all that is wanted, in order.
func (s *screen) wait(wanted ...string) string {
	s.t.Helper()
	for end := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		text := s.text()
		rest, found := text, true
		for i := 0; found && i < len(wanted); i++ {
			_, rest, found = strings.Cut(rest, wanted[i])
		}
		if found {
			return text
		}
		if time.Now().After(end) {
			s.t.Fatalf("waited in vain for %q in:\n%s", wanted, text[max(0, len(text)-5000):])
		}
	}
}

// send enters a prompt, and waits for the texts and the end of the turn.
func (s *screen) send(prompt string, wanted ...string) string {
	s.t.Helper()
	s.press(prompt, keyEnter)
	return s.wait(append(wanted, screenIdle)...)
}

// exited waits for the end, checks that the terminal is as it was, and returns the status.
func (s *screen) exited() int {
	s.t.Helper()
	_ = s.cmd.Wait()
	<-s.ended
	if after := must(term.GetState(int(s.pty.Fd()))); !reflect.DeepEqual(after, s.before) {
		s.t.Errorf("the terminal's settings were %v and are %v", s.before, after)
	}
	if s.modes[ansi.ModeBracketedPaste] || s.modes[ansi.ModeFocusEvent] || s.emulator.CursorHidden() || s.emulator.CursorPosition().X != 0 {
		s.t.Errorf("left with the modes %v, and the cursor at %v or hidden, after %q", s.modes, s.emulator.CursorPosition(), s.raw()[max(0, len(s.raw())-400):])
	}
	return s.cmd.ProcessState.ExitCode()
}
