package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// patience is how long a signal waits for a clean end, which a client that has
// stopped reading can prevent. Nothing is lost by not waiting: all that was
// shown is saved, and child processes end with this one.
const (
	patience      = 2 * time.Second
	agentPatience = 80 * time.Millisecond // editors expect an exit within 100 ms
)

type signalError syscall.Signal

func (e signalError) Error() string { return "stopped by a signal: " + syscall.Signal(e).String() }

func (e signalError) status() int { return 128 + int(e) }

// watchSignals returns a context that a signal cancels with a [signalError].
func (a *app) watchSignals() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	// This goroutine ends with the process. Starting the runtime's signal
	// threads on it keeps them off the path of the first answer.
	go func() {
		// Asking for SIGPIPE turns it into an error from the write.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		number, _ := (<-signals).(syscall.Signal)
		cancel(signalError(number))
		wait := patience
		if a.servingACP.Load() {
			wait = agentPatience
		}
		select {
		case <-signals:
		case <-time.After(wait):
		}
		if last := a.beforeExit.Load(); last != nil {
			(*last)()
		}
		os.Exit(signalError(number).status())
	}()
	return ctx
}
