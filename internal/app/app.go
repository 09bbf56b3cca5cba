// Package app builds a host from plain values. It reads neither flags nor the
// environment, and chooses the implementations of stores, models and tools.
package app

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"pollux/internal/agent"
	"pollux/internal/guard/policy"
	"pollux/internal/host"
	"pollux/internal/session"
	"pollux/internal/session/geminicli"
	"pollux/internal/session/jsonl"
	"pollux/internal/session/postgres"
	"pollux/internal/setup/config"
)

// Options amend the settings files of every session.
type Options struct {
	Version string
	Dir     string // whose set-up holds credentials for a front end that has no session yet
	// Environ is the environment as NAME=value entries, and Getenv looks one up.
	Environ []string
	Getenv  func(name string) string

	Model     string
	Mode      policy.Mode
	Sandbox   *bool // nil leaves it to the mode and the settings
	SkipTrust bool
	// AppendPrompt follows the system prompt.
	AppendPrompt string
	// TokenBudget and MaxSteps bound each turn with its subagents. Zero means no bound.
	TokenBudget, MaxSteps int

	Directories, Policies, AdminPolicies, AllowedTools, AllowedServers, Extensions []string
}

// App is what the sessions of one process share. What costs anything is made on first use.
type App struct {
	options     Options
	Credentials Credentials

	// Store returns every session: ours, wherever they are kept, and Gemini CLI's.
	Store func() (*geminicli.Store, error)

	// loaded is a set-up that was just read, which the next session of its folder takes.
	loaded  atomic.Pointer[config.Config]
	host    *host.Host
	closers []func()
}

// SetupError is a set-up that stops a session from starting.
type SetupError struct{ error }

// SandboxError is a sandbox that was asked for and cannot be had.
type SandboxError struct{ error }

func (e SetupError) Unwrap() error { return e.error }

// New does no I/O.
func New(options Options) *App {
	a := &App{options: options}
	a.Credentials.app = a
	a.Store = sync.OnceValues(func() (*geminicli.Store, error) {
		homes, err := config.FindHomes(options.Getenv)
		if err != nil {
			return nil, err
		}
		own, err := a.OpenStore(options.Getenv("POLLUX_STORE"), homes)
		if err != nil {
			return nil, err
		}
		store := geminicli.Wrap(own, homes.Gemini)
		store.CacheDir = filepath.Join(homes.Pollux, "cache")
		return store, nil
	})
	return a
}

// Reuse spares the next session of a folder from reading its set-up again. Nil takes that back.
func (a *App) Reuse(settings *config.Config) { a.loaded.Store(settings) }

// OpenStore returns the store at a location, which is the file store if it is empty.
func (a *App) OpenStore(location string, homes config.Homes) (session.Store, error) {
	if location == "" {
		return storeWithScratch{jsonl.New(homes.Pollux), homes}, nil
	}
	if !postgres.IsURL(location) {
		// It is not quoted, since it may hold a password.
		return nil, SetupError{errors.New("POLLUX_STORE must be a postgres:// URL; unset it to keep sessions in files")}
	}
	store := postgres.New(location, a.options.Getenv("POLLUX_NAMESPACE"))
	store.LocalSecrets = jsonl.New(homes.Pollux).SecretsFor(store.String() + "#" + a.options.Getenv("POLLUX_NAMESPACE"))
	a.closers = append(a.closers, func() { _ = store.Close() })
	return store, nil
}

func (a *App) storesInFiles() bool { return a.options.Getenv("POLLUX_STORE") == "" }

// logPath returns where a session's log is or will be, or "" if it is no file.
func (a *App) logPath(header session.Header) string {
	homes, err := config.FindHomes(a.options.Getenv)
	if err != nil || !a.storesInFiles() {
		return ""
	}
	return jsonl.New(homes.Pollux).Path(header)
}

// Config reads the set-up of a folder, as the options amend it.
func (a *App) Config(dir string) (*config.Config, error) {
	return config.Load(config.Options{
		Dir: dir, Environ: a.options.Environ, SkipTrust: a.options.SkipTrust, CheckPolicies: policy.CheckExtension,
		Extensions: a.options.Extensions, AllowedMCPServers: a.options.AllowedServers,
		IncludeDirectories: a.options.Directories, Policies: a.options.Policies, AdminPolicies: a.options.AdminPolicies,
	})
}

// Host returns the owner of this process's sessions.
func (a *App) Host() (*host.Host, error) {
	store, err := a.Store()
	if err == nil && a.host == nil {
		a.host = host.New(&agent.Agent{Store: store, Configure: a.configure})
	}
	return a.host, err
}

// Close ends the sessions and the connections to stores.
func (a *App) Close() {
	if a.host != nil {
		a.host.Close()
	}
	for _, closer := range a.closers {
		closer()
	}
}
