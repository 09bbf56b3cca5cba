package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pollux/internal/session"
	"pollux/internal/session/geminicli"
)

// importReport is what a run of import did.
type importReport struct {
	Imported  int               `json:"imported"`
	Updated   int               `json:"updated"`
	Unchanged int               `json:"unchanged"`
	Failed    int               `json:"failed"`
	Recovered []session.Summary `json:"recovered"` // those imported that Gemini CLI had erased
	Damage    []session.Damage  `json:"damage"`
}

func (c *sessionsRun) runImport(ctx context.Context, _ []string) error {
	store, err := c.store()
	if err != nil {
		return err
	}
	listing, err := store.List(ctx, session.Query{})
	if err != nil {
		return err
	}
	sessions := slices.DeleteFunc(listing.Sessions, func(s session.Summary) bool { return !s.Imported })
	report := importReport{Damage: listing.Damage}
	var mu sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(8) // most of the time goes to waiting for the disk, so this halves it
	for i := 0; i < len(sessions) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			outcome, err := store.Import(ctx, refOf(sessions[i]))
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() == nil || err == nil {
				report.add(sessions[i], outcome, err)
				c.showProgress("Importing", report.Imported+report.Updated+report.Unchanged+report.Failed, len(sessions))
			}
			return nil
		})
	}
	_ = workers.Wait() // failures are in the report
	c.warnOfDamage(report.Damage)
	slices.SortFunc(report.Recovered, func(x, y session.Summary) int { return x.Updated.Compare(y.Updated) })
	if err := cmp.Or(c.printOutcome(report, report.text()), ctx.Err()); err != nil || report.Failed == 0 {
		return err
	}
	return fmt.Errorf("could not import %s; it is safe to run import again", countOfSessions(report.Failed))
}

func (r *importReport) add(s session.Summary, outcome geminicli.Imported, err error) {
	r.Damage = append(r.Damage, outcome.Damage...)
	switch {
	case errors.Is(err, session.ErrBusy): // its writer has just caught up
		r.Unchanged++
	case err != nil:
		r.Failed++
		r.Damage = append(r.Damage, session.Damage{Location: s.Location, Cause: err.Error()})
	case outcome.Copied:
		if r.Imported++; s.Recovered {
			r.Recovered = append(r.Recovered, s)
		}
	case outcome.Updated:
		r.Updated++
	default:
		r.Unchanged++
	}
}

func (r *importReport) text() string {
	lines := []string{fmt.Sprintf("Imported %s, added turns to %d, and already had %d.", countOfSessions(r.Imported), r.Updated, r.Unchanged)}
	if len(r.Recovered) > 0 {
		lines = append(lines, "Recovered "+countOfSessions(len(r.Recovered))+" that Gemini CLI had erased:")
	}
	for _, s := range r.Recovered {
		lines = append(lines, "  "+s.ID+"  "+s.Title)
	}
	return strings.Join(lines, "\n")
}

// showProgress counts in place on a terminal, and otherwise prints a line for each tenth.
func (a *program) showProgress(doing string, done, total int) {
	switch terminal := isTerminal(a.stderr); {
	case terminal && done < total:
		fmt.Fprintf(a.stderr, "%s %d/%d\r", doing, done, total)
	case terminal || done*10/total > (done-1)*10/total:
		fmt.Fprintf(a.stderr, "%s %d/%d\n", doing, done, total)
	}
}
