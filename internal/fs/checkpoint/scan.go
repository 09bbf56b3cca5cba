package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pollux/internal/fs/ignore"
	"pollux/internal/guard/secret"
)

// stamp is what the file system says of an entry. No program can set Changed,
// so a stamp differs also after a write that keeps the size and the time.
type stamp struct {
	Mode              fs.FileMode
	Linked            bool // it is a file with more than one name
	Size              int64
	Modified, Changed int64 // Unix nanoseconds
	Inode             uint64
}

func (s stamp) latest() int64 {
	if s.Changed == 0 {
		return s.Modified
	}
	return s.Changed
}

// racyAt reports whether a write just after now could leave the stamp as it is,
// because the file system's clock moves in ticks.
func (s stamp) racyAt(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.latest() >= now.Add(-tick).UnixNano()
}

// node is an entry of a folder in a snapshot.
type node struct {
	name string
	stamp
	racy bool
	gap  Reason // why it is not covered, if it is not
	// A covered file has one of object and saved, and a link has saved.
	object string // the raw name of the git object with exactly its bytes
	saved  *State
	folder *folder
}

type folder struct {
	entries []node // by name
	// opaque says that the entries are not known.
	opaque  bool
	partial bool   // an entry was left out on purpose
	watch   int32  // see [notifier.watch]
	objects string // where the objects of its files are
	head    *Head  // if it is a repository's top
}

func (f *folder) find(name string) *node {
	if f == nil {
		return nil
	}
	if i, ok := slices.BinarySearchFunc(f.entries, name, func(n node, name string) int { return strings.Compare(n.name, name) }); ok {
		return &f.entries[i]
	}
	return nil
}

// place is what a folder inherits from those above it.
type place struct {
	path     string              // "" or ending in a slash
	rules    func() ignore.Rules // only untracked files need them
	repo     *repository
	tracked  tracked
	doubtful bool // see [repository]
	// ignoredLeft counts down the entries of the ignored folder that this is in, if any.
	ignoredLeft *int
}

// unread is a file or link whose stamp does not vouch for its content.
type unread struct {
	path   string
	node   *node
	object string // what git has for that path, if anything
}

// scan stamps every entry below a root, on all cores.
type scan struct {
	*Tracker
	ctx     context.Context
	base    string // the root, as package ignore spells it
	started time.Time
	slots   chan struct{} // more than there are cores, so that none waits for a small folder to be handed out
	workers sync.WaitGroup

	quiet         map[*folder]bool // see [Tracker.quietFolders]
	many          bool             // entries are expected
	startNotifier func() *notifier

	entries, ignored atomic.Int64
	newLink          atomic.Bool // a file with more than one name has changed

	mu     sync.Mutex
	unread []unread
}

// scan takes from an earlier snapshot, if there is one, the quiet folders and the listings that cannot have changed.
func (t *Tracker) scan(ctx context.Context, earlier *Snapshot, quiet map[*folder]bool) (*Snapshot, *scan, error) {
	s := &scan{Tracker: t, ctx: ctx, quiet: quiet, started: time.Now(), slots: make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
	if earlier == nil {
		earlier = new(Snapshot)
	}
	s.startNotifier = sync.OnceValue(func() *notifier {
		if t.notifier == nil {
			t.notifier = newNotifier()
		}
		return t.notifier
	})
	s.many = int64(earlier.entries) > t.limits.quickScan
	writes := t.writesSize()
	s.base = strings.TrimSuffix(filepath.ToSlash(t.root), "/") + "/"
	top := &node{stamp: stamp{Mode: fs.ModeDir}, racy: true, folder: new(folder)}
	d, err := openTop(t.root)
	if err == nil {
		s.slots <- struct{}{}
		s.folder(d, top, earlier.top, s.surroundings(top.folder))
		<-s.slots
		s.workers.Wait()
	} else if !errors.Is(err, fs.ErrNotExist) {
		top.gap, top.folder.opaque = Unreadable, true
	}
	if s.entries.Load() > t.limits.entries {
		return nil, nil, ErrUnfollowed
	}
	entries := max(earlier.entries, int(s.entries.Load()+s.ignored.Load()))
	return &Snapshot{top: top, taken: s.started, writes: writes, entries: entries}, s, ctx.Err()
}

// surroundings returns what the root inherits from a repository above it.
func (s *scan) surroundings(root *folder) place {
	at := place{rules: sync.OnceValue(func() ignore.Rules {
		rules, _ := ignore.Above(s.base, s.base, ignore.Options{NoGemini: true})
		return rules
	})}
	top := checkoutAround(s.root)
	if top == "" || top == s.root {
		return at
	}
	s.enterRepository(&at, root, top)
	path, _ := filepath.Rel(top, s.root)
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		at.doubtful = at.doubtful || attributesConvert(filepath.Join(top, ".gitattributes"))
		top, at.tracked = filepath.Join(top, name), at.tracked.below(name)
	}
	return at
}

