package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"pollux/internal/session"
)

const latest = "latest"

var errNoLatest = badInput("this folder has no session yet")

// projectSessions returns this folder's sessions in the order that numbers them: oldest first.
func (a *program) projectSessions(ctx context.Context) ([]session.Summary, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	sessions, err := a.list(ctx, session.Query{Project: dir})
	slices.SortFunc(sessions, func(x, y session.Summary) int { return cmp.Or(x.Started.Compare(y.Started), cmp.Compare(x.ID, y.ID)) })
	return sessions, err
}

// list queries the store, and names what it had to skip.
func (a *program) list(ctx context.Context, query session.Query) ([]session.Summary, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	listing, err := store.List(ctx, query)
	a.warnOfDamage(listing.Damage)
	return listing.Sessions, err
}

func (a *program) warnOfDamage(damage []session.Damage) {
	for _, d := range damage {
		a.warn(d.String())
	}
}

// resolve finds the session that a user means: the one of this folder used
// last, an index in its listing, an id from any folder, or the start of one.
func (a *program) resolve(ctx context.Context, name string) (session.Ref, error) {
	return a.resolveWith(ctx, name, func(id string) bool {
		// job-1 is another name than job-12, not a short form of it.
		return isGenerated(id) || !isDigit(name[len(name)-1]) || !isDigit(id[len(name)])
	})
}

// resolveFlag is resolve for the flags that scripts use with names of their
// own, where a name that is gone must not match a longer one.
func (a *program) resolveFlag(ctx context.Context, name string) (session.Ref, error) {
	return a.resolveWith(ctx, name, func(id string) bool { return isGenerated(id) && len(name) >= shortestPrefix })
}

func isGenerated(id string) bool { return uuid.Validate(id) == nil }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// resolveWith takes name for a prefix only of the longer ids that abbreviates accepts.
func (a *program) resolveWith(ctx context.Context, name string, abbreviates func(id string) bool) (session.Ref, error) {
	dir, err := a.dir()
	if err != nil {
		return session.Ref{}, err
	}
	ref := session.Ref{ID: name, Project: dir}
	if name == latest {
		sessions, err := a.list(ctx, session.Query{Project: dir, Limit: 1})
		if err != nil || len(sessions) == 0 {
			return ref, cmp.Or(err, errNoLatest)
		}
		return session.Ref{ID: sessions[0].ID, Project: dir}, nil
	}
	index, notIndex := strconv.Atoi(name)
	if notIndex == nil {
		sessions, err := a.projectSessions(ctx)
		if err != nil {
			return ref, err
		}
		if index >= 1 && index <= len(sessions) && name[0] != '0' {
			return session.Ref{ID: sessions[index-1].ID, Project: dir}, nil
		}
	}
	if isGenerated(name) {
		return ref, nil // it is no prefix, and whoever opens it finds out if it exists
	}
	store, err := a.store()
	if err != nil {
		return ref, err
	}
	if _, err := session.Scan(ctx, store, ref, func(*session.Record) error { return io.EOF }); errors.Is(err, io.EOF) {
		return ref, nil // it has a record, so it exists
	} else if !errors.Is(err, session.ErrNotFound) {
		return ref, err
	}
	// A mistyped index must not pick, and perhaps delete, a session by its first digits.
	if notIndex == nil && len(name) < shortestNumericPrefix {
		return ref, badInput("there is no session number %s in this folder; pollux --list-sessions numbers them", name)
	}
	return a.resolvePrefix(ctx, name, abbreviates)
}

const (
	shortestPrefix        = 4
	shortestNumericPrefix = 6
)

func (a *program) resolvePrefix(ctx context.Context, prefix string, abbreviates func(id string) bool) (session.Ref, error) {
	sessions, err := a.list(ctx, session.Query{})
	if err != nil {
		return session.Ref{}, err
	}
	sessions = slices.DeleteFunc(sessions, func(s session.Summary) bool {
		return prefix == "" || !strings.HasPrefix(s.ID, prefix) || s.ID != prefix && !abbreviates(s.ID)
	})
	switch len(sessions) {
	case 0:
		return session.Ref{}, fmt.Errorf("%w: %q; pollux sessions list --all shows them all", session.ErrNotFound, prefix)
	case 1:
		return session.Ref{ID: sessions[0].ID, Project: sessions[0].Project}, nil
	}
	const shown = 20
	var matches strings.Builder
	for _, s := range sessions[:min(len(sessions), shown)] {
		fmt.Fprintf(&matches, "\n  %s  %s", s.ID, s.Title)
	}
	return session.Ref{}, badInput("%d sessions start with %q; give more of the id:%s", len(sessions), prefix, &matches)
}
