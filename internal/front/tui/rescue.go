package tui

import (
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// display is the terminal's output, which can be shut for good.
type display struct {
	*os.File
	mu   sync.Mutex
	shut bool
}

func (d *display) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shut {
		return len(p), nil
	}
	return d.File.Write(p)
}

func (d *display) WriteString(s string) (int, error) { return d.Write([]byte(s)) }

// shutWith writes the last words. A frame drawn after them would undo them.
func (d *display) shutWith(last string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shut = true
	_, _ = d.File.WriteString(last)
}

// rescue notes the terminal's state, and returns a function that brings it back
// when the process must end without waiting for [Run].
//
// The console gets a chance to close by itself, because only it knows which of
// its queries the terminal has yet to answer. A late answer would be typed into the shell.
func rescue(options Options, closeConsole func()) func() {
	fd := int(options.In.Fd())
	state, err := term.GetState(fd)
	return func() {
		last := ansi.ResetStyle + ansi.ResetModifyOtherKeys + ansi.PopKittyKeyboard(1) + ansi.ResetModeUnicodeCore + ansi.ResetModeBracketedPaste +
			ansi.ResetModeFocusEvent + ansi.SetCursorStyle(0) + ansi.ShowCursor + restoreTitle + "\r" + ansi.EraseScreenBelow
		if inTime(closeConsole) || options.Plain {
			last = ""
		}
		inTime(func() { options.display.shutWith(last) })
		if err == nil {
			_ = term.Restore(fd, state)
		}
	}
}

// inTime stops waiting for f after a while: a terminal that takes no output may be why Run is late.
func inTime(f func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
		return true
	case <-time.After(time.Second):
		return false
	}
}
