// Package slash holds the built-in slash commands, which every front end shares.
package slash

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/llm"
	"pollux/internal/wire/termtext"
)

// Sources are what the commands report on besides the session.
type Sources struct {
	Version    string
	Credential func(model string) string
	// Memory returns the context files and their text, read again if asked.
	Memory  func(reload bool) (text string, files []string)
	Servers func() []string // the state of each MCP server
	Ignored func() []string // the parts of the set-up that have no effect
}

//go:embed init.md
var initPrompt string

// Commands returns the built-in commands.
func Commands(s Sources) []agent.Command {
	return []agent.Command{
		{Name: "help", Description: "List the commands", Run: answer(help)},
		{Name: "about", Description: "Show the version, session, model and credential", Run: answer(s.about)},
		{Name: "init", Description: "Have the model write a GEMINI.md for this project", Run: initialise},
		{Name: "memory", Description: "Show the context files, or read them again", Hint: "show | list | refresh", Run: answer(s.memory)},
		{Name: "compress", Description: "Replace the model's history with a summary", Hint: "what to keep in mind", Run: answer(compress)},
		{Name: "model", Description: "List the models, or change to one", Hint: "name", Run: answer(model)},
		{Name: "mcp", Description: "Show the state of the MCP servers", Run: answer(s.servers)},
		{Name: "tools", Description: "List the tools that the model has", Run: answer(tools)},
		{Name: "stats", Description: "Show this session's tokens and tool calls", Run: answer(stats)},
		{Name: "rewind", Description: "Take the conversation, the files or both back to a prompt", Hint: "number [conversation | files | both] [force]", Run: answer(rewind)},
	}
}

// answer adapts a command that replies to the user.
func answer(run func(context.Context, *agent.Turn, string) (string, error)) func(context.Context, *agent.Turn, string) (agent.Reply, error) {
	return func(ctx context.Context, turn *agent.Turn, args string) (agent.Reply, error) {
		text, err := run(ctx, turn, args)
		return agent.Reply{Text: text}, err
	}
}

func list(heading string, items []string, otherwise string) string {
	if len(items) == 0 {
		return otherwise
	}
	return heading + "\n\n- " + strings.Join(items, "\n- ")
}

func help(_ context.Context, turn *agent.Turn, _ string) (string, error) {
	var items []string
	for _, command := range turn.Commands() {
		items = append(items, fmt.Sprintf("`%s`: %s", strings.TrimSpace("/"+command.Name+" "+command.Hint), command.Description))
	}
	return list("Commands:", items, "") + "\n\nWrite `@path` in a prompt to attach a file or folder.", nil
}

func (s Sources) about(_ context.Context, turn *agent.Turn, _ string) (string, error) {
	status := turn.Status()
	return list("Pollux "+s.Version, []string{
		"Session: `" + turn.ID() + "`",
		"Folder: `" + status.Dir + "`",
		"Model: " + cmp.Or(status.Model.ID, status.Model.Name),
		"Mode: " + string(status.Mode),
		"Credential: " + s.Credential(status.Model.Name),
	}, "") + list("\n\nIgnored:", s.Ignored(), ""), nil
}

func initialise(_ context.Context, _ *agent.Turn, args string) (agent.Reply, error) {
	return agent.Reply{Prompt: []llm.Part{{Text: strings.TrimSpace(initPrompt + "\n" + args)}}}, nil
}

func (s Sources) memory(_ context.Context, _ *agent.Turn, args string) (string, error) {
	const none = "No context file is in use. `/init` writes one."
	switch text, files := s.Memory(args == "refresh" || args == "reload"); args {
	case "show":
		if text == "" {
			return none, nil
		}
		return termtext.Fence(text), nil
	case "", "list", "refresh", "reload":
		return list("Context files:", files, none), nil
	}
	return "", fmt.Errorf("/memory takes show, list or refresh, not %q", args)
}

func compress(ctx context.Context, turn *agent.Turn, focus string) (string, error) {
	before, after, err := turn.Compact(ctx, focus)
	if before == 0 {
		return "There is nothing to compress yet.", err
	}
	return fmt.Sprintf("The model's history went from about %d tokens to %d. The transcript is unchanged.", before, after), err
}

func model(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	name := strings.TrimSpace(strings.TrimPrefix(args+" ", "set ")) // as in Gemini CLI
	if name != "" && name != "list" && name != "manage" {
		if err := turn.Set(ctx, agent.Settings{Model: name}); err != nil {
			return "", err
		}
		return "The model is now " + turn.Status().Model.ID + ".", nil
	}
	var items []string
	for _, info := range turn.Models() {
		items = append(items, strings.TrimSuffix("`"+info.Name+"`: "+info.Description, ": "))
	}
	current := turn.Status().Model
	return list("The model is "+cmp.Or(current.ID, current.Name)+". `/model NAME` changes to one of these, or to any other id:", items, ""), nil
}

func (s Sources) servers(context.Context, *agent.Turn, string) (string, error) {
	return list("MCP servers:", s.Servers(), "No MCP server is set up. `pollux mcp add` adds one."), nil
}

func tools(_ context.Context, turn *agent.Turn, _ string) (string, error) {
	var items []string
	for _, offered := range turn.Tools() {
		line, _, _ := strings.Cut(offered.Description, "\n")
		sentence, _, _ := strings.Cut(line, ". ")
		items = append(items, "`"+offered.Name+"`: "+strings.TrimSuffix(sentence, "."))
	}
	return list("Tools:", items, "The settings leave the model no tools."), nil
}
