package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// WorktreesDir is where a repository's checkout has the worktrees of sessions.
const WorktreesDir = ".gemini/worktrees"

// QuickScan is the number of entries up to which a snapshot costs next to nothing.
const QuickScan = 5000

// ErrUnfollowed says that a folder is too large to follow.
var ErrUnfollowed = errors.New(Unfollowed.Explain())

// Options describe what a [Tracker] follows.
type Options struct {
	Root string // absolute, with links resolved
	// Skip is a folder to leave out, such as the store's own.
	Skip string
	// CacheDir is shared by all the trackers of a user. Without its files they are slower and know less.
	CacheDir string
	Session  string // on whose behalf
}

// Tracker takes snapshots of a folder. Its methods are called one at a time.
type Tracker struct {
	root, skip, cacheDir, session string
	vault                         *Vault
	limits                        limits
	unfollowed                    bool
	edited                        map[string]bool

	repositories sync.Map  // *repository by the top of its checkout
	notifier     *notifier // set from when a scan has found many files until the turn ends
	latest       *Snapshot // the one that the notifier reports changes to
	memos        map[string]memo
	unsaved      int64 // what the memos that the cache lacks would spare, in bytes to read
}

type limits struct {
	file, copied, entries int64
	ignoredInside         int
	// smallIndex is the size below which files are read. That is about as quick
	// as asking git, and also sees through settings that have changed since.
	smallIndex int64
	// quickScan is the number of entries up to which looking at all costs less than being notified.
	quickScan int64
}

// NewTracker returns a tracker that copies to a vault.
func NewTracker(vault *Vault, o Options) *Tracker {
	t := &Tracker{
		root: o.Root, skip: filepath.ToSlash(o.Skip), cacheDir: o.CacheDir, session: o.Session, edited: map[string]bool{}, vault: vault,
		limits: limits{file: maxFile, copied: maxCopied, entries: maxEntries, ignoredInside: maxIgnoredInside, smallIndex: 64 << 10, quickScan: QuickScan},
	}
	// Other programs write there all the time, and it holds everything private.
	if home, err := os.UserHomeDir(); err == nil {
		home, _ = filepath.EvalSymlinks(home)
		t.unfollowed = home != "" && within(o.Root, home)
	}
	return t
}

// Snapshot is a folder at one time. Every covered file in it is in git or in the vault.
type Snapshot struct {
	top     *node
	taken   time.Time
	entries int
	writes  int64 // how much had been announced
	// recovered says that it comes from a [Mark], which has no stamps.
	recovered bool
}

// Entries returns how many files and folders a snapshot had to look at.
func (s *Snapshot) Entries() int { return s.entries }

// Take returns the folder as it is now, or [ErrUnfollowed]. An earlier snapshot, if any, makes that quicker.
func (t *Tracker) Take(ctx context.Context, earlier *Snapshot) (*Snapshot, error) {
	if t.unfollowed {
		return nil, ErrUnfollowed
	}
	quiet := t.quietFolders(earlier)
	snapshot, found, err := t.scan(ctx, earlier, quiet)
	// A file with several names may also be in a folder that was passed over.
	if err == nil && len(quiet) > 0 && found.newLink.Load() {
		snapshot, found, err = t.scan(ctx, earlier, nil)
	}
	if err == nil {
		err = t.capture(ctx, found.unread)
	}
	if t.unfollowed = errors.Is(err, ErrUnfollowed); err != nil {
		return nil, err
	}
	if t.notifier != nil {
		t.latest = snapshot
	}
	return snapshot, nil
}

// quietFolders returns those of the latest snapshot in and below which nothing has happened since.
func (t *Tracker) quietFolders(earlier *Snapshot) map[*folder]bool {
	latest := t.latest
	if t.latest = nil; t.notifier == nil {
		return nil
	}
	written, ok := t.notifier.written()
	if !ok || earlier == nil || earlier != latest || t.indexChanged() {
		return nil
	}
	quiet := map[*folder]bool{}
	var visit func(f *folder) bool
	visit = func(f *folder) bool {
		all := f.watch != 0 && !written[f.watch] && !f.opaque && f.head == nil
		for i := range f.entries {
			// A write under another name is reported to another folder.
			n := &f.entries[i]
			all = (n.folder == nil || visit(n.folder)) && (!n.Linked || n.gap != "") && all
		}
		quiet[f] = all
		return all
	}
	visit(earlier.top.folder)
	return quiet
}

// Cover follows a file from now on even if git ignores it, as an edit has stored it anyway.
func (t *Tracker) Cover(path string) { t.edited[path] = true }

// Rest frees what only further snapshots in this turn would use, and saves the cache.
func (t *Tracker) Rest() {
	t.repositories.Clear()
	t.unpin()
	if t.notifier != nil {
		t.notifier.close()
		t.notifier, t.latest = nil, nil
	}
	t.saveMemos()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
