package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/checkpoint"
	"pollux/internal/session"
)

// workspace relates a session's records of files to the folders that it has now.
type workspace struct {
	UndoSetup
	dir      string   // the session's own folder
	roots    []string // Dirs, without those that lie inside another
	contents session.Contents
	vault    *checkpoint.Vault
	trackers map[string]*checkpoint.Tracker
}

func newWorkspace(store session.Store, id, dir string, setup UndoSetup) *workspace {
	w := &workspace{UndoSetup: setup, dir: dir, contents: session.Contents{Blobs: store.Blobs(), ID: id}, trackers: map[string]*checkpoint.Tracker{}}
	var secrets checkpoint.Store
	if store.Secrets() != nil {
		secrets = session.Contents{Blobs: store.Secrets(), ID: id}
	}
	w.vault = checkpoint.NewVault(w.contents, secrets, setup.HasSecret)
	for _, root := range setup.Dirs {
		if !slices.Contains(w.roots, root) && !slices.ContainsFunc(setup.Dirs, func(outer string) bool { _, ok := below(outer, root); return ok }) {
			w.roots = append(w.roots, root)
		}
	}
	return w
}

// workspace needs t.undo.mu while calls run.
func (t *Turn) workspace() *workspace {
	kept := &t.Session.undo
	if kept.setup != t.setup {
		kept.setup, kept.workspace = t.setup, t.newWorkspace()
	}
	return kept.workspace
}

func (t *Turn) newWorkspace() *workspace {
	return newWorkspace(t.store, t.ID(), Project(t.options.Dir), t.setup.Undo())
}

// editor returns the client's buffers, or nil if it has none.
func (t *Turn) editor() checkpoint.Editor {
	if t.options.Editor.ReadText == nil && t.options.Editor.WriteText == nil {
		return nil
	}
	return t.setup.Files()
}

func (w *workspace) tracker(root string) *checkpoint.Tracker {
	if w.trackers[root] == nil {
		w.trackers[root] = checkpoint.NewTracker(w.vault, checkpoint.Options{Root: root, Skip: w.Home, CacheDir: w.CacheDir, Session: w.contents.ID})
	}
	return w.trackers[root]
}

// below returns a path from a folder that it lies strictly inside.
func below(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && rel != "." && filepath.IsLocal(rel)
}

func (w *workspace) locate(abs string) (root, path string, inside bool) {
	for _, root := range w.roots {
		if path, ok := below(root, abs); ok {
			return root, path, true
		}
	}
	return "", "", false
}

// short returns a path as the user should see it.
func (w *workspace) short(abs string) string {
	if path, ok := below(w.dir, abs); ok {
		return path
	}
	return abs
}

// longestList is the number of changes up to which they are in the log, which every load reads.
const longestList = 100

func (w *workspace) newRecord(ctx context.Context, files session.FileChanges) (*session.Record, error) {
	files.Extra, files.Changes = files.Root != w.dir, checkpoint.Conceal(files.Changes)
	if len(files.Changes)+len(files.Gaps) > longestList {
		key, err := w.contents.PutValue(ctx, files.Difference)
		if err != nil {
			return nil, err
		}
		files.Bulk, files.Difference = key, checkpoint.Difference{}
	}
	return session.NewNote(session.Note{Files: &files}), nil
}

// difference returns what a record says, in full.
func (w *workspace) difference(ctx context.Context, files *session.FileChanges) (checkpoint.Difference, error) {
	difference := files.Difference
	if files.Bulk != "" {
		ok, err := w.contents.GetValue(ctx, files.Bulk, &difference)
		if err != nil {
			return difference, fmt.Errorf("read the list of changed files: %w", err)
		}
		if !ok {
			return checkpoint.Difference{Gaps: []checkpoint.Gap{{Path: ".", Reason: checkpoint.Lost}}}, nil
		}
	}
	difference.Changes = w.vault.Reveal(ctx, difference.Changes)
	return difference, nil
}

// filesOf returns what a record says of files, or nil.
func filesOf(r *session.Record) *session.FileChanges {
	if r.Note == nil {
		return nil
	}
	return r.Note.Files
}

// fileHistory is what some records say of files, in terms of the present workspace.
type fileHistory struct {
	changes map[string][]checkpoint.Change // by root
	// These have absolute paths.
	gaps  []checkpoint.Gap
	heads []MovedHead
	// moved says that some were made in a folder that this one is taken to replace.
	moved bool
}

// span selects records of a log for a [fileHistory].
type span struct {
	header   session.Header
	all      []*session.Record
	from, to int
	// here takes the session's folder to be this one, wherever it was.
	here bool
	// digestsOnly spares rebuilding the contents of edits of format version 1.
	digestsOnly bool
}

func spanFrom(c *session.Conversation, from int) span {
	return span{header: c.Header, all: c.Written(), from: from, to: len(c.Written())}
}

func (w *workspace) history(ctx context.Context, s span) (*fileHistory, error) {
	h := &fileHistory{changes: map[string][]checkpoint.Change{}}
	var edits session.EditReplay
	gone := map[string]bool{}
	for i, r := range s.all[:s.to] {
		files := filesOf(r)
		if r.Note != nil && r.Note.Edit != nil {
			files = edits.Next(s.header, r.Note.Edit, !s.digestsOnly)
		}
		if files == nil || i < s.from {
			continue
		}
		difference, err := w.difference(ctx, files)
		if err != nil {
			return nil, err
		}
		root := files.Root
		if _, known := gone[root]; !known {
			// A folder that was deleted from this one, as a worktree is, has not moved.
			_, inside := below(w.dir, root)
			gone[root] = root != w.dir && (s.here || !inside && !isDir(root))
		}
		if gone[root] && !files.Extra {
			root, h.moved = w.dir, true
		}
		// A fork's header does not say where the edits of format version 1 were made.
		h.moved = h.moved || r.Note.Edit != nil && s.header.ForkedFrom != ""
		if files.Opens != nil {
			w.vault.RememberMark(root, *files.Opens)
		}
		w.add(h, root, difference)
	}
	return h, nil
}

func (w *workspace) add(h *fileHistory, root string, difference checkpoint.Difference) {
	for _, change := range difference.Changes {
		abs := filepath.Join(root, change.Path)
		if now, path, inside := w.locate(abs); inside {
			change.Path = path
			h.changes[now] = append(h.changes[now], change)
			w.vault.Remember(abs, change.Before.Content)
			w.vault.Remember(abs, change.After.Content)
		} else {
			h.gaps = append(h.gaps, checkpoint.Gap{Path: abs, Reason: checkpoint.Outside})
		}
	}
	for _, gap := range difference.Gaps {
		abs := filepath.Join(root, gap.Path)
		if strings.HasSuffix(gap.Path, "/") {
			abs += "/"
		}
		h.gaps = append(h.gaps, checkpoint.Gap{Path: abs, Reason: gap.Reason})
	}
	for _, move := range difference.Heads {
		move.Path = filepath.Join(root, move.Path)
		if i := slices.IndexFunc(h.heads, func(earlier MovedHead) bool { return earlier.Path == move.Path }); i >= 0 {
			h.heads[i].Interleaved = h.heads[i].Interleaved || h.heads[i].To != move.From
			h.heads[i].To = move.To
		} else {
			h.heads = append(h.heads, MovedHead{HeadMove: move})
		}
	}
}

// goals returns what undoes the history.
func (w *workspace) goals(h *fileHistory) (goals []checkpoint.Goal) {
	for _, root := range w.roots {
		goals = append(goals, checkpoint.Fold(root, h.changes[root])...)
	}
	return goals
}
