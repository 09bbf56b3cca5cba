package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// UndoSetup says where changes are followed. Its paths have their links resolved.
type UndoSetup struct {
	Dirs     []string // the workspace's folders
	Home     string   // Pollux's own, which is left out
	CacheDir string
	// HasSecret reports whether a file has anything in it that would be masked.
	HasSecret func(data []byte) bool
}

// undoState is what a session keeps between turns in order to undo them.
type undoState struct {
	workspace *workspace
	setup     *Setup // that it was made for
	// checked is the conversation that the files were last compared with. Catching up with another process replaces it.
	checked *session.Conversation
	warned  bool // that commands are not followed
}

// undoTurn follows the files while a turn's commands run.
//
// A watch opens with a snapshot before a command and closes with one after it,
// so what the user saves while the model thinks is not taken for the turn's
// work. Commands that follow each other closely share a watch.
type undoTurn struct {
	mu      sync.Mutex
	watches map[string]*watch               // by root; nil while there is none
	latest  map[string]*checkpoint.Snapshot // by root; nil for one that is not followed
	running map[*job]bool                   // the calls that the watches are for
	edits   map[*job][]*session.FileChanges
	jobs    []Job // in the background when the watches opened
	// stop ends the goroutine that keeps open watches company, and pause tells it that no call runs.
	stop, pause chan struct{}
	keeper      sync.WaitGroup
	failure     error // of that goroutine
}

type watch struct {
	before   *checkpoint.Snapshot
	recorded map[string]checkpoint.State
}

const (
	// watchLinger is how long a watch of many files waits for a next command.
	watchLinger = 200 * time.Millisecond
	// A watch leaves a sign of life at every heartbeat. After a kill, changes
	// later than the last one and its grace are not taken to be the command's.
	heartbeat, heartbeatGrace = 250 * time.Millisecond, time.Second
)

// mayChangeFiles reports whether a call may change files that it does not announce.
func (t *Turn) mayChangeFiles(j *job) bool {
	switch {
	case j.approved: // what the user typed is the user's own work
		return false
	case len(j.action.Changes) > 0, j.tool.Name == shellTool && onlyLooks(j.action.Command):
		return t.setup.Hooks != nil // a formatter, perhaps
	}
	return !slices.Contains([]tool.Kind{tool.Think, tool.SwitchMode, tool.Fetch}, j.tool.Kind)
}

// beforeChange records how to undo a call of the turn or of a subagent. The caller syncs.
func (t *Turn) beforeChange(ctx context.Context, j *job) error {
	u, watched := &t.undo, t.mayChangeFiles(j)
	if !watched && len(j.action.Changes) == 0 && !j.approved {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failure != nil {
		return u.failure
	}
	// What commands did so far has to be in the log before this.
	if u.watches != nil && (len(j.action.Changes) > 0 || j.approved) {
		if err := t.closeWatches(ctx, watched || t.commandsRun()); err != nil {
			return err
		}
	}
	if watched {
		if err := t.openWatches(ctx); err != nil {
			return err
		}
		u.running[j] = true
	}
	return t.recordEdits(ctx, j)
}

// commandsRun reports whether a command that the watches are for may still change something.
func (t *Turn) commandsRun() bool {
	return len(t.undo.running) > 0 || slices.ContainsFunc(t.backgroundJobs(), func(job Job) bool {
		return job.Running && !slices.ContainsFunc(t.undo.jobs, func(earlier Job) bool { return earlier.PID == job.PID })
	})
}

func (t *Turn) backgroundJobs() []Job {
	if t.setup.Jobs == nil {
		return nil
	}
	return t.setup.Jobs()
}

func (t *Turn) recordEdits(ctx context.Context, j *job) error {
	u, w := &t.undo, t.workspace()
	for _, change := range j.action.Changes {
		root, path, inside := w.locate(change.Path)
		if !inside {
			if _, own := below(w.Home, change.Path); own {
				continue
			}
			root, path = filepath.Dir(change.Path), filepath.Base(change.Path)
		}
		changes, err := w.vault.SaveEdit(ctx, checkpoint.Edit{Root: root, Path: path, Before: change.Before, After: change.After, Created: change.Created})
		if err != nil {
			return unsavedUnlessEnded(ctx, err)
		}
		w.tracker(root).Cover(path)
		files := &session.FileChanges{Root: root, Difference: checkpoint.Difference{Changes: changes}}
		if err := t.recordFiles(ctx, *files); err != nil {
			return err
		}
		if u.edits == nil {
			u.edits = map[*job][]*session.FileChanges{}
		}
		u.edits[j] = append(u.edits[j], files)
	}
	return nil
}

func unsavedUnlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return unsaved(err)
}

