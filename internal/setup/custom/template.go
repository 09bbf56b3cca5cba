package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/llm"
)

const placeholder = "{{args}}"

// piece is a run of a command's prompt. The prompt is cut into pieces before any
// argument, file or output joins it, so none of those is ever read as a template.
type piece struct {
	kind byte // '@' for a path, '!' for a shell command, 0 for text
	text string
}

func parseTemplate(prompt string) ([]piece, error) {
	var pieces []piece
	start := 0
	for i := 0; i+1 < len(prompt); i++ {
		kind := prompt[i]
		// "Go!{{args}}" is text, while "!{{{args}}}" runs the arguments.
		if kind != '@' && kind != '!' || prompt[i+1] != '{' || strings.HasPrefix(prompt[i+1:], placeholder) {
			continue
		}
		length := balanced(prompt[i+1:])
		if length < 0 {
			return nil, fmt.Errorf("the %c{ on line %d of the prompt is never closed", kind, 1+strings.Count(prompt[:i], "\n"))
		}
		pieces = append(pieces, piece{text: prompt[start:i]}, piece{kind, strings.TrimSpace(prompt[i+2 : i+length])})
		i += length
		start = i + 1
	}
	return append(pieces, piece{text: prompt[start:]}), nil
}

// balanced returns the length of text up to the brace that closes its first, or -1.
func balanced(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// Host is what expanding a command needs from the agent.
type Host struct {
	// Attach returns a file or folder of the workspace, for @{path}.
	Attach func(ctx context.Context, path string) ([]llm.Part, error)
	// Run runs a shell command once it is approved, for !{command}, and returns
	// what the model should see of it, also when it exits with a failure.
	// An error, such as a refusal, ends the expansion.
	Run func(ctx context.Context, command string) (string, error)
	// Warn tells the user of an @{path} that stays as text, as git's HEAD@{1} must.
	Warn func(error)
}

// Expand returns the prompt for "/name args".
func (c Command) Expand(ctx context.Context, args string, host Host) ([]llm.Part, error) {
	if err := c.Check(); err != nil { // before any of its commands has run
		return nil, err
	}
	args = strings.TrimSpace(args)
	var parts []llm.Part
	for _, p := range c.template {
		expanded, err := p.expand(ctx, args, host)
		if err != nil {
			return nil, fmt.Errorf("/%s: %w", c.Name, err)
		}
		parts = append(parts, expanded...)
	}
	if args != "" && !slices.ContainsFunc(c.template, func(p piece) bool { return strings.Contains(p.text, placeholder) }) {
		parts = append(parts, llm.Part{Text: "\n\n/" + c.Name + " " + args})
	}
	parts = slices.DeleteFunc(llm.Join(parts), func(p llm.Part) bool { return p == llm.Part{} })
	if len(parts) == 0 {
		return nil, fmt.Errorf("/%s came to an empty prompt; it may need arguments", c.Name)
	}
	return parts, nil
}

// Check reports a shell command that cannot take arguments safely.
// It is left until the command is used, because it parses shell code.
func (c Command) Check() error {
	for _, p := range c.template {
		if p.kind == '!' {
			if _, err := withArguments(p.text, ""); err != nil {
				return fmt.Errorf("%s: !{%s}: %w", c.Path, p.text, err)
			}
		}
	}
	return nil
}

func (p piece) expand(ctx context.Context, args string, host Host) ([]llm.Part, error) {
	text := strings.ReplaceAll(p.text, placeholder, args)
	switch {
	case p.kind == '@':
		parts, err := []llm.Part(nil), errors.New("it names no file")
		if text != "" {
			parts, err = host.Attach(ctx, text)
		}
		if err == nil || ctx.Err() != nil {
			return parts, ctx.Err()
		}
		text = "@{" + text + "}"
		host.Warn(fmt.Errorf("%s is not attached: %w", text, err))
	case p.kind == '!' && p.text != "":
		command, err := withArguments(p.text, args)
		if err == nil {
			text, err = host.Run(ctx, command)
		}
		if err != nil {
			return nil, err
		}
	}
	return []llm.Part{{Text: text}}, nil
}
