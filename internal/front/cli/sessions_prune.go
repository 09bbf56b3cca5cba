package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"pollux/internal/session"
)

func (c *sessionsRun) runPrune(ctx context.Context, _ []string) error {
	limit, ok := parseAge(c.olderThan)
	if !ok {
		return badInput("--older-than takes a number of seconds, hours, days or weeks, such as 90d or 12w")
	}
	before := time.Now().Add(-limit)
	old, err := c.sessionsBefore(ctx, c.all, before)
	switch {
	case err != nil:
		return err
	case len(old) == 0:
		return c.printOutcome(old, "No session is older than "+c.olderThan+".")
	case c.dryRun:
		return c.printOutcome(old, prunePlan(old))
	}
	if !c.yes {
		agreed, err := c.confirm(ctx, prunePlan(old)+"\nDelete them for good?", "so nothing was deleted; --yes deletes without asking")
		if err != nil {
			return err
		} else if !agreed {
			return c.printOutcome(old[:0], "Nothing was deleted.")
		}
	}
	return c.deleteAll(ctx, old, func(store session.Store, s session.Summary) error {
		// What counts is the age of the very log that would go, now. The session
		// may have been used while the question waited.
		log, err := store.Read(ctx, refOf(s))
		if errors.Is(err, session.ErrNotFound) || err == nil && !isOlder(log.Summary(), before) {
			return errSpared
		} else if err != nil {
			return err
		}
		return store.Delete(ctx, refOf(s))
	})
}

// isOlder allows for damage, which can take every date, and for a new session made from old turns.
func isOlder(s session.Summary, than time.Time) bool {
	return !s.Updated.IsZero() && s.Updated.Before(than) && s.Started.Before(than)
}

// parseAge has no unit "m", which means minutes to some and months to others.
func parseAge(text string) (time.Duration, bool) {
	number := strings.TrimRight(text, "shdw")
	unit := map[string]time.Duration{"s": time.Second, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}[text[len(number):]]
	n, err := strconv.ParseUint(number, 10, 32)
	age := time.Duration(n) * unit
	return age, err == nil && unit != 0 && age/unit == time.Duration(n)
}

func (a *program) sessionsBefore(ctx context.Context, all bool, before time.Time) ([]session.Summary, error) {
	query, err := a.scope(all)
	if err != nil {
		return nil, err
	}
	query.Everything = true
	sessions, err := a.list(ctx, query)
	return slices.DeleteFunc(sessions, func(s session.Summary) bool {
		// A subagent's log goes with its parent, and Gemini CLI clears its own empty files.
		return !isOlder(s, before) || s.Parent != "" || s.Imported && s.Title == ""
	}), err
}

func prunePlan(old []session.Summary) string {
	var rows []string
	for _, s := range old {
		if s.Title == "" {
			s.Title = "(empty)"
		} else if s.Imported {
			s.Title += " (with Gemini CLI's files)"
		}
		rows = append(rows, sessionRow(s))
	}
	return table(rows) + "This would delete " + countOfSessions(len(old)) + "."
}
