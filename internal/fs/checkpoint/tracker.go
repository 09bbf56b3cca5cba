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

	repositories sync.Map // *repository by the top of its checkout
	memos        map[string]memo
	unsaved      bool // the memos differ from the cache
}

type limits struct {
	file, copied, entries int64
	ignoredInside         int
	// smallIndex is the size below which files are read. That is about as quick
	// as asking git, and also sees through settings that have changed since.
	smallIndex int64
}

// NewTracker returns a tracker that copies to a vault.
func NewTracker(vault *Vault, o Options) *Tracker {
	t := &Tracker{
		root: o.Root, skip: filepath.ToSlash(o.Skip), cacheDir: o.CacheDir, session: o.Session, edited: map[string]bool{}, vault: vault,
		limits: limits{file: maxFile, copied: maxCopied, entries: maxEntries, ignoredInside: maxIgnoredInside, smallIndex: 64 << 10},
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
	var top *node
	if earlier != nil {
		top = earlier.top
	}
	snapshot, unread, err := t.scan(ctx, top)
	if err != nil {
		t.unfollowed = errors.Is(err, ErrUnfollowed)
		return nil, err
	}
	return snapshot, t.capture(ctx, unread)
}

// Cover follows a file from now on even if git ignores it, as an edit has stored it anyway.
func (t *Tracker) Cover(path string) { t.edited[path] = true }

// Rest frees what only further snapshots in this turn would use, and saves the cache.
func (t *Tracker) Rest() {
	t.repositories.Clear()
	t.unpin()
	t.saveMemos()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
