package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/front/headless"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/setup/config"
)

// The exit statuses are Gemini CLI's.
const (
	exitFailure   = 1
	exitAuth      = 41
	exitInput     = 42
	exitSandbox   = 44
	exitConfig    = 52
	exitTurnLimit = 53
	exitCancelled = 130
)

// exitError is an error with an exit status of its own.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

// badInput returns an error that exits 42.
func badInput(format string, args ...any) error {
	return exitError{exitInput, fmt.Errorf(format, args...)}
}

// classify returns how err ends the program, or nil for success.
func classify(err error) *headless.Failure {
	if err == nil {
		return nil
	}
	failure := &headless.Failure{Type: "Error", Message: err.Error(), Code: exitFailure}
	api, fromAPI := errors.AsType[*llm.Error](err)
	if e, ok := errors.AsType[signalError](err); ok {
		failure.Type, failure.Code = "FatalCancellationError", e.status()
		return failure
	}
	switch e, chosen := errors.AsType[exitError](err); {
	case chosen:
		failure.Code = e.status
	case errors.As(err, new(app.SandboxError)):
		failure.Code = exitSandbox
	case errors.As(err, new(*config.Error)), errors.As(err, new(app.SetupError)):
		failure.Code = exitConfig
	case fromAPI && api.Class == llm.Auth && api.Status == 0:
		failure.Code = exitAuth
	case fromAPI:
		failure.Type = "ApiError"
	case errors.Is(err, session.ErrNotFound), errors.Is(err, session.ErrExists), errors.Is(err, agent.ErrInvalid):
		failure.Code = exitInput
	case errors.Is(err, headless.ErrCancelled):
		failure.Code = exitCancelled
	case errors.As(err, new(headless.TurnLimitError)):
		failure.Code = exitTurnLimit
	}
	if name, ok := map[int]string{
		exitAuth: "FatalAuthenticationError", exitInput: "FatalInputError", exitSandbox: "FatalSandboxError",
		exitConfig: "FatalConfigError", exitTurnLimit: "FatalTurnLimitedError", exitCancelled: "FatalCancellationError",
	}[failure.Code]; ok {
		failure.Type = name
	}
	return failure
}

// isClosedPipe reports whether the reader of standard output has gone, as head does.
func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	e, ok := errors.AsType[*fs.PathError](err)
	return ok && e.Path == os.Stdout.Name() &&
		(errors.Is(e, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(e, windowsBrokenPipe) || errors.Is(e, windowsNoData)))
}
