package cli

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"pollux/internal/agent"
	"pollux/internal/front/headless"
	"pollux/internal/session"
	"pollux/internal/session/geminicli"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/postgres"
	"pollux/internal/setup/config"
)

// app is one run of the program. What costs anything is made on first use.
type app struct {
	stdin, stdout, stderr *os.File
	flags                 flags
	credentials           credentials
	report                *headless.Report // set once a run owes a result
	// beforeExit, if set, runs when a signal ends the process without a clean end.
	beforeExit atomic.Pointer[func()]
	// loaded is a set-up that was just read, which the next session of its folder takes.
	loaded atomic.Pointer[config.Config]

	// dir returns the project folder that the program was started in.
	dir func() (string, error)
	// store returns every session: ours, wherever they are kept, and Gemini CLI's.
	store   func() (*geminicli.Store, error)
	closers []func()
}

func newApp() *app {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	a.credentials.app = a
	a.dir = sync.OnceValues(func() (string, error) {
		dir, err := os.Getwd()
		return agent.Project(dir), err
	})
	a.store = sync.OnceValues(func() (*geminicli.Store, error) {
		homes, err := config.FindHomes(os.Getenv)
		if err != nil {
			return nil, err
		}
		own, err := a.openStore(os.Getenv("POLLUX_STORE"), homes)
		if err != nil {
			return nil, err
		}
		store := geminicli.Wrap(own, homes.Gemini)
		store.CacheDir = filepath.Join(homes.Pollux, "cache")
		return store, nil
	})
	return a
}

// openStore returns the store at a location, which is the file store if it is empty.
func (a *app) openStore(location string, homes config.Homes) (session.Store, error) {
	if location == "" {
		return storeWithScratch{jsonl.New(homes.Pollux), homes}, nil
	}
	if !postgres.IsURL(location) {
		// It is not quoted, since it may hold a password.
		return nil, exitError{exitConfig, errors.New("POLLUX_STORE must be a postgres:// URL; unset it to keep sessions in files")}
	}
	store := postgres.New(location, os.Getenv("POLLUX_NAMESPACE"))
	a.closers = append(a.closers, func() { _ = store.Close() })
	return store, nil
}

func storesInFiles() bool { return os.Getenv("POLLUX_STORE") == "" }

// logPath returns where a session's log is or will be, or "" if it is no file.
func (a *app) logPath(header session.Header) string {
	homes, err := config.FindHomes(os.Getenv)
	if err != nil || !storesInFiles() {
		return ""
	}
	return jsonl.New(homes.Pollux).Path(header)
}

func (a *app) close() {
	for _, closer := range a.closers {
		closer()
	}
}

// config reads the set-up of a folder, as the flags amend it.
func (a *app) config(dir string) (*config.Config, error) {
	return config.Load(config.Options{
		Dir: dir, Environ: os.Environ(), SkipTrust: a.flags.skipTrust,
		Extensions: a.flags.extensions, AllowedMCPServers: a.flags.allowedServers,
		IncludeDirectories: a.flags.directories, Policies: a.flags.policies, AdminPolicies: a.flags.adminPolicies,
	})
}

// localConfig reads the set-up of the folder that the program was started in.
func (a *app) localConfig() (*config.Config, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	return a.config(dir)
}

func (a *app) agent() (*agent.Agent, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	return &agent.Agent{Store: store, Configure: a.configure}, nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
