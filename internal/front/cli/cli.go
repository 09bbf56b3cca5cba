// Package cli parses the command line, and starts a front end or runs a subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/front/acp"
	"pollux/internal/front/headless"
	"pollux/internal/session"
	"pollux/internal/sys/pipe"
	"pollux/internal/wire/termtext"
)

// version is a bare x.y.z, which clients parse.
const version = "0.2.0"

// Main runs the program and returns its exit status.
func Main(args []string) int {
	a := newProgram()
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer func() { a.core().Close() }()
	err := a.run(ctx, cancel, args)
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.Canceled) {
		err = cause
	}
	if isClosedPipe(err) {
		return 0
	}
	failure := classify(err)
	if a.report != nil {
		if err := a.report.End(failure); err != nil && failure == nil && !isClosedPipe(err) {
			failure = classify(err)
		}
	}
	if failure == nil {
		return 0
	}
	if failure.Message != "" {
		a.warn(failure.Message)
	}
	return failure.Code
}

func (a *program) run(ctx context.Context, cancel context.CancelCauseFunc, args []string) error {
	if isCommandLine(args) {
		a.watchSignals(cancel, userPatience)
		return a.runCommand(ctx, args)
	}
	if err := a.flags.parse(args); err != nil {
		if !a.flags.acp {
			a.report = a.newReport(a.flags.outputFormat)
		}
		return err
	}
	if !a.flags.acp {
		a.watchSignals(cancel, userPatience)
	}
	if f := &a.flags; f.worktree != nil && !f.help && !f.version {
		if err := a.enterWorktree(ctx, *f.worktree); err != nil {
			if !f.acp {
				a.report = a.newReport(f.outputFormat)
			}
			return err
		}
	}
	switch f := &a.flags; {
	case f.help:
		return a.commands().Help()
	case f.version:
		return a.print(version + "\n")
	case f.acp && f.connect != "":
		return a.bridge(ctx)
	case f.connect != "":
		return badInput("--connect goes with --acp; on the server's machine, `pollux attach` joins its turns")
	case f.acp:
		return a.serveACP(ctx, cancel)
	case f.listSessions:
		return a.listSessions(ctx)
	case f.deleteSession != "":
		return a.deleteSession(ctx, f.deleteSession)
	case f.listModels:
		return a.listModels()
	case f.listExtensions:
		return a.listExtensions()
	case f.finish:
		return a.runFinish(ctx)
	case f.interactive || !f.headless && isTerminal(os.Stdin) && isTerminal(os.Stdout):
		return runInteractive(ctx, a)
	}
	return a.runHeadless(ctx)
}

func (a *program) serveACP(ctx context.Context, cancel context.CancelCauseFunc) error {
	h, err := a.core().Host()
	if err != nil {
		return err
	}
	// Until there is a session a signal may simply kill us, and watching for
	// one starts threads, which would delay the answer to initialize.
	watch := sync.OnceFunc(func() { a.watchSignals(cancel, editorPatience) })
	configure := h.Agent.Configure
	h.Agent.Configure = func(log *session.Log, options agent.Options) (*agent.Setup, error) {
		watch()
		return configure(log, options)
	}
	return acp.Serve(ctx, pipe.Polled(a.stdin), a.stdout, acp.Options{Host: h, Auth: &a.core().Credentials, Version: version, Log: a.stderr})
}

func (a *program) newReport(format string) *headless.Report {
	return headless.NewReport(format, a.stdout, a.stderr, isTerminal(os.Stdout) && !a.flags.rawOutput)
}

func (a *program) print(text string) error {
	_, err := a.stdout.WriteString(text)
	return err
}

// warn writes a line to standard error, or to the screen while that has the terminal.
func (a *program) warn(text string) {
	if a.onScreen != nil {
		a.onScreen(text)
		return
	}
	fmt.Fprintln(a.stderr, "pollux:", termtext.Safe(text))
}
