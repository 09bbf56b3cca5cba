package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pollux/internal/session"
)

func (c *sessionsRun) runRename(ctx context.Context, operands []string) error {
	title := session.CleanTitle(strings.Join(operands[1:], " "))
	if title == "" {
		return badInput("the title is empty")
	}
	ref, err := c.resolve(ctx, operands[0])
	if err != nil {
		return err
	}
	log, err := c.readRef(ctx, ref, session.Reader.Recent)
	if err != nil {
		return err
	}
	store, err := c.store()
	if err != nil {
		return err
	}
	if err := session.Annotate(ctx, store, ref, session.Note{Title: title}); err != nil {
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
	refs := map[string]session.Ref{}
	for _, name := range operands {
		log, ref, err := c.read(ctx, name)
		if err != nil {
			return err
		}
		if _, named := refs[log.Header.ID]; !named {
			sessions, refs[log.Header.ID] = append(sessions, log.Summary()), ref
		}
	}
	return c.deleteAll(ctx, sessions, func(store session.Store, s session.Summary) error { return store.Delete(ctx, refs[s.ID]) })
}

// errSpared is a session that turned out not to be one for deleting.
var errSpared = errors.New("spared")

// deleteAll goes on past a session that it cannot delete, and prints those that it did.
func (c *sessionsRun) deleteAll(ctx context.Context, sessions []session.Summary, remove func(session.Store, session.Summary) error) error {
	store, err := c.store()
	if err != nil {
		return err
	}
	var deleted []session.Summary
	var failures []error
	var rows []string
	for i := 0; i < len(sessions) && ctx.Err() == nil; i++ {
		s := sessions[i]
		if err := remove(store, s); err == nil {
			deleted, rows = append(deleted, s), append(rows, "Deleted "+s.ID+": "+s.Title)
		} else if !errors.Is(err, errSpared) {
			failures = append(failures, fmt.Errorf("cannot delete %s: %w", s.ID, err))
		}
	}
	if c.json {
		err = c.printJSON(deleted)
	} else {
		err = c.print(table(rows))
	}
	return cmp.Or(errors.Join(failures...), ctx.Err(), err)
}
