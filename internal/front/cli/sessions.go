package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pollux/internal/session"
	"pollux/internal/wire/termtext"
)

// sessionsRun is a run of "pollux sessions", with the flags of all its commands.
type sessionsRun struct {
	*program
	json, all, yes, dryRun              bool
	turn                                int
	turnFlag                            *pflag.Flag
	format, output, olderThan, from, to string
}

func (a *program) sessionsCommand() *cobra.Command {
	c := &sessionsRun{program: a}
	list := command("list", "List the sessions of this folder", 0, 0, c.runList)
	show := command("show SESSION", "Print a conversation", 1, 1, c.runShow)
	search := command("search TEXT", "Find the sessions that hold some text", 1, unlimited, c.runSearch)
	export := command("export SESSION", "Write a conversation as Markdown, HTML or JSONL", 1, 1, c.runExport)
	export.Flags().StringVarP(&c.format, "format", "f", "", "markdown, html or jsonl (default: by the name of the output, or else markdown)")
	export.Flags().StringVarP(&c.output, "output", "o", "-", "the file to write")
	rename := command("rename SESSION TITLE", "Give a session a title", 2, unlimited, c.runRename)
	fork := command("fork SESSION", "Start a new session from the turns of another", 1, 1, c.runFork)
	fork.Flags().IntVar(&c.turn, "turn", 0, "the last turn to keep, as show numbers them (default: all)")
	c.turnFlag = fork.Flags().Lookup("turn")
	restore := command("restore SESSION", "Bring a session's changes to files into this folder", 1, 1, c.runRestore)
	remove := command("delete SESSION...", "Delete sessions, with Gemini CLI's files of them", 1, unlimited, c.runDelete)
	path := command("path SESSION", "Print where a session is kept", 1, 1, c.runPath)
	importAll := command("import", "Copy all of Gemini CLI's sessions out of reach of its clean-up", 0, 0, c.runImport)
	importAll.Flags().BoolP("all", "a", true, "take the sessions of every folder, as import always does")
	verify := command("verify [SESSION...]", "Report damage by file and line", 0, unlimited, c.runVerify)
	prune := command("prune --older-than AGE", "Delete old sessions, after asking", 0, 0, c.runPrune)
	prune.Flags().StringVar(&c.olderThan, "older-than", "", "the time since a session last changed, such as 36h, 90d or 12w")
	prune.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	prune.Flags().BoolVarP(&c.dryRun, "dry-run", "n", false, "only list what would be deleted")
	copyAll := command("copy --to URL|files", "Copy sessions between files and PostgreSQL", 0, 0, c.runCopy)
	copyAll.Flags().StringVar(&c.to, "to", "", "where to copy every session: a postgres:// `URL`, or files")
	copyAll.Flags().StringVar(&c.from, "from", "", "a postgres:// `URL`, or files (default: the store in use, or files if that is the destination)")

	for _, cmd := range []*cobra.Command{list, search, verify, prune} {
		cmd.Flags().BoolVarP(&c.all, "all", "a", false, "take the sessions of every folder")
	}
	sessions := group("sessions", "List, search, export and look after sessions", exitInput,
		list, show, search, export, rename, fork, restore, remove, path, importAll, verify, prune, copyAll)
	sessions.Long = sessions.Short + ".\n\nSESSION is an id, the start of one, a number from the list, or latest."
	for _, cmd := range sessions.Commands() {
		if cmd != export {
			cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
		}
		if strings.Contains(cmd.Use, "SESSION") {
			cmd.ValidArgsFunction = a.completeSession
		}
	}
	return sessions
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

// scope returns the query for this folder's sessions, or for all.
func (a *program) scope(all bool) (session.Query, error) {
	if all {
		return session.Query{}, nil
	}
	dir, err := a.dir()
	return session.Query{Project: dir}, err
}

// read returns the session that a user means, and the reference that found it.
// Of a log that was moved, the one in its header could find the copy left behind.
func (a *program) read(ctx context.Context, name string) (*session.Log, session.Ref, error) {
	ref, err := a.resolve(ctx, name)
	if err != nil {
		return nil, ref, err
	}
	log, err := a.readRef(ctx, ref, session.Reader.Read)
	return log, ref, err
}

// reading is [session.Reader.Read] or [session.Reader.Recent].
type reading func(session.Reader, context.Context, session.Ref) (*session.Log, error)

func (a *program) readRef(ctx context.Context, ref session.Ref, how reading) (*session.Log, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	log, err := how(store, ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.ID, err)
	}
	return log, nil
}

// conversation is read for the commands that use what was said, and so name what was skipped.
func (a *program) conversation(ctx context.Context, name string) (*session.Conversation, error) {
	log, _, err := a.read(ctx, name)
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