// recordFiles appends a record, and tells an open watch and other sessions of the changes in it.
func (t *Turn) recordFiles(ctx context.Context, files session.FileChanges) error {
	if open := t.undo.watches[files.Root]; open != nil {
		for _, change := range files.Changes {
			open.recorded[change.Path] = change.After
		}
	}
	t.workspace().tracker(files.Root).Announce(files.Changes)
	record, err := t.workspace().newRecord(ctx, files)
	if err != nil {
		return unsavedUnlessEnded(ctx, err)
	}
	return t.append(record)
}

// afterChange runs when such a call has returned, however it went. ctx may have ended.
func (t *Turn) afterChange(ctx context.Context, j *job) error {
	u, ctx := &t.undo, context.WithoutCancel(ctx)
	u.mu.Lock()
	defer u.mu.Unlock()
	if failed := j.err != nil || j.result != nil && j.result.Outcome.Status == session.Interrupted; failed {
		for _, files := range u.edits[j] {
			if err := t.recordUnmade(ctx, files.Root, files.Changes, false); err != nil {
				return err
			}
		}
	}
	delete(u.edits, j)
	if !u.running[j] {
		return nil
	}
	if delete(u.running, j); t.commandsRun() {
		return nil
	}
	entries := 0
	for _, open := range u.watches {
		entries += open.before.Entries()
	}
	if entries <= checkpoint.QuickScan {
		return t.closeWatches(ctx, false)
	}
	select {
	case u.pause <- struct{}{}:
	default:
	}
	return nil
}

// recordUnmade takes back, in the log, those of some recorded changes that were not made.
func (t *Turn) recordUnmade(ctx context.Context, root string, changes []checkpoint.Change, restoring bool) error {
	opposites, err := checkpoint.Unmade(ctx, root, changes, t.editor())
	if err != nil || len(opposites) == 0 {
		return nil //nolint:nilerr // a rewind looks at the files itself
	}
	return t.recordFiles(ctx, session.FileChanges{Root: root, Difference: checkpoint.Difference{Changes: opposites}, Restoring: restoring})
}

// afterChanges runs when the turn's work is over, however it went, before the last sync. ctx may have ended.
func (t *Turn) afterChanges(ctx context.Context) error {
	u := &t.undo
	if u.stop == nil {
		return nil
	}
	close(u.stop)
	u.keeper.Wait()
	u.mu.Lock()
	defer u.mu.Unlock()
	ctx, w := context.WithoutCancel(ctx), t.workspace()
	// After a failure, the next turn needs what the trackers hold to close the watches.
	if err := errors.Join(u.failure, t.closeWatches(ctx, false)); err != nil {
		return err
	}
	for _, root := range w.roots {
		w.tracker(root).Rest()
	}
	_ = os.Remove(t.heartbeatPath())
	if t.commandsRun() {
		return t.recordFiles(ctx, closedWithGap(w.dir, checkpoint.Background))
	}
	return nil
}

