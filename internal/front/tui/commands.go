package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// command is a slash command that only makes sense in a terminal, or that adds
// to the session's command of the same name. Given arguments that it has no
// hint for, it leaves the input to the session.
type command struct {
	name, alias, hint, description string
	run                            func(a *app, ctx context.Context, args string) error
}

func commands() []command {
	return []command{
		{name: "help", description: "List the commands and keys", run: (*app).help},
		{name: "resume", hint: "id", description: "Go on with an earlier session", run: (*app).resume},
		{name: "clear", alias: "new", description: "Start a new session, and keep this one", run: (*app).clear},
		{name: "rewind", description: "Take the conversation, the files or both back to a prompt", run: (*app).rewind},
		{name: "mode", hint: "name", description: "Choose how much is done without asking", run: (*app).mode},
		{name: "model", description: "Choose the model", run: (*app).model},
		{name: "transcript", description: "Show the whole session, with thoughts and all output", run: (*app).transcript},
		{name: "auth", description: "Enter a Gemini API key", run: func(a *app, ctx context.Context, _ string) error {
			return a.askKey(ctx, "Keys come from https://aistudio.google.com/apikey.")
		}},
		{name: "quit", alias: "exit", description: "Leave", run: func(*app, context.Context, string) error { return io.EOF }},
	}
}

// allCommands returns ours and the session's, without a way to run them.
func allCommands(s *agent.Session) []command {
	all := commands()
	for _, c := range s.Commands() {
		if !slices.ContainsFunc(all, func(ours command) bool { return ours.name == c.Name }) {
			all = append(all, command{name: c.Name, hint: c.Hint, description: c.Description})
		}
	}
	return all
}

const keysHelp = `
| Key | |
|-|-|
| Ctrl+J, Shift+Enter, \\ Enter | New line |
| Up, Down | Earlier prompts |
| Tab | Complete a /command or an @file |
| Ctrl+G | Write the prompt in $EDITOR |
| Esc | Cancel the turn |
| Esc Esc | Rewind |
| Shift+Tab | Next mode |
| Ctrl+O | The whole session, unfolded |
| Ctrl+D | Leave |
`

func (a *app) help(context.Context, string) error {
	var text strings.Builder
	text.WriteString("Write `@path` to attach a file or folder, and start with `!` to run a shell command.\n\n| Command | |\n|-|-|\n")
	for _, c := range allCommands(a.session) {
		fmt.Fprintf(&text, "| `/%s` | %s |\n", c.name, strings.ReplaceAll(session.CleanTitle(c.description), "|", `\|`))
	}
	if a.Plain {
		text.WriteString("\nType /stop to cancel a turn.")
	} else {
		text.WriteString(keysHelp)
	}
	a.console.show(replay{events: []session.Event{session.Text{Text: text.String()}}})
	return nil
}

func (a *app) clear(ctx context.Context, _ string) error {
	s, err := a.openNamed(ctx, "")
	if err != nil {
		return err
	}
	// Falling back to the defaults could end plan mode, or swap a local model for a hosted one.
	was, is := a.session.Status(), s.Status()
	if was.Model.Name != is.Model.Name {
		err = a.set(ctx, s, host.Set{Model: was.Model.Name})
	}
	if was.Mode != is.Mode {
		err = errors.Join(err, a.set(ctx, s, host.Set{Mode: string(was.Mode)}))
	}
	a.enter(s)
	a.console.show(agent.Notice{Text: "This is a new session."})
	return err
}

func (a *app) transcript(ctx context.Context, _ string) error {
	a.console.show(agent.Notice{Text: "The whole session:"}, replay{events: slices.Collect(a.session.Transcript(ctx)), unfolded: true})
	return nil
}

