package cli

import (
	"context"
	"errors"
)

func runSessions(context.Context, *app, []string) error { return errors.ErrUnsupported }

func sessionsVerbs() []string { return nil }
