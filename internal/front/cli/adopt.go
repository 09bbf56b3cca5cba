package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"pollux/internal/setup/install"
	"pollux/internal/wire/termtext"
)

func (a *program) adoptCommand() *cobra.Command {
	return command("adopt PATH", "Carry over a file of another agent's that doctor names", 1, 1, a.adopt)
}

func (a *program) adopt(_ context.Context, operands []string) error {
	settings, err := a.localConfig()
	if err != nil {
		return err
	}
	finds := install.FindOthers(settings, nil)
	i := slices.IndexFunc(finds, func(f install.Find) bool { return isSameFile(operands[0], f.Path) })
	if i < 0 {
		return badInput("%s holds nothing that is left to adopt; pollux doctor names what does", operands[0])
	}
	for _, change := range finds[i].Changes {
		if err := settings.CheckProjectFile(change.File); err != nil {
			return err
		}
		if err := change.Apply(); err != nil {
			return err
		}
		if err := a.print(termtext.Safe(fmt.Sprintf("Saved %s in %s.\n", change.Name, change.File))); err != nil {
			return err
		}
	}
	if len(finds[i].Changes) == 0 {
		return fmt.Errorf("%s: %w", operands[0], errors.Join(finds[i].Problems...))
	}
	for _, problem := range finds[i].Problems {
		a.warn(problem.Error())
	}
	if !settings.Trust.Trusted {
		a.warn("this folder is not trusted, so none of it is used until you run pollux trust")
	}
	return nil
}