func (a *app) mode(ctx context.Context, name string) error {
	if name == "" {
		modes, d := a.session.Modes(), &dialog{title: "Which mode?"}
		for _, m := range modes {
			d.choices = append(d.choices, choice{m.Name, m.Description})
		}
		picked, err := a.choose(ctx, d)
		if err != nil {
			return err
		}
		name = string(modes[picked].Mode)
	}
	if err := a.set(ctx, a.session, host.Set{Mode: name}); err != nil {
		return err
	}
	a.console.show(agent.Notice{Text: "The mode is now " + modeName(a.session.Status().Mode) + "."})
	return nil
}

func (a *app) model(ctx context.Context, _ string) error {
	models, d := a.session.Models(), &dialog{title: "Which model?", field: "Another, by name:"}
	for _, m := range models {
		d.choices = append(d.choices, choice{m.Name, m.Description})
	}
	reply, err := a.console.ask(ctx, d)
	if len(reply.picked) > 0 {
		reply.text = models[reply.picked[0]].Name
	}
	if reply.text == "" {
		return err
	}
	if err = a.set(ctx, a.session, host.Set{Model: reply.text}); err == nil {
		a.console.show(agent.Notice{Text: "The model is now " + modelName(a.session.Status()) + "."})
	}
	return err
}

func (a *app) resume(ctx context.Context, id string) error {
	if id == "" {
		listing, err := a.Sessions.List(ctx, session.Query{Project: a.Dir})
		if err != nil {
			return err
		}
		for _, damage := range listing.Damage {
			a.console.show(agent.Notice{Text: damage.String(), Warning: true})
		}
		others := slices.DeleteFunc(listing.Sessions, func(s session.Summary) bool { return s.ID == a.session.ID() })
		if len(others) == 0 {
			a.console.show(agent.Notice{Text: "This folder has no other session."})
			return nil
		}
		d := &dialog{title: "Resume which session?", search: true, preview: func(i int) string { return a.preview(ctx, others[i]) }}
		for _, s := range others {
			d.choices = append(d.choices, choice{s.Title, a.Age(s.Updated) + " · " + s.ID[:min(len(s.ID), 8)]})
		}
		picked, err := a.choose(ctx, d)
		if err != nil {
			return err
		}
		id = others[picked].ID
	}
	s, err := a.openNamed(ctx, id)
	if err == nil {
		a.enter(s)
	}
	return err
}

// preview returns how a session ends.
func (a *app) preview(ctx context.Context, s session.Summary) string {
	log, err := a.Sessions.Read(ctx, session.Ref{ID: s.ID, Project: s.Project})
	if err != nil {
		return termtext.Fence(err.Error())
	}
	conversation := session.NewConversation(log)
	prompts := conversation.Prompts()
	if len(prompts) == 0 {
		return ""
	}
	text := fmt.Sprintf("**%s, the last:** %s\n", count(len(prompts), "prompt"), session.TitleOf(prompts[len(prompts)-1]))
	for _, r := range slices.Backward(conversation.Records()) {
		if said := llm.Text(r.Content); r.IsPrompt() {
			break
		} else if r.Type == session.TypeModel && said != "" {
			return text + fmt.Sprintf("%.2000s", said)
		}
	}
	return text
}

func (a *app) rewind(ctx context.Context, _ string) error {
	prompts := a.session.Prompts()
	if len(prompts) == 0 {
		a.console.show(agent.Notice{Text: "There is no prompt to go back to."})
		return nil
	}
	d := &dialog{title: "Go back to just before which prompt?", search: true}
	for _, prompt := range slices.Backward(prompts) {
		d.choices = append(d.choices, choice{session.TitleOf(prompt), a.Age(prompt.Time)})
	}
	back, err := a.choose(ctx, d)
	if err != nil {
		return err
	}
	what, err := a.choose(ctx, &dialog{title: "Take back what?", choices: []choice{
		{label: "The conversation and the files"},
		{"The conversation", "edited files stay as they are"},
		{"The files", "the conversation stays as it is"},
	}})
	if err == nil {
		a.work(ctx, "", agent.Rewind{Prompt: prompts[len(prompts)-1-back], Conversation: what != 2, Files: what != 1})
	}
	return err
}
