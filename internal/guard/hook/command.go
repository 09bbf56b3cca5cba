package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"pollux/internal/sys/proc"
	"pollux/internal/wire/jsonx"
)

// outputLimit leaves room for a BeforeModel hook to print a whole conversation.
const outputLimit = 16 << 20

func (r *Runner) run(ctx context.Context, h Hook, in input) answer {
	a, err := r.execute(ctx, h, in)
	if err != nil {
		a.warning = err.Error()
	}
	a.hook = h.label()
	if a.warning != "" {
		a.warning = h.label() + " " + a.warning
	}
	if a.broken {
		a.Reason = "The " + a.warning
	}
	return a
}

func (r *Runner) execute(ctx context.Context, h Hook, in input) (answer, error) {
	stdin, err := jsonx.Marshal(in)
	if err != nil {
		return answer{}, fmt.Errorf("could not be given its input: %w", err)
	}
	variables := map[string]string{
		"GEMINI_PROJECT_DIR": r.session.Dir,
		"GEMINI_CWD":         r.session.Dir,
		"CLAUDE_PROJECT_DIR": r.session.Dir,
		"GEMINI_SESSION_ID":  r.session.ID,
		// Pollux keeps no plan files, but unset, $GEMINI_PLANS_DIR/* would mean /*.
		"GEMINI_PLANS_DIR": filepath.Join(r.session.Dir, ".pollux", "plans"),
	}
	cmd := proc.Shell(protect(h.Command, variables))
	cmd.Dir, cmd.Env = r.session.Dir, slices.Clone(r.session.Env)
	for _, set := range []map[string]string{variables, h.Env} {
		for name, value := range set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	var stdout, stderr head
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(stdin, '\n')), &stdout, &stderr

	timeout := cmp.Or(max(h.Timeout, 0), time.Minute)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = proc.Run(ctx, cmd)
	_, exited := errors.AsType[*exec.ExitError](err)
	// A refusal holds, whatever goes wrong after it.
	refusal := func() answer {
		code := cmd.ProcessState.ExitCode()
		if code < 0 || errors.Is(err, context.DeadlineExceeded) {
			code = 0 // the status is of our making
		}
		a := interpret(h.Event, code, stdout, stderr)
		return answer{Decision: a.Decision, Continue: a.Continue, Reason: a.Reason, StopReason: a.StopReason}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return refusal(), fmt.Errorf("was ended after its timeout of %v", timeout)
	case err != nil && !exited:
		return broken(h.Event, err.Error()), nil
	case proc.Signal(cmd.ProcessState) != "":
		return refusal(), fmt.Errorf("was ended by %s", proc.Signal(cmd.ProcessState))
	case len(stdout) == outputLimit:
		return refusal(), fmt.Errorf("printed more than %d MiB, which is ignored", outputLimit>>20)
	}
	return interpret(h.Event, cmd.ProcessState.ExitCode(), stdout, stderr), nil
}

// head keeps the start of a stream and lets the rest flow away.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), outputLimit-len(*h))]...)
	return len(p), nil
}

// protect makes a bare $GEMINI_PROJECT_DIR one word, as Gemini CLI does by
// pasting the quoted value in. Quoting the variable instead keeps a folder's
// name out of the command, and also works for commands that already quote it.
func protect(command string, variables map[string]string) string {
	if proc.UsesPowerShell() {
		for name := range variables {
			command = strings.ReplaceAll(command, "$"+name, "${env:"+name+"}")
		}
		return command
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command // for the shell to complain about
	}
	var quotes []uint
	documents := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if redirect, ok := node.(*syntax.Redirect); ok {
			documents[redirect.Hdoc] = true
		}
		if word, ok := node.(*syntax.Word); ok && !documents[word] {
			for _, part := range word.Parts {
				if p, ok := part.(*syntax.ParamExp); ok && p.Param != nil && variables[p.Param.Value] != "" {
					quotes = append(quotes, p.Pos().Offset(), p.End().Offset())
				}
			}
		}
		return true
	})
	slices.Sort(quotes)
	for _, at := range slices.Backward(quotes) {
		command = command[:at] + `"` + command[at:]
	}
	return command
}
