package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"pollux/internal/agent"
	"pollux/internal/host"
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
	work, err := a.scriptWork(ctx)
	if err != nil {
		return err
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
	h, err := a.core().Host()
	if err != nil {
		return err
	}
	id, open, err := a.firstSession(ctx, a.unattended)
	if err != nil || a.flags.finish && open.How != host.Load {
		return err
	}
	return a.report.Run(ctx, h.Connect(), id, open, work)
}

// firstSession returns how to open the session that the flags ask for.
func (a *program) firstSession(ctx context.Context, options agent.Options) (id string, open host.Open, err error) {
	if options.Dir, err = a.dir(); err != nil {
		return "", open, err
	}
	f := &a.flags
	options.ID, options.Mode, options.Model, options.Thinking, options.Stay = f.sessionID, f.mode, f.model, f.thinking, true
	for _, dir := range f.directories {
		// The session keeps these. The set-up reports one that is missing.
		if dir, err := filepath.Abs(dir); err == nil && isDir(dir) {
			options.Directories = append(options.Directories, dir)
		}
	}
	open.Options = options
	switch {
	case f.resume != "":
		ref, err := a.resolveResume(ctx, f.resume)
		if errors.Is(err, errNoLatest) {
			if !f.finish {
				a.warn("this folder has no session to resume, so a new one starts")
			}
			break
		}
		open.How = host.Load
		return ref.ID, open, err
	case f.sessionFile != "":
		var damage []session.Damage
		if open.Records, damage, err = geminicli.ReadFile(f.sessionFile); err != nil {
			return "", open, exitError{exitInput, err}
		}
		a.warnOfDamage(damage)
	}
	return "", open, nil
}

// Is makes every signal but the user's interrupt leave the turn for --finish.
func (e signalError) Is(target error) bool {
	return target == agent.ErrSuspended && syscall.Signal(e) != syscall.SIGINT
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
