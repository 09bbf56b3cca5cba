package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"pollux/internal/agent"
	"pollux/internal/setup/config"
	"pollux/internal/wire/termtext"
)

func (a *program) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "trust [FOLDER]", Short: "Trust a folder, so that its own set-up is used",
		Long: `Trusts a folder, by default this one, and everything below it. Its settings,
hooks, MCP servers, commands and .env are then used, and can run programs.`,
	}
	revoke := cmd.Flags().Bool("revoke", false, "Stop trusting it, even inside a trusted folder")
	cmd.RunE = func(_ *cobra.Command, operands []string) error {
		if len(operands) > 1 {
			return errors.New("pollux trust takes one folder; put a path with spaces in quotes")
		}
		return a.trust(append(operands, ".")[0], *revoke)
	}
	return cmd
}

func (a *program) trust(folder string, revoke bool) error {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return badInput("there is no folder %q", folder)
	}
	dir, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	homes, err := config.FindHomes(os.Getenv)
	if err != nil {
		return err
	}
	dir = agent.Project(dir)
	level, done := config.TrustFolder, "Trusted"
	if revoke {
		level, done = config.DoNotTrust, "No longer trusted"
	}
	if err := config.SaveTrust(homes, dir, level); err != nil {
		return err
	}
	if err := a.print(termtext.Safe(done + ": " + dir + " and everything below it\n")); err != nil {
		return err
	}
	settings, err := a.core().Config(dir)
	if err == nil && settings.Trust.Trusted == revoke {
		a.warn("that has no effect for now, because " + settings.Trust.Reason)
	}
	return err
}
