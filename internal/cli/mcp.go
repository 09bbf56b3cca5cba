package cli

import (
	"context"
	"errors"
)

func runMCP(context.Context, *app, []string) error { return errors.ErrUnsupported }
