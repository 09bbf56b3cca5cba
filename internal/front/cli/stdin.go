package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	pipedLimit = 8 << 20
	inputWait  = 2 * time.Second
)

func (a *program) readPiped(ctx context.Context) (string, error) {
	var piped []byte
	started, done := make(chan struct{}), make(chan error, 1)
	go func() { // it cannot be interrupted, and may end with the process
		in := bufio.NewReader(a.stdin)
		_, _ = in.Peek(1) // an error comes again below
		close(started)
		var err error
		piped, err = io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), pipedLimit+1))
		done <- err
	}()
	select {
	case <-started:
	case <-ctx.Done():
	case <-time.After(inputWait):
		if a.flags.prompt != "" && !fedByPipeline(a.stdin) {
			a.warn(fmt.Sprintf("nothing came on standard input within %v, so it is not used", inputWait))
			return "", nil
		}
		a.warn("waiting for standard input; if there is none, add </dev/null")
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if err != nil && (a.flags.prompt == "" || len(piped) > 0) {
			return "", exitError{exitInput, err}
		}
		if len(piped) > pipedLimit {
			return "", badInput("standard input is over the limit of %d MiB; save it as a file and name that in the prompt", pipedLimit>>20)
		}
		return string(piped), nil
	}
}

// fedByPipeline tells a command that is slow to write from a caller that has
// merely left our input open, as a socket or as a pipe whose other end it holds.
// Only Linux shows who holds a pipe.
func fedByPipeline(in *os.File) bool {
	pipe, err := in.Stat()
	if err != nil || pipe.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	for pid := fmt.Sprint(os.Getppid()); pid != "0" && pid != ""; pid = parentOf(pid) {
		held, _ := filepath.Glob("/proc/" + pid + "/fd/*")
		for _, fd := range held {
			link, linkErr := os.Lstat(fd)
			if end, err := os.Stat(fd); err == nil && linkErr == nil && os.SameFile(end, pipe) && link.Mode()&0o200 != 0 {
				return false
			}
		}
	}
	return true
}

func parentOf(pid string) string {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	parent, _, _ := strings.Cut(rest, "\n")
	return parent
}
