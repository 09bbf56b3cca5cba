package cli

import (
	"context"
	"errors"
)

func sessionsCopy(context.Context, *app, *verbLine) error { return errors.ErrUnsupported }
