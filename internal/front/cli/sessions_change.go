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

func (c *sessionsRun) runRename(ctx context.Context, operands []string) error {
	title := session.CleanTitle(strings.Join(operands[1:], " "))
	if title == "" {
		return badInput("the title is empty")
	}
	log, err := c.read(ctx, operands[0])
	if err != nil {
		return err
	}
	store, err := c.store()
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
	return c.printOutcome(renamed, "Renamed "+renamed.ID+": "+title)
}

func (c *sessionsRun) runFork(ctx context.Context, operands []string) error {
	conversation, err := c.conversation(ctx, operands[0])
	if err != nil {
		return err
	}
	if turns := len(conversation.Prompts()); c.turnFlag.Changed && (c.turn < 1 || c.turn > turns) {
		return badInput("the session has no turn %d; its last is turn %d", c.turn, turns)
	}
	dir, err := c.dir()
	if err != nil {
		return err
	}
	store, err := c.store()
	if err != nil {
		return err
	}
	fork := conversation.Fork(dir, c.turn)
	// The note also makes the fork the latest session.
	fork.Records = append(fork.Records, session.NewNote(session.Note{Title: session.CleanTitle("Fork of " + cmp.Or(conversation.Title(), conversation.Header.ID))}))
	if _, err := store.Create(ctx, fork.Header, fork.Records...); err != nil {
		return fmt.Errorf("cannot fork %s: %w", conversation.Header.ID, err)
	}
	forked := struct {
		ID         string `json:"id"`
		ForkedFrom string `json:"forkedFrom"`
	}{fork.Header.ID, conversation.Header.ID}
	return c.printOutcome(forked, forked.ID)
}

func (c *sessionsRun) runDelete(ctx context.Context, operands []string) error {
	// Every name is looked up first, since a deletion renumbers the rest.
	var sessions []session.Summary
	for _, name := range operands {
		log, err := c.read(ctx, name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(sessions, func(s session.Summary) bool { return s.ID == log.Header.ID }) {
			sessions = append(sessions, log.Summary())
		}
	}
	return c.deleteAll(ctx, sessions)
}

// deleteAll goes on past a session that it cannot delete, and prints those that it did.
func (c *sessionsRun) deleteAll(ctx context.Context, sessions []session.Summary) error {
	store, err := c.store()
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
	if c.json {
		err = c.printJSON(deleted)
	} else {
		err = c.print(table(rows))
	}
	return cmp.Or(errors.Join(failures...), ctx.Err(), err)
}
