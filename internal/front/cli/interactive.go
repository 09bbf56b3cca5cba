package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/front/tui"
	"pollux/internal/host"
	"pollux/internal/llm/catalog"
	"pollux/internal/setup/config"
)

// completedFiles is how many paths @ chooses from.
const completedFiles = 200_000

func runInteractive(ctx context.Context, a *program) error {
	if !isTerminal(a.stdin) || !isTerminal(a.stdout) {
		return badInput("-i needs a terminal for input and output; -p answers without one")
	}
	settings, err := a.localConfig()
	if err != nil {
		return err
	}
	options, err := a.screenOptions(settings)
	if err != nil {
		return err
	}
	// Warnings go through the screen, which would otherwise draw over them.
	options.Started = func(warn func(string)) { a.onScreen = warn }
	defer func() { a.onScreen = nil }()
	// Go's own answer to SIGQUIT would leave the terminal raw.
	running, stop := signal.NotifyContext(ctx, syscall.SIGQUIT)
	defer stop()
	a.beforeExit.Store(new(tui.Rescue(options)))
	a.core().Reuse(settings)
	if err = tui.Run(running, options); running.Err() != nil && ctx.Err() == nil {
		return signalError(syscall.SIGQUIT)
	}
	return err
}

func (a *program) screenOptions(settings *config.Config) (tui.Options, error) {
	h, err := a.core().Host()
	if err != nil {
		return tui.Options{}, err
	}
	editor := "vi"
	if runtime.GOOS == "windows" {
		editor = "notepad"
	}
	attended, keyFile := agent.Options{CanApprove: true, CanAsk: true}, filepath.Join(settings.Homes.Pollux, ".env")
	options := tui.Options{
		In: a.stdin, Out: a.stdout, Version: version, Dir: settings.Dir, Prompt: a.flags.prompt,
		Plain: a.flags.screenReader || settings.ScreenReader || os.Getenv("TERM") == "dumb", NoColor: os.Getenv("NO_COLOR") != "",
		Editor: cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), editor),
		Trust: func(trusted bool) error {
			a.core().Reuse(nil) // it was read without the answer
			if trusted {
				return config.SaveTrust(settings.Homes, settings.Dir, config.TrustFolder)
			}
			return config.SaveTrust(settings.Homes, settings.Dir, config.DoNotTrust)
		},
		UseKey: func(key string) error {
			return a.core().Credentials.Login(host.Login{Method: catalog.AuthAPIKey, APIKey: key})
		},
		SaveKey: func(key string) error { return saveKey(keyFile, key) },
		KeyFile: keyFile,
		IsGemini: func(model string) bool {
			return a.core().Credentials.Catalog(settings).IsGemini(cmp.Or(model, a.flags.model, settings.Model.Name))
		},
		Client: h.Connect(),
		Start:  func(ctx context.Context) (string, host.Open, error) { return a.firstSession(ctx, attended) },
		Open: func(ctx context.Context, name string) (string, host.Open, error) {
			open := host.Open{Options: attended}
			open.Options.Dir, open.Options.Mode, open.Options.Model, open.Options.Stay = settings.Dir, a.flags.mode, a.flags.model, true
			if name == "" {
				return "", open, nil
			}
			ref, err := a.resolve(ctx, name)
			open.How = host.Load
			return ref.ID, open, err
		},
		Sessions: h.Agent.Store, Age: age,
		Files: func(ctx context.Context) ([]string, error) {
			return app.ListFiles(ctx, settings, completedFiles)
		},
	}
	if !settings.Trust.Decided {
		options.Untrusted = settings.Trust.LeftOut
	}
	return options, nil
}

// saveKey adds a line to a .env file, in which the last line for a name counts.
func saveKey(path, key string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err = file.Chmod(0o600); err == nil {
		_, err = fmt.Fprintf(file, "\nGEMINI_API_KEY=%q\n", key)
	}
	return errors.Join(err, file.Close())
}
