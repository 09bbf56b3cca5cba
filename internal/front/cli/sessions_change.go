package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/session"
)

func sessionsRename(ctx context.Context, a *program, line *verbLine) error {
	asJSON := line.jsonFlag()
	if err := line.parse(2, unlimited); err != nil {
		return err
	}
	title := session.CleanTitle(strings.Join(line.Args()[1:], " "))
	if title == "" {
		return badInput("the title is empty")
	}
	log, err := a.read(ctx, line.Arg(0))
	if err != nil {
		return err
	}
	store, err := a.store()
	if err != nil {
		return err
	}
	if err := session.Annotate(ctx, store, refOf(log.Summary()), session.Note{Title: title}); err != nil {
		return fmt.Errorf("cannot rename %s: %w", log.Header.ID, err)
	}
	renamed := struct {
		ID    string `json:"id"`
		Title string `json:"title"`
	}{log.Header.ID, title}
	return a.printOutcome(*asJSON, renamed, "Renamed "+renamed.ID+": "+title)
}

func sessionsFork(ctx context.Context, a *program, line *verbLine) error {
	turn, asJSON := line.Int("turn", 0, "the last turn to keep, as show numbers them (default: all)"), line.jsonFlag()
	if err := line.parse(1, 1); err != nil {
		return err
	}
	c, err := a.conversation(ctx, line.Arg(0))
	if err != nil {
		return err
	}
	if turns := len(c.Prompts()); line.Changed("turn") && (*turn < 1 || *turn > turns) {
		return badInput("the session has no turn %d; its last is turn %d", *turn, turns)
	}
	dir, err := a.dir()
	if err != nil {
		return err
	}
	store, err := a.store()
	if err != nil {
		return err
	}
	fork := c.Fork(dir, *turn)
	// The note also makes the fork the latest session.
	fork.Records = append(fork.Records, session.NewNote(session.Note{Title: session.CleanTitle("Fork of " + cmp.Or(c.Title(), c.Header.ID))}))
	if _, err := store.Create(ctx, fork.Header, fork.Records...); err != nil {
		return fmt.Errorf("cannot fork %s: %w", c.Header.ID, err)
	}
	forked := struct {
		ID         string `json:"id"`
		ForkedFrom string `json:"forkedFrom"`
	}{fork.Header.ID, c.Header.ID}
	return a.printOutcome(*asJSON, forked, forked.ID)
}

func sessionsDelete(ctx context.Context, a *program, line *verbLine) error {
	asJSON := line.jsonFlag()
	if err := line.parse(1, unlimited); err != nil {
		return err
	}
	// Every name is looked up first, since a deletion renumbers the rest.
	var sessions []session.Summary
	for _, name := range line.Args() {
		log, err := a.read(ctx, name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(sessions, func(s session.Summary) bool { return s.ID == log.Header.ID }) {
			sessions = append(sessions, log.Summary())
		}
	}
	return a.deleteAll(ctx, sessions, *asJSON)
}

// deleteAll goes on past a session that it cannot delete, and prints those that it did.
func (a *program) deleteAll(ctx context.Context, sessions []session.Summary, asJSON bool) error {
	store, err := a.store()
	if err != nil {
		return err
	}
	var deleted []session.Summary
	var failures []error
	var rows []string
	for i := 0; i < len(sessions) && ctx.Err() == nil; i++ {
		s := sessions[i]
		if err := store.Delete(ctx, refOf(s)); err != nil {
			failures = append(failures, fmt.Errorf("cannot delete %s: %w", s.ID, err))
		} else {
			deleted, rows = append(deleted, s), append(rows, "Deleted "+s.ID+": "+s.Title)
		}
	}
	if asJSON {
		err = a.printJSON(deleted)
	} else {
		err = a.print(table(rows))
	}
	return cmp.Or(errors.Join(failures...), ctx.Err(), err)
}
