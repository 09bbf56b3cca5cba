package textfile

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestRetryOutlastsAScannerAndNothingElse(t *testing.T) {
	held := &os.LinkError{Op: "rename", Err: sharingViolation}
	for _, c := range []struct {
		failure          error
		lasts, wantSlept time.Duration
		want             error
	}{
		{held, 100 * time.Millisecond, 127 * time.Millisecond, nil},
		{held, time.Hour, 2047 * time.Millisecond, held},
		{os.ErrNotExist, time.Hour, 0, os.ErrNotExist},
	} {
		var slept time.Duration
		err := retry(func() error {
			if slept < c.lasts {
				return c.failure
			}
			return nil
		}, func(d time.Duration) { slept += d })
		if !errors.Is(err, c.want) || slept != c.wantSlept {
			t.Errorf("%v for %v: got %v after %v", c.failure, c.lasts, err, slept)
		}
	}
}
