package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/session"
)

// Rewind says what to take back to how it was before a prompt.
type Rewind struct {
	Prompt       *session.Record
	Conversation bool
	Files        bool
	Force        bool // overwrite what someone else has changed since
}

var (
	// ErrConflict says that nothing was changed, because of the [Restoration.Conflicts].
	ErrConflict = errors.New("some files have changes that this session did not make")
	// ErrNothingToRedo says that no rewind came since the last prompt.
	ErrNothingToRedo = errors.New("there is no rewind to take back")
)

// PlanRewind returns what a rewind would do to the files, and changes none.
func (s *Session) PlanRewind(ctx context.Context, rewind Rewind) (Restoration, error) {
	log, err := startRecording(ctx, s.ledger, nil)
	if err != nil {
		return Restoration{}, err
	}
	log.showErr = session.ErrBusy // there is no client
	t := s.newTurn(log)
	var restoration Restoration
	if err = t.recoverFiles(ctx); err == nil {
		restoration, err = t.PlanRewind(ctx, rewind)
	}
	return restoration, errors.Join(err, log.sync(), log.release())
}

// PlanRewind is [Session.PlanRewind] for a command, which has the session already.
func (t *Turn) PlanRewind(ctx context.Context, rewind Rewind) (Restoration, error) {
	whole, err := t.Whole(ctx)
	if err != nil {
		return Restoration{}, err
	} else if !slices.ContainsFunc(whole.Prompts(), func(r *session.Record) bool { return r.ID == rewind.Prompt.ID }) {
		return Restoration{}, Invalid("that prompt has been rewound already")
	} else if !rewind.Files {
		return Restoration{}, nil
	}
	return t.planUndo(ctx, spanFrom(whole, whole.IndexOf(rewind.Prompt.ID)))
}

func (t *Turn) planUndo(ctx context.Context, records span) (Restoration, error) {
	w := t.workspace()
	history, err := w.history(ctx, records)
	if err != nil {
		return Restoration{}, err
	}
	return w.plan(ctx, history, w.goals(history), t.editor())
}

// Rewind returns what it did to the files, or with [ErrConflict] what it would
// have. The abandoned turns, and what it overwrites, are kept for [Turn.Redo].
func (t *Turn) Rewind(ctx context.Context, rewind Rewind) (Restoration, error) {
	restoration, err := t.PlanRewind(ctx, rewind)
	if err == nil {
		err = t.restore(ctx, restoration, rewind.Force)
	}
	if err != nil {
		return restoration, err
	}
	if !rewind.Conversation {
		return restoration, t.endRestoring(restoration, session.Rewind{}, "The user undid your edits of these files: ")
	}
	done := session.NewNote(session.Note{Rewind: &session.Rewind{To: rewind.Prompt.ID}})
	if err := t.rewind(ctx, rewind.Prompt.ID, done); err != nil {
		return restoration, err
	}
	return restoration, t.log.show(Rewound{rewind.Prompt.Blocks()})
}

// endRestoring tells the model of a change to the files alone.
func (t *Turn) endRestoring(restoration Restoration, done session.Rewind, news string) error {
	if len(restoration.Files) == 0 && !done.Redo {
		return nil
	}
	if err := t.append(session.NewNote(session.Note{Rewind: &done})); err != nil || len(restoration.Files) == 0 {
		return err
	}
	var paths []string
	for _, file := range restoration.Files {
		paths = append(paths, plainName(file.Path))
	}
	return t.log.commit(session.NewHidden(news + strings.Join(firstOf(paths, mostListed), ", ")))
}

// restore carries out a plan, which is durable in the log before any file changes.
func (t *Turn) restore(ctx context.Context, restoration Restoration, force bool) error {
	switch {
	case len(restoration.Files) == 0:
		return nil
	case restoration.foreign:
		return errors.New("nothing was changed: the session's folder is gone, and none of its files is in this one; resume it in a copy of that folder")
	case len(restoration.Conflicts()) > 0 && !force:
		return ErrConflict
	}
	var recorded []*session.FileChanges
	err := restoration.plan.Apply(ctx, func() error {
		for _, root := range t.workspace().roots {
			files := &session.FileChanges{Root: root, Restoring: true}
			for _, step := range restoration.plan.Steps {
				if step.Root == root {
					files.Changes = append(files.Changes, step.Change())
				}
			}
			if len(files.Changes) == 0 {
				continue
			}
			if err := t.recordFiles(ctx, *files); err != nil {
				return err
			}
			recorded = append(recorded, files)
		}
		return t.log.sync()
	})
	if err != nil && len(recorded) > 0 {
		return errors.Join(err, t.abandonRestoring(context.WithoutCancel(ctx), recorded))
	}
	return err
}

