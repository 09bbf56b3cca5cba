package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/session"
)

// Prompt is a server's prompt, offered as a slash command.
type Prompt struct {
	Name        string // one word, without the slash; unique within the set
	Server      string
	Description string
	Hint        string // its arguments, such as "<city> [--state=...]"

	server    *server
	original  string
	arguments []*sdk.PromptArgument
}

func (s *server) adaptPrompts(listed []*sdk.Prompt) []Prompt {
	var prompts []Prompt
	for _, p := range listed {
		arguments := slices.DeleteFunc(p.Arguments, func(a *sdk.PromptArgument) bool { return a == nil })
		var hints []string
		for _, a := range arguments {
			if a.Required {
				hints = append(hints, "<"+a.Name+">")
			} else {
				hints = append(hints, "[--"+a.Name+"=...]")
			}
		}
		if name := oneWord(p.Name); name != "" {
			prompts = append(prompts, Prompt{name, s.Name, clip(p.Description, 1<<10), strings.Join(hints, " "), s, p.Name, arguments})
		}
	}
	return prompts
}

func oneWord(name string) string { return strings.Join(strings.Fields(name), "-") }

// Prompts returns the servers' prompts. One whose name an earlier server has
// taken is called SERVER.NAME.
func (s *Set) Prompts() []Prompt {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var prompts []Prompt
	taken := map[string]bool{}
	for _, srv := range s.servers {
		for _, p := range srv.offer.prompts {
			if taken[p.Name] {
				p.Name = oneWord(p.Server) + "." + p.Name
			}
			if !taken[p.Name] {
				taken[p.Name] = true
				prompts = append(prompts, p)
			}
		}
	}
	return prompts
}

// Expand returns the prompt for what the user typed after its name: values in
// order or as --name=value, in double quotes if they have spaces.
func (p Prompt) Expand(ctx context.Context, typed string) ([]session.Block, error) {
	values, err := p.bind(typed)
	if err != nil {
		return nil, fmt.Errorf("%w; use /%s %s", err, p.Name, p.Hint)
	}
	reply, err := request(ctx, p.server, (*sdk.ClientSession).GetPrompt, &sdk.GetPromptParams{Name: p.original, Arguments: values})
	if err != nil {
		return nil, err
	}
	var blocks []session.Block
	for _, message := range reply.Messages {
		if message == nil {
			continue
		}
		block := contentBlock(message.Content)
		if block.Text == "" && block.Media == nil {
			continue
		}
		if len(blocks) > 0 && block.Text != "" {
			block.Text = "\n\n" + block.Text
		}
		blocks = append(blocks, block)
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("MCP server %q gave an empty prompt for /%s", p.Server, p.Name)
	}
	return blocks, nil
}

func (p Prompt) bind(typed string) (map[string]string, error) {
	values := map[string]string{}
	var loose []string
	for words := splitWords(typed); len(words) > 0; words = words[1:] {
		flag, isFlag := strings.CutPrefix(words[0], "--")
		name, value, hasValue := strings.Cut(flag, "=")
		if !isFlag || !slices.ContainsFunc(p.arguments, func(a *sdk.PromptArgument) bool { return a.Name == name }) {
			loose = append(loose, words[0])
			continue
		}
		if !hasValue && len(words) > 1 {
			value, words = words[1], words[1:]
		}
		values[name] = value
	}
	var required, optional []string
	for _, a := range p.arguments {
		switch _, given := values[a.Name]; {
		case given:
		case a.Required:
			required = append(required, a.Name)
		default:
			optional = append(optional, a.Name)
		}
	}
	if len(loose) < len(required) {
		return nil, fmt.Errorf("no value for %s", strings.Join(required[len(loose):], ", "))
	}
	// As in Gemini CLI, a lone required argument takes all the words.
	open := required
	if len(required) == 0 {
		open = optional
	}
	for i, name := range open[:min(len(open), len(loose))] {
		values[name] = loose[i]
		if i == len(open)-1 {
			values[name] = strings.Join(loose[i:], " ")
		}
	}
	if len(open) == 0 && len(loose) > 0 {
		return nil, fmt.Errorf("no argument takes %q", strings.Join(loose, " "))
	}
	return values, nil
}

// splitWords splits at spaces outside double quotes, where a backslash escapes
// a quote. Apostrophes and other backslashes are ordinary text.
func splitWords(text string) []string {
	var words []string
	var word strings.Builder
	var started, quoted bool
	for runes := []rune(text + " "); len(runes) > 0; runes = runes[1:] {
		switch r := runes[0]; {
		case quoted && r == '\\' && runes[1] == '"':
			word.WriteByte('"')
			runes = runes[1:]
		case r == '"':
			started, quoted = true, !quoted
		case unicode.IsSpace(r) && !quoted || len(runes) == 1:
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
		default:
			started = true
			word.WriteRune(r)
		}
	}
	return words
}
