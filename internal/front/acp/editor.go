package acp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"pollux/internal/agent"
	"pollux/internal/tool"
)

// offerServices gives a session those of the client's services that it offered.
func (c *chat) offerServices(options *agent.Options) {
	options.CanAsk = bool(c.client.Elicitation.Form)
	options.CommandsChanged = c.refreshCommands
	if c.client.Terminal {
		options.Terminal = c.startTerminal
	}
	if c.client.FS.ReadTextFile {
		options.Editor.ReadText = c.readText
	}
	if c.client.FS.WriteTextFile {
		options.Editor.WriteText = c.writeText
	}
}

type fileParams struct {
	SessionID string  `json:"sessionId"`
	Path      string  `json:"path"`
	Content   *string `json:"content,omitzero"`
}

func (c *chat) readText(ctx context.Context, path string) (string, error) {
	var result struct {
		Content *string `json:"content"`
	}
	err := c.call(ctx, "fs/read_text_file", fileParams{SessionID: c.session.ID(), Path: path}, &result)
	if err != nil || result.Content == nil {
		return "", cmp.Or(err, errors.New("the editor answered fs/read_text_file without content"))
	}
	return *result.Content, nil
}

func (c *chat) writeText(ctx context.Context, path, text string) error {
	return c.call(ctx, "fs/write_text_file", fileParams{c.session.ID(), path, &text}, new(empty))
}

type createTerminalParams struct {
	SessionID       string      `json:"sessionId"`
	Command         string      `json:"command"`
	Args            []string    `json:"args"`
	Cwd             string      `json:"cwd"`
	Env             []nameValue `json:"env"`
	OutputByteLimit int         `json:"outputByteLimit,omitzero"`
}

// terminal is a command in the client's terminal, and the parameters that name it.
type terminal struct {
	server     *server
	SessionID  string `json:"sessionId"`
	TerminalID string `json:"terminalId"`
}

// lateTerminalWait bounds the wait for a terminal whose turn was cancelled.
const lateTerminalWait = 30 * time.Second

func (c *chat) startTerminal(ctx context.Context, command tool.TerminalCommand) (tool.Process, error) {
	params := createTerminalParams{SessionID: c.session.ID(), Command: command.Path, Args: command.Args, Cwd: command.Dir, OutputByteLimit: command.OutputLimit}
	for _, variable := range command.Env {
		name, value, _ := strings.Cut(variable, "=")
		params.Env = append(params.Env, nameValue{name, value})
	}
	call, err := c.conn.Start("terminal/create", params)
	if err != nil {
		return nil, err
	}
	t := &terminal{server: c.server, SessionID: c.session.ID()}
	if err = call.Wait(ctx, t); err == nil {
		return t, nil
	}
	if errors.Is(err, ctx.Err()) {
		// The client may still start the command, and only its id can stop it.
		// The wait ends with the connection.
		go func() {
			late, cancel := context.WithTimeout(context.WithoutCancel(ctx), lateTerminalWait)
			defer cancel()
			if call.Wait(late, t) == nil {
				t.Release()
			}
		}()
	}
	return nil, err
}

func (t *terminal) ID() string { return t.TerminalID }

func (t *terminal) Wait(ctx context.Context) (int, string, error) {
	var result struct {
		ExitCode int    `json:"exitCode"`
		Signal   string `json:"signal"`
	}
	err := t.server.call(ctx, "terminal/wait_for_exit", t, &result)
	return result.ExitCode, result.Signal, err
}

func (t *terminal) Output(ctx context.Context) (string, bool, error) {
	var result struct {
		Output    string `json:"output"`
		Truncated bool   `json:"truncated"`
	}
	err := t.server.call(ctx, "terminal/output", t, &result)
	return result.Output, result.Truncated, err
}

func (t *terminal) Release() { _, _ = t.server.conn.Start("terminal/release", t) }
