package cli

import (
	"bufio"
	"context"
	"fmt"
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
	case c.yes:
		return c.deleteAll(ctx, old)
	}
	if agreed, err := c.confirm(ctx, prunePlan(old)+"\nDelete them for good? [y/N] "); err != nil {
		return err
	} else if !agreed {
		return c.printOutcome(old[:0], "Nothing was deleted.")
	}
	// A session may have been used while the question waited.
	still, err := c.sessionsBefore(ctx, c.all, before)
	if err != nil {
		return err
	}
	shown := map[string]bool{}
	for _, s := range old {
		shown[s.ID] = true
	}
	return c.deleteAll(ctx, slices.DeleteFunc(still, func(s session.Summary) bool { return !shown[s.ID] }))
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
		// Damage can take every date, and a new session can be made from old turns.
		old := !s.Updated.IsZero() && s.Updated.Before(before) && s.Started.Before(before)
		// A subagent's log goes with its parent, and Gemini CLI clears its own empty files.
		return !old || s.Parent != "" || s.Imported && s.Title == ""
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

// confirm asks on standard error and reads the answer from standard input.
func (a *program) confirm(ctx context.Context, question string) (bool, error) {
	fmt.Fprint(a.stderr, question)
	answers := make(chan string, 1)
	// A read cannot be interrupted, so after a signal this ends with the process.
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case answer := <-answers:
		if answer == "" {
			fmt.Fprintln(a.stderr)
			return false, badInput("there was no answer, so nothing was deleted; --yes deletes without asking")
		}
		answer = strings.ToLower(strings.TrimSpace(answer))
		return answer == "y" || answer == "yes", nil
	}
}
