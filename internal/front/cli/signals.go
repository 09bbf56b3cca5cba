package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// These are how long a signal waits for a clean end, which a client that has
// stopped reading can prevent. Nothing is lost by not waiting: all that was
// shown is saved, and child processes end with this one.
const (
	userPatience   = 2 * time.Second
	editorPatience = 80 * time.Millisecond // editors expect an exit within 100 ms
)

type signalError syscall.Signal

func (e signalError) Error() string { return "stopped by a signal: " + syscall.Signal(e).String() }

func (e signalError) status() int { return 128 + int(e) }

// watchSignals has a signal cancel the run with a [signalError]. It ends with the process.
func (a *program) watchSignals(cancel context.CancelCauseFunc, patience time.Duration) {
	// Asking for SIGPIPE turns it into an error from the write.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		cancel(signalError(number))
		select {
		case <-signals:
		case <-time.After(patience):
		}
		if last := a.beforeExit.Load(); last != nil {
			(*last)()
		}
		os.Exit(signalError(number).status())
	}()
}
