package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/session"
	"pollux/internal/session/export"
	"pollux/internal/session/search"
	"pollux/internal/sys/parallel"
	"pollux/internal/wire/termtext"
)

func (c *sessionsRun) runList(ctx context.Context, _ []string) error {
	var sessions []session.Summary
	var err error
	if c.all {
		sessions, err = c.list(ctx, session.Query{})
		slices.Reverse(sessions) // the latest ends up next to the prompt
	} else {
		sessions, err = c.projectSessions(ctx)
	}
	switch {
	case err != nil:
		return err
	case c.json:
		type numbered struct {
			Index int `json:"index,omitzero"`
			session.Summary
		}
		entries := make([]numbered, len(sessions))
		for i, s := range sessions {
			if entries[i].Summary = s; !c.all {
				entries[i].Index = i + 1
			}
		}
		return c.printJSON(entries)
	case len(sessions) == 0 && c.all:
		return c.print("There is no session yet.\n")
	case len(sessions) == 0:
		return c.print("This folder has no session yet. --all lists those of every folder.\n")
	}
	rows := []string{"#\tID\tUPDATED\tTITLE"}
	if c.all {
		rows[0] = "FOLDER\tID\tUPDATED\tTITLE"
	}
	for i, s := range sessions {
		first := fmt.Sprint(i + 1)
		if c.all {
			first = strings.Join(strings.Fields(s.Project), " ")
		}
		rows = append(rows, first+"\t"+sessionRow(s))
	}
	return c.print(table(rows))
}

func sessionRow(s session.Summary) string {
	if s.Recovered {
		s.Title += " (recovered)"
	}
	return s.ID + "\t" + age(s.Updated) + "\t" + s.Title + stateMark(s.State)
}

func (c *sessionsRun) runShow(ctx context.Context, operands []string) error {
	source, err := c.source(ctx, operands[0])
	if err != nil {
		return err
	}
	if c.json {
		return source.JSON(c.stdout)
	}
	return source.Text(c.stdout)
}

// source opens a session for showing or exporting, and names what was skipped.
func (c *sessionsRun) source(ctx context.Context, name string) (*export.Source, error) {
	ref, err := c.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	store, err := c.store()
	if err != nil {
		return nil, err
	}
	source, err := export.Open(ctx, store, ref)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.ID, err)
	}
	c.warnOfDamage(source.Damage)
	return source, nil
}

func (c *sessionsRun) runSearch(ctx context.Context, operands []string) error {
	text := strings.Join(operands, " ")
	if strings.TrimSpace(text) == "" {
		return badInput("give some text to search for")
	}
	query, err := c.scope(c.all)
	if err != nil {
		return err
	}
	store, err := c.store()
	if err != nil {
		return err
	}
	sessions, err := c.list(ctx, query)
	if err != nil {
		return err
	}
	results, damage, err := search.Searcher{Store: store, Foreign: store.Survey()}.Find(ctx, sessions, text)
	c.warnOfDamage(damage)
	switch {
	case err != nil:
		return err
	case c.json:
		return c.printJSON(results)
	case len(results) == 0 && c.all:
		return c.print("No match in " + countOfSessions(len(sessions)) + ".\n")
	case len(results) == 0:
		return c.print("No match in this folder's " + countOfSessions(len(sessions)) + ". --all searches every folder.\n")
	}
	var lines []string
	for _, result := range results {
		lines = append(lines, strings.ReplaceAll(sessionRow(result.Summary), "\t", "  "))
		for _, match := range result.Matches {
			lines = append(lines, "  "+match.Source+": "+match.Snippet)
		}
		lines = append(lines, "")
	}
	return c.print(termtext.Safe(strings.Join(lines, "\n")))
}

func (c *sessionsRun) runPath(ctx context.Context, operands []string) error {
	log, _, err := c.read(ctx, operands[0])
	if err != nil {
		return err
	}
	return c.printOutcome(log.Summary(), log.Location)
}

// printOutcome prints a value as JSON, or else a line of text.
func (c *sessionsRun) printOutcome(value any, text string) error {
	if c.json {
		return c.printJSON(value)
	}
	return c.print(termtext.Safe(text) + "\n")
}

func (c *sessionsRun) runExport(ctx context.Context, operands []string) error {
	writers := map[string]func(*export.Source, io.Writer) error{
		"markdown": (*export.Source).Markdown, "md": (*export.Source).Markdown, "html": (*export.Source).HTML, "htm": (*export.Source).HTML,
		"jsonl": (*export.Source).JSONL,
	}
	write := writers[strings.ToLower(cmp.Or(c.format, strings.TrimPrefix(filepath.Ext(c.output), ".")))]
	if write == nil && c.format != "" {
		return badInput("there is no format %q; use markdown, html or jsonl", c.format)
	} else if write == nil {
		write = (*export.Source).Markdown
	}
	source, err := c.source(ctx, operands[0])
	if err != nil {
		return err
	}
	if c.output == "-" {
		return write(source, c.stdout)
	}
	if isSameFile(c.output, source.Location) {
		return badInput("%s is the session itself; export to another file", c.output)
	}
	f, err := os.OpenFile(c.output, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(source, f), f.Close())
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c *sessionsRun) runVerify(ctx context.Context, operands []string) error {
	var report struct {
		Sessions int              `json:"sessions"`
		Damage   []session.Damage `json:"damage"`
	}
	for _, name := range operands {
		log, _, err := c.read(ctx, name)
		if err != nil {
			return err
		}
		report.Sessions, report.Damage = report.Sessions+1, append(report.Damage, log.Damage...)
	}
	if len(operands) == 0 {
		var err error
		if report.Sessions, report.Damage, err = c.verifyScope(ctx, c.all); err != nil {
			return err
		}
	}
	slices.SortFunc(report.Damage, func(x, y session.Damage) int {
		return cmp.Or(cmp.Compare(x.Location, y.Location), cmp.Compare(x.Line, y.Line))
	})
	report.Damage = slices.CompactFunc(report.Damage, func(x, y session.Damage) bool { return x.Location == y.Location && x.Line == y.Line })
	var text strings.Builder
	for _, d := range report.Damage {
		if d.Line > 0 {
			d.Location += fmt.Sprint(":", d.Line)
		}
		fmt.Fprintf(&text, "%s: %s\n", d.Location, d.Cause)
	}
	fmt.Fprintf(&text, "Checked %s. Damaged lines or files: %d.", countOfSessions(report.Sessions), len(report.Damage))
	if err := c.printOutcome(report, text.String()); err != nil || len(report.Damage) == 0 {
		return err
	}
	return errors.New("found damage; whatever is whole around it still loads")
}

// verifyScope reads every session of this folder, or of all.
func (a *program) verifyScope(ctx context.Context, all bool) (sessions int, damage []session.Damage, err error) {
	query, err := a.scope(all)
	if err != nil {
		return 0, nil, err
	}
	store, err := a.store()
	if err != nil {
		return 0, nil, err
	}
	query.Everything = true
	listing, err := store.List(ctx, query)
	found := make([][]session.Damage, len(listing.Sessions))
	const maxWorkers = 4 // each holds a whole session
	parallel.Each(ctx, len(found), maxWorkers, func(_ *struct{}, i int) {
		s := listing.Sessions[i]
		if log, err := store.Read(ctx, refOf(s)); err == nil {
			found[i] = log.Damage
		} else if !errors.Is(err, session.ErrNotFound) {
			found[i] = []session.Damage{{Location: s.Location, Cause: err.Error()}}
		}
	})
	return len(found), slices.Concat(append(found, listing.Damage)...), cmp.Or(err, ctx.Err())
}