func (s *scan) enterRepository(at *place, f *folder, top string) {
	f.head, at.repo, at.tracked = readHead(top), s.openRepository(s.ctx, top), tracked{}
	if at.repo != nil {
		at.tracked.entries, at.doubtful = at.repo.entries, at.doubtful || at.repo.doubtful
	}
}

// folder fills in n, and closes d. was is the node of that path in the earlier tree.
func (s *scan) folder(d dir, n, was *node, at place) {
	defer d.close()
	var before *folder
	if was != nil {
		before = was.folder
	}
	n.folder.watch = s.watch(d, before, at) // first, so that no later write is missed
	names, err := list(d, n, was)
	if err != nil {
		n.gap, n.folder.opaque = Unreadable, true
		return
	}
	if !s.admit(len(names), at) {
		return
	}
	at = s.enter(n.folder, at, names)
	var unread []unread
	nextTracked := 0
	n.folder.entries = make([]node, 0, len(names))
	for _, name := range names {
		stamp, err := d.stat(name)
		if name == ".git" || errors.Is(err, fs.ErrNotExist) || stamp.Mode.IsDir() && s.base+at.path+name == s.skip {
			n.folder.partial = true
			continue
		}
		n.folder.entries = append(n.folder.entries, node{name: name, stamp: stamp, racy: stamp.racyAt(s.started)})
		entry := &n.folder.entries[len(n.folder.entries)-1]
		if stamp.Linked && before.find(name).differsFrom(stamp) {
			s.newLink.Store(true)
		}
		switch {
		case err != nil:
			entry.gap = Unreadable
		case stamp.Mode.IsDir():
			s.subfolder(d, entry, before.find(name), at)
		default:
			if file, ok := s.file(entry, at.tracked.file(name, &nextTracked), before, at); ok {
				unread = append(unread, file)
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = append(s.unread, unread...)
}

func (n *node) differsFrom(s stamp) bool { return n == nil || n.stamp != s || n.racy }

func (s *scan) watch(d dir, before *folder, at place) int32 {
	seen := s.entries.Load() + s.ignored.Load()
	if at.repo != nil {
		seen = max(seen, int64(len(at.repo.entries)))
	}
	if !s.many && seen <= s.limits.quickScan || s.startNotifier() == nil {
		return 0
	}
	return s.notifier.watch(d, before != nil && before.watch != 0)
}

func list(d dir, n, was *node) ([]string, error) {
	if was.differsFrom(n.stamp) || was.folder.opaque || was.folder.partial || was.folder.watch != n.folder.watch {
		names, err := d.names()
		slices.Sort(names)
		return names, err
	}
	names := make([]string, len(was.folder.entries))
	for i := range names {
		names[i] = was.folder.entries[i].name
	}
	return names, nil
}

// admit counts a folder's entries, and reports whether they are within the limits.
func (s *scan) admit(count int, at place) bool {
	if at.ignoredLeft == nil {
		return s.entries.Add(int64(count)) <= s.limits.entries && s.ctx.Err() == nil
	}
	if *at.ignoredLeft -= count; *at.ignoredLeft >= 0 && s.ignored.Add(int64(count)) > maxIgnored {
		*at.ignoredLeft = -1
	}
	return *at.ignoredLeft >= 0 && s.ctx.Err() == nil
}

// enter adds what a folder's own files say to what it inherits.
func (s *scan) enter(f *folder, at place, names []string) place {
	has := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	if at.ignoredLeft != nil {
		if has(".git") && exists(filepath.Join(s.root, at.path, ".git", "HEAD")) {
			f.head = new(Head) // only its loss is told
		}
		return at
	}
	if has(".git") {
		s.enterRepository(&at, f, filepath.Join(s.root, at.path))
	}
	if at.repo != nil {
		f.objects = at.repo.objects
		at.doubtful = at.doubtful || has(".gitattributes") && attributesConvert(filepath.Join(s.root, at.path, ".gitattributes"))
	}
	outer, path := at.rules, at.path
	at.rules = sync.OnceValue(func() ignore.Rules { return outer().Enter(s.base+path, has) })
	return at
}

// ignores keeps covering what was covered, so that a new rule hides no change.
func (s *scan) ignores(at place, name string, was *node) bool {
	return (was == nil || was.gap != "") && (at.ignoredLeft != nil || at.rules().HiddenBy(s.base+at.path+name) != "")
}

func (s *scan) subfolder(parent dir, n, was *node, at place) {
	if was != nil && was.stamp == n.stamp && s.quiet[was.folder] {
		n.gap, n.folder = was.gap, was.folder
		return
	}
	n.folder = new(folder)
	inside := at
	inside.path, inside.tracked = at.path+n.name+"/", at.tracked.below(n.name)
	// Other sessions work in the worktrees, at the same time.
	if strings.HasSuffix("/"+inside.path, "/"+WorktreesDir+"/") || len(inside.tracked.entries) == 0 && s.ignores(at, n.name+"/", was) {
		n.gap = Ignored
	}
	if was != nil && was.gap == Unwatched {
		n.gap, n.folder.opaque = Unwatched, true
		return
	}
	d, err := parent.open(n.name)
	switch {
	case err != nil:
		n.gap, n.folder.opaque = Unreadable, true
	case n.gap == Ignored && at.ignoredLeft == nil:
		inside.ignoredLeft = new(s.limits.ignoredInside)
		s.spawn(func() {
			if s.folder(d, n, was, inside); *inside.ignoredLeft < 0 {
				n.gap, n.folder = Unwatched, &folder{opaque: true}
			}
		})
	case at.ignoredLeft != nil: // its count is for one goroutine
		s.folder(d, n, was, inside)
	default:
		s.spawn(func() { s.folder(d, n, was, inside) })
	}
}

// spawn does work beside the caller if there is a slot, and else at once.
func (s *scan) spawn(work func()) {
	select {
	case s.slots <- struct{}{}:
		s.workers.Go(func() {
			work()
			<-s.slots
		})
	default:
		work()
	}
}

// file judges an entry that is no folder, and returns it if it has to be read.
func (s *scan) file(n *node, entry *indexEntry, before *folder, at place) (unread, bool) {
	isLink := n.Mode&fs.ModeSymlink != 0
	switch {
	// An ignored .env is the one file that no build and no download brings back.
	case entry == nil && s.ignores(at, n.name, before.find(n.name)) && !s.edited[at.path+n.name] && (at.ignoredLeft != nil || !secret.IsFile(s.base+at.path+n.name)):
		n.gap = Ignored
	case !isLink && !n.Mode.IsRegular():
		n.gap = NotRegular
	case n.Size > s.limits.file:
		n.gap = TooLarge
	case entry == nil || isLink:
		return unread{path: at.path + n.name, node: n}, true
	// A file as new as the index may have been written again within the same tick.
	case at.doubtful || !entry.matches(n.stamp) || n.latest() >= at.repo.index.Modified:
		return unread{path: at.path + n.name, node: n, object: entry.object()}, true
	default:
		n.object, n.racy = entry.object(), false
	}
	return unread{}, false
}
