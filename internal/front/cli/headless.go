package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/session/geminicli"
)

func (a *program) runHeadless(ctx context.Context) error {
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
	if strings.TrimSpace(prompt.Text) == "" {
		return badInput("there is no prompt; give one with -p or on standard input")
	}
	// A turn is sure to come, so the connection opens while the session loads.
	warming, stopWarming := context.WithCancel(ctx)
	var warm sync.WaitGroup
	defer warm.Wait()
	defer stopWarming()
	warm.Go(func() {
		if model, err := a.core().Credentials.Catalog(settings).Open(cmp.Or(a.flags.model, settings.Model.Name)); err == nil {
			model.Warm(warming)
		}
	})
	a.core().Reuse(settings)
	s, err := a.startSession(ctx, agent.Options{})
	if err != nil {
		return err
	}
	defer s.Close()
	return a.report.Run(ctx, s, prompt)
}

// startSession opens the session that the flags ask for, in the current folder.
func (a *program) startSession(ctx context.Context, options agent.Options) (*agent.Session, error) {
	pollux, err := a.core().Agent()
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
