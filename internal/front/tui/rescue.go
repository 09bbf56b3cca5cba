package tui

import (
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Rescue notes the terminal's state before [Run], and returns a function that
// brings it back when the process must end without waiting for Run.
func Rescue(options Options) func() {
	fd := int(options.In.Fd())
	state, err := term.GetState(fd)
	return func() {
		if !options.Plain {
			// A terminal that takes no output may be why Run is late.
			written := make(chan struct{})
			go func() {
				defer close(written)
				_, _ = options.Out.WriteString(ansi.ResetStyle + ansi.ResetModifyOtherKeys + ansi.PopKittyKeyboard(1) +
					ansi.ResetModeUnicodeCore + ansi.ResetModeBracketedPaste + ansi.SetCursorStyle(0) + ansi.ShowCursor + "\r" + ansi.EraseScreenBelow)
			}()
			select {
			case <-written:
			case <-time.After(100 * time.Millisecond):
			}
		}
		if err == nil {
			_ = term.Restore(fd, state)
		}
	}
}
