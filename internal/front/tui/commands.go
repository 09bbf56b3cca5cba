package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/session"
)

// command is a slash command that only makes sense in a terminal, or that adds
// to the session's command of the same name. Given arguments that it has no
// hint for, it leaves the input to that one.
type command struct {
	name, alias, hint, description string
	beside                         bool // it needs no turn, and so runs at once during one
	yields                         bool // a command of the user's with its name takes its place
	run                            func(a *app, ctx context.Context, args string) error
}

func commands() []command {
	return []command{
		{name: "help", description: "List the commands and keys", beside: true, run: (*app).help},
		{name: "resume", hint: "id", description: "Go on with an earlier session", run: (*app).resume},
		{name: "clear", alias: "new", description: "Start a new session, and keep this one", run: (*app).clear},
		{name: "rewind", hint: "[N [conversation | files]]", description: "Take the conversation, the files or both back to a prompt", run: (*app).rewind},
		{name: "undo", hint: "[conversation | files]", yields: true, description: "Take back the last turn and its changes to files", run: (*app).undo},
		{name: "finish", yields: true, description: "Carry on a turn that was interrupted", run: (*app).finish},
		{name: "mode", hint: "name", description: "Choose how much is done without asking", beside: true, run: (*app).mode},
		{name: "model", description: "Choose the model", beside: true, run: (*app).model},
		{name: "jobs", yields: true, description: "List the commands in the background, and stop one", beside: true, run: (*app).jobs},
		{name: "copy", yields: true, hint: "code", description: "Put the last answer, or its code, on the clipboard", beside: true, run: (*app).copy},
		{name: "transcript", description: "Show the whole session, with thoughts and all output", beside: true, run: (*app).transcript},
		{name: "auth", alias: "login", description: "Enter an API key", run: func(a *app, ctx context.Context, _ string) error {
			return a.askKey(ctx, a.session().Status().Model.Name, "It takes the place of the key in use.")
		}},
		{name: "quit", alias: "exit", description: "Leave", beside: true, run: func(a *app, _ context.Context, _ string) error {
			a.leave()
			return nil
		}},
	}
}

// findCommand returns nil for input that is not one of ours.
func (a *app) findCommand(input string) (*command, string) {
	if !isCommand(input) {
		return nil, ""
	}
	name := strings.Fields(input)[0][1:]
	args := strings.TrimSpace(strings.TrimSpace(input)[1+len(name):])
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return name == c.name || name != "" && name == c.alias })
	switch {
	case i < 0, all[i].yields && slices.ContainsFunc(a.session().Commands(), func(c agent.Command) bool { return c.Name == name && !c.Yields }):
		return nil, ""
	case args == "" || all[i].hint != "":
		return &all[i], args
	case slices.ContainsFunc(a.session().Commands(), func(c agent.Command) bool { return c.Name == name }):
		return nil, ""
	}
	// The session would save the line, and what follows /auth may be a key.
	return &command{beside: true, run: func(*app, context.Context, string) error {
		return fmt.Errorf("/%s takes nothing after it", name)
	}}, ""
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
| Enter, during a turn | Steer it |
| Tab, during a turn | Queue the prompt for afterwards |
| Ctrl+J, Shift+Enter, \\ Enter | New line |
| Up, Down, Ctrl+R | Earlier prompts, and a search of them |
| Ctrl+_ | Undo |
| Ctrl+V | Paste an image |
| Tab | Complete a /command or an @file |
| Ctrl+G | Write the prompt in $EDITOR |
| Esc | Cancel the turn |
| Esc Esc | Rewind |
| Shift+Tab | Next mode |
| Ctrl+O | The whole session, unfolded |
| Ctrl+L | Clear the window |
| Ctrl+D | Leave |
`

func (a *app) help(context.Context, string) error {
	var text strings.Builder
	text.WriteString("Write `@path` to attach a file or folder, and start with `!` to run a shell command.\n\n| Command | |\n|-|-|\n")
	for _, c := range allCommands(a.session()) {
		fmt.Fprintf(&text, "| `/%s` | %s |\n", c.name, strings.ReplaceAll(session.CleanTitle(c.description), "|", `\|`))
	}
	if a.Plain {
		text.WriteString("\nDuring a turn, a line steers it and /stop cancels it.")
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
	was, is := a.session().Status(), s.Status()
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
	var events []session.Event
	for event := range a.session().Transcript(ctx) {
		if unread, ok := event.(session.Unread); !ok {
			events = append(events, event)
		} else if unread.Err != nil {
			return unread.Err
		}
	}
	a.console.show(remark("The whole session:"), replay{events: events, unfolded: true})
	return nil
}

func (a *app) mode(ctx context.Context, name string) error {
	if name == "" {
		modes, d := a.session().Modes(), &dialog{title: "Which mode?"}
		for _, m := range modes {
			d.choices = append(d.choices, choice{m.Name, m.Description})
		}
		picked, err := a.choose(ctx, d)
		if err != nil {
			return err
		}
		name = string(modes[picked].Mode)
	}
	if err := a.set(ctx, a.session(), host.Set{Mode: name}); err != nil {
		return err
	}
	a.console.show(remark("The mode is now " + modeName(a.session().Status().Mode) + "."))
	return nil
}

func (a *app) model(ctx context.Context, _ string) error {
	models, d := a.session().Models(), &dialog{title: "Which model?", field: "Another, by name:"}
	for _, m := range models {
		d.choices = append(d.choices, choice{m.Name, m.Description})
	}
	reply, err := a.ask(ctx, d)
	if len(reply.picked) > 0 {
		reply.text = models[reply.picked[0]].Name
	}
	if reply.text == "" {
		return err
	}
	if err = a.set(ctx, a.session(), host.Set{Model: reply.text}); err == nil {
		a.console.show(remark("The model is now " + modelName(a.session().Status()) + "."))
	}
	return err
}

func (a *app) finish(ctx context.Context, _ string) error {
	if !a.session().Unfinished() {
		return errors.New("the last turn has ended")
	}
	a.work(ctx, "", agent.Finish{})
	return nil
}

func (a *app) jobs(ctx context.Context, _ string) error {
	s := a.session()
	var running []agent.Job
	var ended []string
	d := &dialog{title: "Stop a job?", choices: []choice{{label: "No"}}}
	for _, job := range s.Jobs() {
		if line := fmt.Sprintf("PID %d · %s", job.PID, job.State); job.Running {
			running, d.choices = append(running, job), append(d.choices, choice{session.CleanTitle(job.Command), line})
		} else {
			ended = append(ended, session.CleanTitle(job.Command)+" · "+line)
		}
	}
	if len(running) == 0 {
		a.console.show(remark(strings.Join(append(ended, "No job is running."), "\n")))
		return nil
	}
	picked, err := a.choose(ctx, d)
	if err != nil || picked == 0 {
		return err
	}
	if err = s.StopJob(running[picked-1].PID); err == nil {
		a.console.show(remark("Stopped " + d.choices[picked].label))
	}
	return err
}