// openWatches and closeWatches need t.undo.mu.
func (t *Turn) openWatches(ctx context.Context) error {
	u, w := &t.undo, t.workspace()
	if u.stop == nil {
		u.latest, u.running, u.jobs = map[string]*checkpoint.Snapshot{}, map[*job]bool{}, t.backgroundJobs()
		u.stop, u.pause = make(chan struct{}), make(chan struct{}, 1)
		u.keeper.Go(func() { t.keepWatches(context.WithoutCancel(ctx)) })
	}
	for _, root := range w.roots {
		if earlier, tried := u.latest[root]; u.watches[root] != nil || tried && earlier == nil {
			continue
		}
		snapshot, err := w.tracker(root).Take(ctx, u.latest[root])
		if errors.Is(err, checkpoint.ErrUnfollowed) {
			err = t.giveUp(ctx, root)
		} else if err != nil {
			return unsavedUnlessEnded(ctx, fmt.Errorf("copy the files for undo: %w", err))
		} else {
			err = t.openWatch(ctx, root, snapshot)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Turn) openWatch(ctx context.Context, root string, snapshot *checkpoint.Snapshot) error {
	u := &t.undo
	mark, err := t.workspace().tracker(root).Mark(ctx, snapshot)
	if err != nil {
		return unsavedUnlessEnded(ctx, err)
	}
	if err := t.recordFiles(ctx, session.FileChanges{Root: root, Opens: &mark}); err != nil {
		return err
	}
	if u.watches == nil {
		u.watches = map[string]*watch{}
	}
	u.latest[root], u.watches[root] = snapshot, &watch{before: snapshot, recorded: map[string]checkpoint.State{}}
	return nil
}

// giveUp records that commands are not followed in a folder, and says so once.
func (t *Turn) giveUp(ctx context.Context, root string) error {
	t.undo.latest[root] = nil
	if !t.Session.undo.warned {
		t.Session.undo.warned = true
		t.log.warn("/rewind can undo only edits in " + root + ", because " + checkpoint.Unfollowed.Explain() + ".")
	}
	return t.recordFiles(ctx, closedWithGap(root, checkpoint.Unfollowed))
}

func closedWithGap(root string, reason checkpoint.Reason) session.FileChanges {
	return session.FileChanges{Root: root, Closes: true, Difference: checkpoint.Difference{Gaps: []checkpoint.Gap{{Path: ".", Reason: reason}}}}
}

// closeWatches records what changed. With again, new watches start where these end.
func (t *Turn) closeWatches(ctx context.Context, again bool) error {
	u, w := &t.undo, t.workspace()
	watches := u.watches
	u.watches = nil
	for _, root := range w.roots {
		open := watches[root]
		if open == nil {
			continue
		}
		after, err := t.closeWatch(context.WithoutCancel(ctx), root, checkpoint.Between{Before: open.before, Recorded: open.recorded})
		if u.latest[root] = after; err == nil && again && after != nil {
			err = t.openWatch(ctx, root, after)
		}
		if err != nil {
			u.failure = err // the next turn closes what is still open in the log
			return err
		}
	}
	return nil
}

// closeWatch returns the folder as it is now, or nil if it has grown too large to follow.
func (t *Turn) closeWatch(ctx context.Context, root string, between checkpoint.Between) (after *checkpoint.Snapshot, err error) {
	tracker := t.workspace().tracker(root)
	var difference checkpoint.Difference
	if between.After, err = tracker.Take(ctx, between.Before); errors.Is(err, checkpoint.ErrUnfollowed) {
		return nil, t.recordFiles(ctx, closedWithGap(root, checkpoint.Unfollowed))
	} else if err == nil {
		difference, err = tracker.Compare(ctx, between)
	}
	if err != nil {
		return nil, unsavedUnlessEnded(ctx, fmt.Errorf("copy the changed files for undo: %w", err))
	}
	for _, gap := range difference.Gaps {
		if gap.Reason == checkpoint.RepositoryRemoved {
			t.log.warn("A command deleted or moved the repository " + plainName(filepath.Join(root, gap.Path)) + ", which /rewind cannot bring back.")
		}
	}
	return between.After, t.recordFiles(ctx, session.FileChanges{Root: root, Difference: difference, Closes: true})
}

// keepWatches leaves signs of life, and closes watches that no command has taken up.
func (t *Turn) keepWatches(ctx context.Context) {
	u := &t.undo
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	var idle <-chan time.Time
	for {
		select {
		case <-u.stop:
			return
		case <-u.pause:
			idle = time.After(watchLinger)
		case <-idle:
			u.mu.Lock()
			if !t.commandsRun() {
				_ = t.closeWatches(ctx, false) // it keeps its failure for the turn
			}
			u.mu.Unlock()
		case <-beat.C:
			u.mu.Lock()
			open := u.watches != nil
			u.mu.Unlock()
			// Without it, more of a killed command's changes are taken for conflicts.
			if open && os.MkdirAll(t.workspace().CacheDir, 0o700) == nil {
				_ = os.WriteFile(t.heartbeatPath(), []byte{'\n'}, 0o600)
			}
		}
	}
}

func (t *Turn) heartbeatPath() string {
	return filepath.Join(t.workspace().CacheDir, "alive-"+t.ID())
}
