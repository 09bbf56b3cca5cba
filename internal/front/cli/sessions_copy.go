package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"pollux/internal/session"
	"pollux/internal/session/postgres"
	"pollux/internal/setup/config"
)

// filesLocation names the file store where a URL could stand.
const filesLocation = "files"

// copyReport is what a run of copy did.
type copyReport struct {
	From      string           `json:"from"`
	To        string           `json:"to"`
	Copied    int              `json:"copied"`
	Updated   int              `json:"updated"`
	Unchanged int              `json:"unchanged"`
	Failed    int              `json:"failed"`
	Damage    []session.Damage `json:"damage"`
}

func (c *sessionsRun) runCopy(ctx context.Context, _ []string) error {
	source, target, err := c.copyEnds(c.from, c.to)
	if err != nil {
		return err
	}
	// An unusable destination is an error even when there is nothing to copy.
	if _, err := target.List(ctx, session.Query{Project: string(os.PathSeparator), Limit: 1}); err != nil {
		return err
	}
	listing, err := source.List(ctx, session.Query{Everything: true})
	if err != nil {
		return err
	}
	report := copyReport{From: fmt.Sprint(source), To: fmt.Sprint(target), Failed: len(listing.Damage), Damage: listing.Damage}
	for i := 0; i < len(listing.Sessions) && err == nil; i++ {
		// By its id alone, a log that was moved is found before the copy left behind.
		copied, failure := session.Copy(ctx, source, target, session.Ref{ID: listing.Sessions[i].ID})
		err = cmp.Or(report.add(listing.Sessions[i], copied, failure), ctx.Err())
		c.showProgress("Copying", i+1, len(listing.Sessions))
	}
	c.warnOfDamage(report.Damage)
	text := fmt.Sprintf("Copied %s from %s to %s, added turns to %d, and found %d already there.",
		countOfSessions(report.Copied), report.From, report.To, report.Updated, report.Unchanged)
	if err := cmp.Or(err, c.printOutcome(report, text)); err != nil || report.Failed == 0 {
		return err
	}
	return fmt.Errorf("could not copy %s; it is safe to run copy again", countOfSessions(report.Failed))
}

// add returns the errors that the next session would meet too.
func (r *copyReport) add(s session.Summary, copied session.Copied, err error) error {
	r.Damage = append(r.Damage, copied.Damage...)
	switch {
	case errors.Is(err, session.ErrNotFound): // deleted since the listing
	case errors.Is(err, session.ErrBusy), errors.Is(err, session.ErrDiverged), errors.Is(err, session.ErrNewer), errors.Is(err, session.ErrExists):
		r.Failed++
		r.Damage = append(r.Damage, session.Damage{Location: s.Location, Cause: err.Error()})
	case err != nil:
		return fmt.Errorf("stopped at session %s: %w; it is safe to run copy again", s.ID, err)
	case copied.Created:
		r.Copied++
	case copied.Appended > 0:
		r.Updated++
	default:
		r.Unchanged++
	}
	return nil
}

// copyEnds never quotes a location, which may hold a password.
func (a *program) copyEnds(from, to string) (source, target session.Store, err error) {
	homes, err := config.FindHomes(os.Getenv)
	if err != nil {
		return nil, nil, err
	}
	open := func(flag, location string) (session.Store, error) {
		if location == filesLocation {
			return a.core().OpenStore("", homes)
		} else if !postgres.IsURL(location) {
			return nil, badInput("%s takes a postgres:// URL, or the word files", flag)
		}
		return a.core().OpenStore(location, homes)
	}
	if target, err = open("--to", to); err != nil {
		return nil, nil, err
	}
	same := func() bool { return fmt.Sprint(source) == fmt.Sprint(target) }
	if from != "" {
		source, err = open("--from", from)
	} else if source, err = a.core().OpenStore(os.Getenv("POLLUX_STORE"), homes); err == nil && same() {
		source, err = a.core().OpenStore("", homes)
	}
	if err == nil && same() {
		err = badInput("that would copy %s to itself; name the other store with --from", target)
	}
	return source, target, err
}
