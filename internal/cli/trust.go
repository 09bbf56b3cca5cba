package cli

import (
	"context"
	"errors"
)

func runTrust(context.Context, *app, []string) error { return errors.ErrUnsupported }
