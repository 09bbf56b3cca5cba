package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/wire/termtext"
)

func (c *sessionsRun) runRestore(ctx context.Context, operands []string) error {
	conversation, err := c.conversation(ctx, operands[0])
	if err != nil {
		return err
	}
	dir, err := c.dir()
	if err != nil {
		return err
	}
	store, err := c.store()
	if err != nil {
		return err
	}
	restoration, err := agent.Restore(ctx, store, conversation, dir)
	if errors.Is(err, agent.ErrConflict) {
		return fmt.Errorf("nothing was changed, because these files are not as the session found them:\n  %s\nCheck out what it started from, or move them away",
			strings.Join(restoration.Conflicts(), "\n  "))
	} else if err != nil {
		return err
	}
	return c.printOutcome(restoration, termtext.Safe(restoration.Report()))
}
