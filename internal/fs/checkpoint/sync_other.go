//go:build !linux

package checkpoint

import (
	"errors"
	"os"
)

// syncer makes new files durable, one by one.
type syncer struct{}

func (*syncer) add(file *os.File) error { return errors.Join(file.Sync(), file.Close()) }

func (*syncer) finish() error { return nil }
