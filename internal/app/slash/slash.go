// Package slash holds the built-in slash commands, which every front end shares.
package slash

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// Sources are what the commands report on besides the session.
type Sources struct {
	Version    string
	Credential func(model string) string
	// Memory returns the context files and their text, read again if asked.
	Memory   func(reload bool) (text string, files []string)
	Remember func(ctx context.Context, note string) error
	Ignored  func() []string // the parts of the set-up that have no effect
	Store    func() (session.Reader, error)
}

//go:embed init.md
var initPrompt string

// Commands returns the built-in commands.
func Commands(s Sources) []agent.Command {
	compress := agent.Command{Name: "compress", Description: "Replace the model's history with a summary", Hint: "what to keep in mind", Run: answer(compress)}
	about := agent.Command{Name: "about", Description: "Show the version, session, model and credential", Shows: always, Run: answer(s.about)}
	stats := agent.Command{Name: "stats", Description: "Show this session's tokens and tool calls", Shows: always, Run: answer(stats)}
	directory := agent.Command{Name: "directory", Description: "List the workspace's folders, or add some", Hint: "show | add PATH, ...", Shows: oneOf("", "show"), Run: answer(directory)}
	jobs := agent.Command{Name: "jobs", Description: "List the background commands, or stop one", Hint: "stop PID", Shows: oneOf(""), Run: answer(jobs)}
	commands := []agent.Command{
		{Name: "help", Description: "List the commands", Shows: always, Run: answer(help)},
		about,
		{Name: "init", Description: "Have the model write a GEMINI.md for this project", Run: initialise},
		{Name: "memory", Description: "Show the context files, read them again, or keep a note", Hint: "show | list | refresh | add TEXT", Shows: oneOf("", "show", "list"), Run: answer(s.memory)},
		compress,
		{Name: "model", Description: "List the models, or change to one", Hint: "name", Shows: oneOf("", "list"), Run: answer(model)},
		{Name: "tools", Description: "List the tools that the model has", Shows: always, Run: answer(tools)},
		stats,
		{Name: "rewind", Description: "Take the conversation, the files or both back to a prompt", Hint: "number " + rewindWords, Shows: listsOrPreviews, Run: answer(rewind)},
	}
	// People have commands of their own under these names.
	yielding := slices.Concat([]agent.Command{
		{Name: "plan", Description: "Switch to plan mode, and plan a task if one is given", Hint: "task", Run: plan},
		{Name: "review", Description: "Have the model review the uncommitted changes, or what is named", Hint: "what", Run: review},
		{Name: "thinking", Description: "List the model's thinking levels, or choose one", Hint: "level", Shows: oneOf(""), Run: answer(thinking)},
		{Name: "permissions", Description: "List what is allowed for this session, or take it back", Hint: "revoke NUMBER | all", Shows: oneOf("", "list"), Run: answer(permissions)},
		{Name: "undo", Description: "Take the last turn back", Hint: rewindWords, Shows: previews, Run: answer(undo)},
		{Name: "redo", Description: "Take the last rewind back", Hint: "[force]", Run: answer(redo)},
		{Name: "diff", Description: "Show what the session changed, or one turn", Hint: "number | last", Shows: always, Run: answer(diff)},
		directory, jobs,
		{Name: "rename", Description: "Give the session a title", Hint: "title", Run: answer(rename)},
		{Name: "export", Description: "Save the session as Markdown, HTML or JSONL", Hint: "file", Run: answer(s.export)},
	}, aliases(compress, "compact", "summarize"), aliases(about, "status"), aliases(stats, "cost", "usage"),
		aliases(directory, "dir"), aliases(jobs, "tasks", "bg", "background"), refusals())
	for _, command := range yielding {
		command.Yields = true
		commands = append(commands, command)
	}
	return commands
}

func always(string) bool { return true }

func oneOf(words ...string) func(string) bool {
	return func(args string) bool { return slices.Contains(words, args) }
}

func aliases(command agent.Command, names ...string) (all []agent.Command) {
	for _, name := range names {
		command.Name, command.Unlisted = name, true
		all = append(all, command)
	}
	return all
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

func (s Sources) memory(ctx context.Context, _ *agent.Turn, args string) (string, error) {
	if note, ok := strings.CutPrefix(args, "add "); ok {
		return "The note is kept for later sessions in this project.", s.Remember(ctx, strings.TrimSpace(note))
	}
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
	return "", fmt.Errorf("/memory takes show, list, refresh or add TEXT, not %q", args)
}

func compress(ctx context.Context, turn *agent.Turn, focus string) (string, error) {
	before, after, err := turn.Compact(ctx, focus)
	if before == 0 {
		return "There is nothing to compress yet.", err
	}
	return fmt.Sprintf("The model's history went from about %d tokens to %d. The transcript is unchanged.", before, after), err
}

func model(ctx context.Context, turn *agent.Turn, args string) (string, error) {
	if strings.Contains(args, "--persist") {
		return "", errors.New("/model --persist is not available here: set model.name in ~/.pollux/settings.json")
	}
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

func tools(_ context.Context, turn *agent.Turn, _ string) (string, error) {
	var items []string
	for _, offered := range turn.Tools() {
		line, _, _ := strings.Cut(offered.Description, "\n")
		sentence, _, _ := strings.Cut(line, ". ")
		items = append(items, "`"+offered.Name+"`: "+strings.TrimSuffix(sentence, "."))
	}
	return list("Tools:", items, "The settings leave the model no tools."), nil
}
