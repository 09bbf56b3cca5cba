package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// Command is a slash command.
type Command struct {
	Name        string // without the slash
	Description string
	Hint        string // what its arguments are
	Run         func(ctx context.Context, turn *Turn, args string) (Reply, error)
}

// Reply is a command's answer: a prompt for the model, or else Markdown for the user.
type Reply struct {
	Prompt []llm.Part
	Text   string
}

// Commands returns the session's slash commands.
func (s *Session) Commands() []Command { return s.setup.Commands() }

// findCommand returns nil for a prompt that merely starts with a slash.
func (t *Turn) findCommand(blocks []session.Block) (*Command, string) {
	line, ok := strings.CutPrefix(strings.TrimSpace(blocks[0].Text), "/")
	if !ok || blocks[0].URI != "" || blocks[0].Piped > 0 {
		return nil, ""
	}
	name, args := line, ""
	if i := strings.IndexFunc(line, unicode.IsSpace); i >= 0 {
		name, args = line[:i], strings.TrimSpace(line[i:])
	}
	commands := t.Commands()
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return &commands[i], args
	}
	return nil, ""
}

// runCommand returns the prompt that a command expands to, which the user sees
// as typed, or nil if it has answered by itself.
func (t *Turn) runCommand(ctx context.Context, command *Command, args string, blocks []session.Block) (*session.Record, error) {
	typed := &session.Command{ID: session.NewRecordID()}
	for _, block := range blocks {
		typed.Input += block.Label()
	}
	t.unrecorded = typed
	reply, err := command.Run(ctx, t, args)
	if err != nil {
		return nil, err
	}
	if reply.Prompt == nil {
		answered := session.Command{ID: typed.ID, Input: typed.Input, Output: reply.Text}
		return nil, t.commit(session.NewNote(session.Note{Command: &answered}))
	}
	prompt := session.NewPrompt(blocks[1:], reply.Prompt...)
	prompt.ID, prompt.Shown = typed.ID, slices.Insert(prompt.Shown, 0, session.Shown{Block: blocks[0]})
	return prompt, nil
}

const shellTool = "run_shell_command"

// Shell runs a command that a slash command asks for, with the approval that
// the model would need, and returns what the model would be told.
func (t *Turn) Shell(ctx context.Context, command string) (string, error) {
	args, err := jsonx.Marshal(map[string]string{"command": command})
	if err != nil {
		return "", err
	}
	if typed := t.unrecorded; typed != nil {
		t.unrecorded = nil
		if err := t.commit(session.NewNote(session.Note{Command: typed})); err != nil {
			return "", err
		}
	}
	tools := t.allTools()
	message := session.NewMessage(session.TypeAside)
	message.Content = []llm.Part{{Call: completeCall(llm.Call{Name: shellTool, Args: args})}}
	message.Calls = append(message.Calls, describe(tools, message.Content[0].Call))
	if err := t.commit(message); err != nil {
		return "", err
	}
	results, err := t.runCalls(ctx, message, tools)
	if err != nil {
		return "", err
	}
	response := results[0].Result().Response
	if results[0].Outcome.Status == session.Denied {
		return "", errors.New("the command was not run: " + command)
	}
	return cmp.Or(response.Output, response.Error), nil
}

// RunShell runs a command that the user typed, which is its approval. The
// model sees it with the next prompt.
func (s *Session) RunShell(ctx context.Context, command string, client Client) (Outcome, error) {
	t := &Turn{Session: s, client: client, preapproved: true}
	t.root = t
	return t.run(ctx, func() (Outcome, error) {
		output, err := t.Shell(ctx, command)
		if err == nil {
			err = t.commit(session.NewHidden("The user ran a command in the shell.\n$ " + command + "\n" + output))
		}
		return Outcome{Stop: EndTurn}, err
	})
}
