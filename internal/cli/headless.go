package cli

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/session/geminicli"
)

func (a *app) runHeadless(ctx context.Context) error {
	settings, err := a.localConfig()
	format := a.flags.outputFormat
	if err == nil {
		format = cmp.Or(format, settings.OutputFormat)
	}
	if a.report = a.newReport(format); err != nil {
		return err
	}
	prompt, err := a.readPrompt(ctx)
	if err != nil {
		return err
	}
	if strings.TrimSpace(prompt) == "" {
		return badInput("there is no prompt; give one with -p or on standard input")
	}
	// A turn is sure to come, so the connection opens while the session loads.
	warming, stopWarming := context.WithCancel(ctx)
	var warm sync.WaitGroup
	defer warm.Wait()
	defer stopWarming()
	warm.Go(func() {
		if model, err := a.credentials.catalog(settings).Open(cmp.Or(a.flags.model, settings.Model.Name)); err == nil {
			model.Warm(warming)
		}
	})
	a.loaded.Store(settings)
	s, err := a.startSession(ctx, agent.Options{})
	if err != nil {
		return err
	}
	defer s.Close()
	return a.report.Run(ctx, s, prompt)
}

// startSession opens the session that the flags ask for, in the current folder.
func (a *app) startSession(ctx context.Context, options agent.Options) (*agent.Session, error) {
	pollux, err := a.agent()
	if err != nil {
		return nil, err
	}
	if options.Dir, err = a.dir(); err != nil {
		return nil, err
	}
	f := &a.flags
	options.ID, options.Mode, options.Model = f.sessionID, f.mode, f.model
	for _, dir := range f.directories {
		// The session keeps these. The set-up reports one that is missing.
		if dir, err := filepath.Abs(dir); err == nil && isDir(dir) {
			options.Directories = append(options.Directories, dir)
		}
	}
	var imported []*session.Record
	switch {
	case f.resume != "":
		ref, err := a.resolveFlag(ctx, f.resume)
		if err != nil {
			return nil, err
		}
		return pollux.Load(ctx, ref.ID, options)
	case f.sessionFile != "":
		var damage []session.Damage
		if imported, damage, err = geminicli.ReadFile(f.sessionFile); err != nil {
			return nil, exitError{exitInput, err}
		}
		a.warnOfDamage(damage)
	}
	return pollux.New(ctx, options, imported...)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

const (
	pipedLimit = 8 << 20
	inputWait  = time.Second
)

// readPrompt returns piped input followed by the prompt of the command line.
func (a *app) readPrompt(ctx context.Context) (string, error) {
	if isTerminal(a.stdin) {
		return a.flags.prompt, nil
	}
	var piped []byte
	started, done := make(chan struct{}), make(chan error, 1)
	go func() { // it cannot be interrupted, and may end with the process
		in := bufio.NewReader(io.LimitReader(a.stdin, pipedLimit+1))
		_, _ = in.Peek(1) // an error comes again below
		close(started)
		var err error
		piped, err = io.ReadAll(in)
		done <- err
	}()
	select {
	case <-started:
	case <-ctx.Done():
	case <-time.After(inputWait):
		// Programs leave a socket open when they mean to send nothing, while a
		// shell's pipe has a command behind it that may just be slow.
		if info, err := a.stdin.Stat(); a.flags.prompt != "" && (err != nil || info.Mode()&os.ModeNamedPipe == 0) {
			return a.flags.prompt, nil
		}
		a.warn("waiting for standard input; if there is none, add </dev/null")
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		switch {
		case err != nil && a.flags.prompt == "":
			return "", exitError{exitInput, err}
		case len(piped) > pipedLimit:
			return "", badInput("standard input is over the limit of %d MiB; save it as a file and name that in the prompt", pipedLimit>>20)
		case len(piped) == 0 || a.flags.prompt == "":
			return string(piped) + a.flags.prompt, nil
		}
		return string(piped) + "\n\n" + a.flags.prompt, nil
	}
}
