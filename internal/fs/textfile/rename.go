package textfile

import (
	"errors"
	"runtime"
	"syscall"
	"time"
)

// RetryWhileHeld runs a rename or a removal. On Windows, where virus scanners
// and indexers hold a file for a moment after it is written, it tries again
// for up to two seconds.
func RetryWhileHeld(change func() error) error {
	if runtime.GOOS != "windows" {
		return change()
	}
	return retry(change, time.Sleep)
}

// Windows' error numbers for a file that another program has open.
const (
	accessDenied     syscall.Errno = 5
	sharingViolation syscall.Errno = 32
	lockViolation    syscall.Errno = 33
)

func retry(change func() error, sleep func(time.Duration)) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := change()
		held := errors.Is(err, accessDenied) || errors.Is(err, sharingViolation) || errors.Is(err, lockViolation)
		if !held || pause > 1100*time.Millisecond {
			return err
		}
		sleep(pause)
	}
}
