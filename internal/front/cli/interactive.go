package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"pollux/internal/agent"
	"pollux/internal/app"
	"pollux/internal/front/tui"
	"pollux/internal/host"
	"pollux/internal/llm/catalog"
	"pollux/internal/session"
	"pollux/internal/session/search"
	"pollux/internal/setup/config"
)

// completedFiles is how many paths @ chooses from.
const completedFiles = 200_000

func runInteractive(ctx context.Context, a *program, amendments ...func(*tui.Options)) error {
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
	for _, amend := range amendments {
		amend(&options)
	}
	var trace *os.File
	if a.flags.debug && isTerminal(a.stderr) {
		if trace, err = os.CreateTemp("", "pollux-trace-*.log"); err != nil {
			return err
		}
		slog.SetDefault(slog.New(slog.NewTextHandler(trace, &slog.HandlerOptions{Level: slog.LevelDebug})))
	}
	// Warnings go through the screen, which would otherwise draw over them.
	options.Started = func(warn func(string)) {
		if a.onScreen = warn; trace != nil {
			warn("The trace goes to " + trace.Name())
		}
	}
	options.Rescue = func(restore func()) { a.beforeExit.Store(&restore) }
	defer func() { a.onScreen = nil }()
	// Go's own answer to SIGQUIT would leave the terminal raw.
	running, stop := signal.NotifyContext(ctx, syscall.SIGQUIT)
	defer stop()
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
	attended := agent.Options{CanApprove: true, CanAsk: true}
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
		Client: h.Connect(),
		Start: func(ctx context.Context) (string, host.Open, error) {
			if err := a.skipScripts(ctx, settings.Dir); err != nil {
				return "", host.Open{}, err
			}
			return a.firstSession(ctx, attended)
		},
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
		Search: a.findPassages, Branch: app.Branch,
		Files: func(ctx context.Context, dir string) ([]string, error) {
			settings, err := a.core().Config(dir)
			if err != nil {
				return nil, err
			}
			return app.ListFiles(ctx, settings, completedFiles)
		},
	}
	a.offerKeys(&options, settings)
	if !settings.Trust.Decided {
		options.Untrusted = settings.Trust.LeftOut
	}
	return options, nil
}

// skipScripts has a bare --resume mean the latest session that a person began.
func (a *program) skipScripts(ctx context.Context, dir string) error {
	if !a.flags.resumeUnnamed {
		return nil
	}
	// The latest is usually the one, and a short listing is quicker.
	for _, limit := range []int{1, 0} {
		sessions, err := a.list(ctx, session.Query{Project: dir, Limit: limit})
		if err != nil || len(sessions) == 0 {
			return err
		}
		if i := slices.IndexFunc(sessions, func(s session.Summary) bool { return !s.Script }); i >= 0 {
			a.flags.resume, a.flags.resumeUnnamed = sessions[i].ID, false
			return nil
		}
	}
	a.flags.resume, a.flags.resumeUnnamed = "", false
	a.warn("this folder has only the sessions of scripts, so a new one starts; /resume lists them")
	return nil
}

// findPassages leaves it to `sessions search` to say what cannot be read.
func (a *program) findPassages(ctx context.Context, sessions []session.Summary, text string) map[string]string {
	store, err := a.store()
	if err != nil {
		return nil
	}
	results, _, _ := search.Searcher{Store: store, Foreign: store.Survey()}.Find(ctx, sessions, text)
	passages := map[string]string{}
	for _, result := range results {
		if len(result.Matches) > 0 {
			passages[result.ID] = result.Matches[0].Snippet
		}
	}
	return passages
}

// offerKeys lets the user enter a key for one of the three makers.
func (a *program) offerKeys(options *tui.Options, settings *config.Config) {
	named := func(model string) string { return cmp.Or(model, a.flags.model, settings.Model.Name) }
	// A key says whose it is, unless it is for a server that stands in for the model's maker.
	maker := func(model, key string) (method, variable string) {
		provider, _, _ := strings.Cut(named(model), "/")
		switch method = catalog.AuthForKey(key); {
		case method == catalog.AuthAnthropic || provider == "anthropic" && !strings.HasPrefix(key, "AIza") && method == catalog.AuthAPIKey:
			return catalog.AuthAnthropic, "ANTHROPIC_API_KEY"
		case method == catalog.AuthOpenAI || provider == "openai" && !strings.HasPrefix(key, "AIza"):
			return catalog.AuthOpenAI, "OPENAI_API_KEY"
		}
		return method, "GEMINI_API_KEY"
	}
	options.KeyFile = filepath.Join(settings.Homes.Pollux, ".env")
	options.TakesKey = func(model string) bool {
		provider, _, _ := strings.Cut(named(model), "/")
		return provider == "anthropic" || provider == "openai" || a.core().Credentials.Catalog(settings).IsGemini(named(model))
	}
	options.UseKey = func(model, key string) error {
		method, _ := maker(model, key)
		return a.core().Credentials.Login(host.Login{Method: method, APIKey: key})
	}
	options.SaveKey = func(model, key string) error {
		_, variable := maker(model, key)
		return saveKey(options.KeyFile, variable, key)
	}
}

// saveKey adds a line to a .env file, in which the last line for a name counts.
func saveKey(path, variable, key string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err = file.Chmod(0o600); err == nil {
		_, err = fmt.Fprintf(file, "\n%s=%q\n", variable, key)
	}
	return errors.Join(err, file.Close())
}