// Redo takes back the latest rewind, and reports whether turns came back with the files.
func (t *Turn) Redo(ctx context.Context, force bool) (restoration Restoration, turns bool, err error) {
	whole, err := t.Whole(ctx)
	if err != nil {
		return restoration, false, err
	}
	records := spanFrom(whole, 0)
	if records.from, records.to = lastRewind(records.all); records.to == 0 {
		return restoration, false, ErrNothingToRedo
	}
	if restoration, err = t.planUndo(ctx, records); err == nil {
		err = t.restore(ctx, restoration, force)
	}
	if err != nil {
		return restoration, false, err
	}
	to := records.all[records.to].Note.Rewind.To
	if to == "" {
		return restoration, false, t.endRestoring(restoration, session.Rewind{Redo: true}, "The user brought back your edits of these files: ")
	}
	// The turns are appended anew, so that every reader of the log has them.
	done := session.NewNote(session.Note{Rewind: &session.Rewind{Redo: true}})
	return restoration, true, t.append(append(abandoned(records.all[:records.to], to), done)...)
}

// lastRewind returns where the latest rewind that can be taken back begins, and
// where its note is, or zeros. A new prompt puts an end to all of them.
func lastRewind(all []*session.Record) (from, to int) {
	var stack [][2]int
	seen, start := map[string]bool{}, 0
	for i, r := range all {
		switch {
		case r.StartsTurn() && !seen[r.ID]:
			seen[r.ID], stack, start = true, nil, 0
		case r.Note == nil:
		case r.Note.Files != nil && r.Note.Files.Restoring:
			start = cmp.Or(start, i)
		case r.Note.Rewind == nil || r.Note.Rewind.Failed: // what a failed one did belongs to the next
		case r.Note.Rewind.Redo:
			stack, start = stack[:max(len(stack)-1, 0)], 0
		default:
			stack, start = append(stack, [2]int{cmp.Or(start, i), i}), 0
		}
	}
	if len(stack) == 0 {
		return 0, 0
	}
	return stack[len(stack)-1][0], stack[len(stack)-1][1]
}

// abandoned returns what the conversation lost when, at the end of all, it was rewound to a prompt.
func abandoned(all []*session.Record, prompt string) (records []*session.Record) {
	end := len(all)
	for end > 0 && all[end-1].RewindTo != prompt {
		end--
	}
	before := session.NewConversation(&session.Log{Records: all[:max(end-1, 0)]}).Records()
	from := session.NewConversation(&session.Log{Records: before}).IndexOf(prompt)
	if from < 0 {
		return nil
	}
	for _, r := range before[from:] {
		switch n := r.Note; {
		case n == nil && r.Title != "":
			untitled := *r // or it would outrank a title that was given since
			untitled.Title = ""
			records = append(records, &untitled)
		// A rewind leaves settings in force, and the records of files count wherever they are.
		case n == nil, n.Compaction != nil, n.Withheld != nil, n.Command != nil, n.Prefix != nil, n.Rewritten != nil, n.Delegated != nil, n.Ended != nil:
			records = append(records, r)
		}
	}
	return records
}

func (r Rewind) do(ctx context.Context, t *Turn) (session.Ended, error) {
	restoration, err := t.Rewind(ctx, r)
	if errors.Is(err, ErrConflict) {
		err = errors.New(restoration.Refusal())
	} else if err == nil && r.Files {
		err = t.log.show(Notice{Text: restoration.Report()})
	}
	return session.Ended{Stop: session.EndTurn}, err
}

// Restore brings what a session changed into a folder that is as the session
// found its own. After [ErrConflict] it has changed nothing.
func Restore(ctx context.Context, store session.Store, c *session.Conversation, dir string) (Restoration, error) {
	w := newWorkspace(store, c.Header.ID, dir, UndoSetup{Dirs: []string{dir}})
	records := spanFrom(c, 0)
	records.here = true
	history, err := w.history(ctx, records)
	if err != nil {
		return Restoration{}, err
	}
	if unclosed(records.all) {
		history.gaps = append(history.gaps, checkpoint.Gap{Path: dir, Reason: checkpoint.Interrupted})
	}
	var goals []checkpoint.Goal
	for _, goal := range w.goals(history) {
		if checkpoint.InRepository(goal.Path) { // a hook from another machine would run here
			history.gaps = append(history.gaps, checkpoint.Gap{Path: dir + "/" + goal.Path, Reason: checkpoint.Outside})
		} else {
			goals = append(goals, goal.Reversed())
		}
	}
	history.heads, history.moved = nil, false
	restoration, err := w.plan(ctx, history, goals, nil)
	switch {
	case err != nil:
		return restoration, err
	case len(restoration.Conflicts()) > 0:
		return restoration, ErrConflict
	}
	for _, gap := range restoration.plan.Gaps {
		if gap.Reason == checkpoint.Lost {
			return restoration, fmt.Errorf("nothing was changed, because the store has no copy of %s", w.short(gap.Path))
		}
	}
	return restoration, restoration.plan.Apply(ctx, func() error { return nil })
}

func unclosed(all []*session.Record) (open bool) {
	for _, r := range all {
		if files := filesOf(r); files != nil {
			open = files.Opens != nil || open && !files.Closes
		}
	}
	return open
}
