package agent

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/llm"
	"pollux/internal/session"
)

// beforeChanges runs when a turn has the session, before its input is saved.
func (t *Turn) beforeChanges(ctx context.Context) error {
	if err := t.recoverFiles(ctx); err != nil {
		return err
	}
	conversation := view(t.ledger, func(c *session.Conversation) *session.Conversation { return c })
	if t.Session.undo.checked == conversation {
		return nil
	}
	if !t.Unfinished() { // or the model cannot be told yet
		t.Session.undo.checked = conversation
	}
	return t.checkFiles(ctx)
}

// unsettled returns where the watches that are still open began, by root, and what an unfinished rewind set out to do.
func unsettled(all []*session.Record) (open map[string]int, restoring []*session.FileChanges) {
	open = map[string]int{}
	for i, r := range all {
		switch files := filesOf(r); {
		case r.Note != nil && r.Note.Rewind != nil:
			restoring = nil
		case files == nil:
		case files.Opens != nil:
			open[files.Root] = i
		case files.Closes:
			delete(open, files.Root)
		case files.Restoring:
			restoring = append(restoring, files)
		}
	}
	return open, restoring
}

// recoverFiles completes the records that a killed process left.
func (t *Turn) recoverFiles(ctx context.Context) error {
	all := view(t.ledger, (*session.Conversation).Written)
	open, restoring := unsettled(all)
	for _, root := range slices.Sorted(maps.Keys(open)) {
		if err := t.recoverWatch(ctx, root, all[open[root]:]); err != nil {
			return err
		}
	}
	if len(open) > 0 {
		_ = os.Remove(t.heartbeatPath())
	}
	if len(restoring) == 0 {
		return nil
	}
	t.log.warn("A rewind was interrupted, so only some files may have been restored. Give the command again to finish it.")
	return t.abandonRestoring(ctx, restoring)
}

// recoverWatch closes the watch that the first of some records opened.
func (t *Turn) recoverWatch(ctx context.Context, root string, records []*session.Record) error {
	w := t.workspace()
	if !slices.Contains(w.roots, root) {
		return t.recordFiles(ctx, closedWithGap(root, checkpoint.Interrupted))
	}
	before, err := w.tracker(root).Recover(ctx, *filesOf(records[0]).Opens)
	if errors.Is(err, checkpoint.ErrLost) {
		return t.recordFiles(ctx, closedWithGap(root, checkpoint.Interrupted))
	} else if err != nil {
		return err
	}
	between := checkpoint.Between{Before: before, Recorded: map[string]checkpoint.State{}, Killed: records[0].Time}
	for _, r := range records[1:] {
		if files := filesOf(r); files != nil && files.Root == root {
			for _, change := range w.vault.Reveal(ctx, files.Changes) {
				between.Recorded[change.Path] = change.After
			}
		}
	}
	if info, err := os.Stat(t.heartbeatPath()); err == nil && info.ModTime().After(between.Killed) {
		between.Killed = info.ModTime()
	}
	between.Killed = between.Killed.Add(heartbeatGrace)
	if _, err = t.closeWatch(ctx, root, between); err == nil {
		w.tracker(root).Rest()
	}
	return err
}

// abandonRestoring records how far a rewind came.
func (t *Turn) abandonRestoring(ctx context.Context, records []*session.FileChanges) error {
	for _, files := range records {
		difference, err := t.workspace().difference(ctx, files)
		if err == nil {
			err = t.recordUnmade(ctx, files.Root, difference.Changes, true)
		}
		if err != nil {
			return err
		}
	}
	return t.append(session.NewNote(session.Note{Rewind: &session.Rewind{Failed: true}}))
}

// checkFiles tells the user and the model of files that are not as the session left them.
func (t *Turn) checkFiles(ctx context.Context) error {
	all := view(t.ledger, func(c *session.Conversation) span { return spanFrom(c, 0) })
	if !slices.ContainsFunc(all.all, changesFiles) {
		return nil
	}
	w := t.workspace()
	all.digestsOnly, all.here = true, true
	history, err := w.history(ctx, all)
	if err != nil || t.Unfinished() { // then no message may come between a call and its result
		return err
	}
	var paths []string
	for _, root := range w.roots {
		expected := map[string]checkpoint.State{}
		for _, change := range slices.Backward(history.changes[root]) {
			if change.Edited {
				w.tracker(root).Cover(change.Path)
			}
			if _, later := expected[change.Path]; !later && len(expected) < session.FilesKnown {
				expected[change.Path] = change.After
			}
		}
		differing, _ := checkpoint.Differing(ctx, root, w.tracker(root).Unvouched(expected), t.editor()) // the tools report a folder that cannot be opened
		for _, change := range differing {
			if change.Before.Kind != checkpoint.Folder && change.After.Kind != checkpoint.Folder {
				paths = append(paths, plainName(w.short(filepath.Join(root, change.Path))))
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return t.tellOfDifferences(strings.Join(firstOf(paths, 20), ", "))
}

func changesFiles(r *session.Record) bool {
	return r.Note != nil && (r.Note.Edit != nil || r.Note.Files != nil && (len(r.Note.Files.Changes) > 0 || r.Note.Files.Bulk != ""))
}

func (t *Turn) tellOfDifferences(paths string) error {
	message := session.NewHidden("These files differ from how this session left them, so read them again before you rely on them: " + paths)
	for _, r := range slices.Backward(t.Records()) {
		if changesFiles(r) {
			break
		} else if r.Hidden && llm.Text(r.Content) == llm.Text(message.Content) {
			return nil
		}
	}
	t.log.warn("These files differ from how the session left them: " + paths + ". In a fresh checkout, `pollux sessions restore " + t.ID() + "` brings its changes.")
	return t.log.commit(message)
}
