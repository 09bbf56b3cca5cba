package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/session"
)

// Rewind says what to take back to how it was before a prompt.
type Rewind struct {
	Prompt       *session.Record
	Conversation bool
	Files        bool
	Force        bool // overwrite what someone else has changed since
}

// ConflictError lists the files that a rewind would take someone else's changes from.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return "changed since Pollux edited them: " + strings.Join(e.Paths, ", ")
}

// Rewind returns the files that it restored. After a [*ConflictError] it has
// changed nothing. The abandoned turns, and what it overwrites, stay in the log.
func (t *Turn) Rewind(ctx context.Context, rewind Rewind) (restored []string, err error) {
	if rewind.Files {
		if restored, err = t.restoreFiles(ctx, rewind); err != nil {
			return restored, err
		}
	}
	if !rewind.Conversation {
		if len(restored) > 0 {
			err = t.log.commit(session.NewHidden("The user undid your edits of these files: " + strings.Join(restored, ", ")))
		}
		return restored, err
	}
	if err := t.append(&session.Record{RewindTo: rewind.Prompt.ID}); err != nil {
		return restored, err
	}
	return restored, t.log.show(Rewound{rewind.Prompt.Blocks()})
}

func (t *Turn) restoreFiles(ctx context.Context, rewind Rewind) (restored []string, err error) {
	var needed []*session.Restoration
	var edits []*session.Record
	conflict := new(ConflictError)
	for _, r := range view(t.ledger, func(c *session.Conversation) []*session.Restoration { return c.Restorations(rewind.Prompt.ID) }) {
		if !filepath.IsAbs(r.Path) {
			r.Path = filepath.Join(Project(t.options.Dir), filepath.FromSlash(r.Path))
		}
		if r.Lost {
			return nil, fmt.Errorf("the log's copy of %s is damaged, so no file was restored", r.Path)
		}
		data, err := t.setup.Files().Read(ctx, r.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("no file was restored: %w", err)
		}
		now := session.FileState{Data: data, Exists: err == nil}
		if now.Digest() == r.Want.Digest() {
			continue
		}
		if r.Mixed || !slices.Contains(r.Ours, now.Digest()) {
			conflict.Paths = append(conflict.Paths, r.Path)
		}
		needed, edits = append(needed, r), append(edits, t.newEdit(r.Path, now, r.Want))
	}
	if len(conflict.Paths) > 0 && !rewind.Force {
		return nil, conflict
	}
	if err := cmp.Or(t.append(edits...), t.log.sync()); err != nil {
		return nil, err
	}
	for _, r := range needed {
		if r.Want.Exists {
			err = t.setup.Files().Write(ctx, r.Path, r.Want.Data)
		} else {
			err = t.setup.Files().Remove(r.Path)
		}
		if err != nil {
			return restored, fmt.Errorf("restored %d of %d files: %w", len(restored), len(needed), err)
		}
		restored = append(restored, r.Path)
	}
	return restored, nil
}

// newEdit names a file from the project's folder, so that it is found after a move.
func (s *Session) newEdit(path string, before, after session.FileState) *session.Record {
	if rel, err := filepath.Rel(Project(s.options.Dir), path); err == nil && filepath.IsLocal(rel) {
		path = filepath.ToSlash(rel)
	}
	return view(s.ledger, func(c *session.Conversation) *session.Record { return c.NewEdit(path, before, after) })
}

func (r Rewind) do(ctx context.Context, t *Turn) (session.Ended, error) {
	restored, err := t.Rewind(ctx, r)
	if err == nil && r.Files {
		err = t.log.show(Notice{Text: "Restored: " + cmp.Or(strings.Join(restored, ", "), "no file needed it")})
	}
	return session.Ended{Stop: session.EndTurn}, err
}
