package cli

import (
	"context"
	"errors"
)

func runDoctor(context.Context, *app, []string) error { return errors.ErrUnsupported }
