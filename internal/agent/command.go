package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Command is a slash command.
type Command struct {
	Name        string // without the slash
	Description string
	Hint        string // what its arguments are
	// Yields says that a command of the user's with the same name takes its place.
	Yields bool
	// Unlisted commands are other names, or only say what to do instead.
	Unlisted bool
	// Unsaved commands only refuse, and leave no trace, since their arguments may be a key.
	Unsaved bool
	// Shows, if set, reports whether with these arguments it only shows something, and so can
	// run beside a turn, or while one is interrupted.
	Shows func(args string) bool
	Run   func(ctx context.Context, turn *Turn, args string) (Reply, error)
}

// Reply is a command's answer: a prompt for the model, or else Markdown for the user.
type Reply struct {
	Prompt   []llm.Part
	Saw      []tool.Sight // of the files in the prompt
	Mentions string       // the part of the prompt in which @ attaches files
	Text     string
}

const shellTool = "run_shell_command"

// Commands returns the slash commands to offer the user.
func (s *Session) Commands() []Command {
	return slices.DeleteFunc(s.allCommands(), func(c Command) bool { return c.Unlisted })
}

func (s *Session) allCommands() []Command {
	all := s.configured.Load().Commands()
	return slices.DeleteFunc(slices.Clone(all), func(c Command) bool {
		return c.Yields && slices.ContainsFunc(all, func(other Command) bool { return other.Name == c.Name && !other.Yields })
	})
}

func looksLikeCommand(blocks []session.Block) bool {
	return strings.HasPrefix(strings.TrimSpace(blocks[0].Text), "/") && blocks[0].URI == "" && blocks[0].Piped == 0
}

// findCommand returns nil for a prompt that merely starts with a slash.
func (s *Session) findCommand(blocks []session.Block) (*Command, string) {
	name, args := strings.TrimSpace(blocks[0].Text)[1:], ""
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, args = name[:i], strings.TrimSpace(name[i:])
	}
	commands := s.allCommands()
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return &commands[i], args
	}
	return nil, ""
}

// IsCommand reports whether a prompt of these blocks would run a slash command.
func (s *Session) IsCommand(blocks []session.Block) bool {
	if len(blocks) == 0 || !looksLikeCommand(blocks) {
		return false
	}
	command, _ := s.findCommand(blocks)
	return command != nil
}

// commandFirst moves a command that follows piped input before it, where it is looked for.
func (s *Session) commandFirst(blocks []session.Block) []session.Block {
	if len(blocks) != 1 || blocks[0].Piped == 0 {
		return blocks
	}
	text, piped := blocks[0].Text, blocks[0].Piped
	parted := []session.Block{{Text: strings.TrimSpace(text[piped:])}, {Text: "\n\n" + text[:piped], Piped: piped + 2}}
	if s.IsCommand(parted) {
		return parted
	}
	return blocks
}

func labelOf(blocks []session.Block) string {
	var label strings.Builder
	for _, block := range blocks {
		label.WriteString(block.Label())
	}
	return label.String()
}

// runCommand returns the prompt that a command expands to, which the user sees
// as typed, or nil if it has answered by itself.
func (t *Turn) runCommand(ctx context.Context, command *Command, args string, input *session.Accepted) (*session.Record, error) {
	reply, err := command.Run(ctx, t, args)
	if err != nil {
		return nil, err
	}
	if reply.Prompt == nil {
		return nil, t.log.note(session.Note{Command: &session.Command{ID: input.ID, Input: labelOf(input.Blocks), Output: reply.Text}})
	}
	for i, part := range reply.Prompt {
		reply.Prompt[i].Text = t.setup.Context.Mask(part.Text)
	}
	if reply.Mentions != "" {
		attached := t.attach(ctx, []session.Block{{Text: reply.Mentions}})
		reply.Prompt, reply.Saw = append(reply.Prompt, attached.Parts...), append(reply.Saw, attached.Saw...)
	}
	prompt := session.NewPrompt(input.Blocks[1:], reply.Prompt...)
	prompt.Shown = slices.Insert(prompt.Shown, 0, session.Shown{Block: input.Blocks[0]})
	prompt.Saw = reply.Saw
	return prompt, nil
}

// Shell runs a command that a slash command asks for, with the approval that
// the model would need, and returns what the model would be told.
func (t *Turn) Shell(ctx context.Context, command string) (string, error) {
	return t.shell(ctx, Shell{Command: command}, false)
}

func (t *Turn) shell(ctx context.Context, s Shell, approved bool) (string, error) {
	args, err := jsonx.Marshal(map[string]string{"command": s.Command})
	if err != nil {
		return "", err
	}
	tools := t.loop.tools.all()
	message := session.NewMessage(session.TypeAside)
	message.Content = []llm.Part{{Call: completeCall(llm.Call{Name: shellTool, Args: args})}}
	message.Calls = append(message.Calls, describe(tools, message.Content[0].Call))
	if err := t.log.commit(message); err != nil {
		return "", err
	}
	jobs := newJobs(message, tools)
	jobs[0].approved, jobs[0].attach = approved, s.Attach
	results, err := t.loop.calls.run(ctx, jobs)
	if err != nil {
		return "", err
	}
	if results[0].Outcome.Status == session.Denied {
		return "", errors.New("the command was not run: " + s.Command)
	}
	response := results[0].Result().Response
	return cmp.Or(response.Output, response.Error), nil
}

// Shell is a command that the user typed, which is its approval. The model sees it with the next prompt.
type Shell struct {
	Command string
	Attach  func(terminal *os.File) io.WriteCloser // see [tool.Env.Attach]
}

func (s Shell) do(ctx context.Context, t *Turn) (session.Ended, error) {
	output, err := t.shell(ctx, s, true)
	if err == nil {
		err = t.log.commit(session.NewHidden("The user ran a command in the shell.\n$ " + s.Command + "\n" + output))
	}
	return session.Ended{Stop: session.EndTurn}, err
}
