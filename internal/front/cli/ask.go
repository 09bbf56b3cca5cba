package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"pollux/internal/wire/termtext"
)

// ask writes a question on standard error and reads a line of standard input,
// without echo if it is a secret. At the end of input it returns [io.EOF].
func (a *program) ask(ctx context.Context, question string, secret bool) (string, error) {
	read := a.readLine
	if fd := int(a.stdin.Fd()); secret && isTerminal(a.stdin) {
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer term.Restore(fd, state) //nolint:errcheck // needed only after a signal, and nothing more can be done
		defer fmt.Fprintln(a.stderr)
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	fmt.Fprint(a.stderr, termtext.Safe(question))
	var line []byte
	done := make(chan error, 1)
	// A read cannot be interrupted, so after a signal this ends with the process.
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if len(line) == 0 && err != nil {
			fmt.Fprintln(a.stderr)
			return "", io.EOF
		}
		return strings.TrimSpace(string(line)), nil
	}
}

// readLine has no buffer, so that it leaves the next answer unread.
func (a *program) readLine() (line []byte, err error) {
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(a.stdin, next); err != nil || next[0] == '\n' {
			return line, err
		}
	}
}

// confirm asks for yes or no. Silence is bad input, whose message ends in consequence.
func (a *program) confirm(ctx context.Context, question, consequence string) (bool, error) {
	answer, err := a.ask(ctx, question+" [y/N] ", false)
	if errors.Is(err, io.EOF) {
		return false, badInput("there was no answer, %s", consequence)
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}
