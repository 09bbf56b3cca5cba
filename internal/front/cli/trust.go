package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"pollux/internal/agent"
	"pollux/internal/setup/config"
	"pollux/internal/wire/termtext"
)

const trustUsage = `Usage: pollux trust [--revoke] [FOLDER]

Trusts a folder, by default this one, and everything below it. Its settings,
hooks, MCP servers, commands and .env are then used, and can run programs.

`

func runTrust(_ context.Context, a *program, args []string) error {
	set := pflag.NewFlagSet("trust", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	revoke := set.Bool("revoke", false, "Stop trusting it, even inside a trusted folder")
	if err := set.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return a.print(trustUsage + set.FlagUsages())
	} else if err != nil {
		return fmt.Errorf("%w; see pollux trust --help", err)
	} else if set.NArg() > 1 {
		return errors.New("pollux trust takes one folder; put a path with spaces in quotes")
	}
	dir, err := filepath.Abs(set.Arg(0))
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || set.NArg() == 1 && set.Arg(0) == "" {
		return badInput("there is no folder %q", set.Arg(0))
	}
	homes, err := config.FindHomes(os.Getenv)
	if err != nil {
		return err
	}
	dir = agent.Project(dir)
	level, done := config.TrustFolder, "Trusted"
	if *revoke {
		level, done = config.DoNotTrust, "No longer trusted"
	}
	if err := config.SaveTrust(homes, dir, level); err != nil {
		return err
	}
	if err := a.print(termtext.Safe(done + ": " + dir + " and everything below it\n")); err != nil {
		return err
	}
	settings, err := a.core().Config(dir)
	if err == nil && settings.Trust.Trusted == *revoke {
		a.warn("that has no effect for now, because " + settings.Trust.Reason)
	}
	return err
}
