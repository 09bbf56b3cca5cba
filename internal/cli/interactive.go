package cli

import (
	"context"
	"errors"
)

func runInteractive(context.Context, *app) error { return errors.ErrUnsupported }
