package cli

import (
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/front/headless"
	"pollux/internal/session/geminicli"
	"pollux/internal/setup/config"
)

// program is one run of Pollux. What costs anything is made on first use.
type program struct {
	stdin, stdout, stderr *os.File
	flags                 flags
	report                *headless.Report // set once a run owes a result
	unattended            agent.Options    // of a run without the screen
	onScreen              func(warning string)
	// beforeExit, if set, runs when a signal ends the process without a clean end.
	beforeExit atomic.Pointer[func()]

	// dir returns the project folder that the program was started in.
	dir func() (string, error)
	// core must not be called before the flags are parsed.
	core func() *app.App
}

func newProgram() *program {
	a := &program{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	a.dir = sync.OnceValues(func() (string, error) {
		dir, err := os.Getwd()
		return agent.Project(dir), err
	})
	a.core = sync.OnceValue(func() *app.App {
		f := &a.flags
		if f.debug {
			slog.SetDefault(slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelDebug})))
		}
		dir, _ := a.dir() // whoever needs the folder reports that it is gone
		return app.New(app.Options{
			Version: version, Dir: dir, Environ: os.Environ(), Getenv: os.Getenv,
			AppendPrompt: f.appendSystemPrompt, TokenBudget: f.tokenBudget, MaxSteps: f.maxSteps,
			Model: f.model, Mode: f.mode, Sandbox: f.sandbox, SkipTrust: f.skipTrust,
			Directories: f.directories, Policies: f.policies, AdminPolicies: f.adminPolicies,
			AllowedTools: f.allowedTools, AllowedServers: f.allowedServers, Extensions: f.extensions,
		})
	})
	return a
}

func (a *program) store() (*geminicli.Store, error) { return a.core().Store() }

// localConfig reads the set-up of the folder that the program was started in.
func (a *program) localConfig() (*config.Config, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	return a.core().Config(dir)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
