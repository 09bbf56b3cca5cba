package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// verb is one command of "pollux sessions".
type verb struct {
	name, operands, summary string
	run                     func(ctx context.Context, a *program, line *verbLine) error
}

func verbs() []verb {
	return []verb{
		{"list", "", "List the sessions of this folder", sessionsList},
		{"show", "SESSION", "Print a conversation", sessionsShow},
		{"search", "TEXT", "Find the sessions that hold some text", sessionsSearch},
		{"export", "SESSION", "Write a conversation as Markdown, HTML or JSONL", sessionsExport},
		{"rename", "SESSION TITLE", "Give a session a title", sessionsRename},
		{"fork", "SESSION", "Start a new session from the turns of another", sessionsFork},
		{"delete", "SESSION...", "Delete sessions, with Gemini CLI's files of them", sessionsDelete},
		{"path", "SESSION", "Print where a session is kept", sessionsPath},
		{"import", "", "Copy all of Gemini CLI's sessions out of reach of its clean-up", sessionsImport},
		{"verify", "[SESSION...]", "Report damage by file and line", sessionsVerify},
		{"prune", "--older-than AGE", "Delete old sessions, after asking", sessionsPrune},
		{"copy", "--to URL|files", "Copy sessions between files and PostgreSQL", sessionsCopy},
	}
}

func sessionsVerbs() []string {
	var names []string
	for _, v := range verbs() {
		names = append(names, v.name)
	}
	return names
}

func runSessions(ctx context.Context, a *program, args []string) error {
	if len(args) == 0 || args[0] == "help" || args[0] == "--help" || args[0] == "-h" {
		return a.print(sessionsUsage())
	}
	for _, v := range verbs() {
		if v.name == args[0] {
			line := &verbLine{FlagSet: pflag.NewFlagSet(v.name, pflag.ContinueOnError), app: a, verb: v, args: args[1:]}
			line.SetOutput(io.Discard)
			return v.run(ctx, a, line)
		}
	}
	return badInput("pollux sessions has no command %q; it has %s", args[0], strings.Join(sessionsVerbs(), ", "))
}

func sessionsUsage() string {
	var rows []string
	for _, v := range verbs() {
		rows = append(rows, "  "+v.name+" "+v.operands+"\t"+v.summary)
	}
	return "Usage: pollux sessions COMMAND [flags]\n\n" + table(rows) +
		"\nSESSION is an id, the start of one, a number from the list, or latest.\nAdd --help to a command for its flags.\n"
}

// table aligns rows whose cells are separated by tabs.
func table(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, termtext.Safe(row))
	}
	_ = w.Flush() // a Builder does not fail
	return text.String()
}

// verbLine is the rest of a verb's command line. The verb declares its flags and then calls parse.
type verbLine struct {
	*pflag.FlagSet
	app  *program
	verb verb
	args []string
}

const unlimited = -1

// parse reads the flags, and checks the number of operands.
func (l *verbLine) parse(least, most int) error {
	synopsis := strings.TrimSpace("pollux sessions " + l.verb.name + " " + l.verb.operands)
	switch err := l.Parse(l.args); {
	case errors.Is(err, pflag.ErrHelp):
		return errors.Join(err, l.app.print("Usage: "+synopsis+"\n\n"+l.verb.summary+".\n\n"+l.FlagUsages()))
	case err != nil:
		return badInput("%v; see pollux sessions %s --help", err, l.verb.name)
	case l.NArg() < least || most != unlimited && l.NArg() > most:
		return badInput("usage: %s", synopsis)
	}
	return nil
}

func (l *verbLine) jsonFlag() *bool { return l.Bool("json", false, "print JSON") }

func (l *verbLine) allFlag() *bool {
	return l.BoolP("all", "a", false, "take the sessions of every folder")
}

// scope returns the query for this folder's sessions, or for all.
func (a *program) scope(all bool) (session.Query, error) {
	if all {
		return session.Query{}, nil
	}
	dir, err := a.dir()
	return session.Query{Project: dir}, err
}

// read returns the session that a user means.
func (a *program) read(ctx context.Context, name string) (*session.Log, error) {
	ref, err := a.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	log, err := store.Read(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.ID, err)
	}
	return log, nil
}

// conversation is read for the commands that use what was said, and so name what was skipped.
func (a *program) conversation(ctx context.Context, name string) (*session.Conversation, error) {
	log, err := a.read(ctx, name)
	if err != nil {
		return nil, err
	}
	a.warnOfDamage(log.Damage)
	return session.NewConversation(log), nil
}

func refOf(s session.Summary) session.Ref { return session.Ref{ID: s.ID, Project: s.Project} }

func countOfSessions(n int) string {
	if n == 1 {
		return "1 session"
	}
	return fmt.Sprint(n, " sessions")
}
