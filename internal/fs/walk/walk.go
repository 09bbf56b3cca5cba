// Package walk searches a tree on all cores, with results that do not depend
// on timing. It follows no symbolic link and never enters .git.
package walk

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"pollux/internal/fs/ignore"
)

// batchSize is how many files of one folder a worker takes at a time.
const batchSize = 32

// Tree is a folder to search, or a single file.
type Tree struct {
	Top    string // the absolute folder that nothing may lead out of
	Start  string // from Top; "." for Top itself
	IsFile bool
	Ignore ignore.Options
	// Keep, if set, narrows the search. It is given each [Entry.Path], and a
	// folder that it refuses is not entered.
	Keep func(path string) bool
	// Shallow has no folder below Start entered.
	Shallow bool
}

// Entry is a file, link or folder in a tree.
type Entry struct {
	Path string // from the folder where the search starts, with slashes; a folder's ends in one
	Type fs.FileMode

	name   string // as in Path
	parent *folder
}

// Open opens a regular file. It may be called only during the entry's visit.
func (e *Entry) Open() (io.ReadCloser, error) { return e.parent.dir.openFile(e.name) }

// Visitor appends what it finds in an entry to found.
type Visitor[T any] func(e *Entry, found []T) ([]T, error)

// Result is the outcome of a search.
type Result[T any] struct {
	Found      []T  // in the byte order of their entries' paths, which is git's order
	More       bool // there were more than the limit
	Unreadable int  // files and folders that were passed over
	Ignored    int  // files and folders that rules hid; 0 if More
}

// HiddenError says that the start of a search is ignored.
type HiddenError struct{ Source string }

func (e *HiddenError) Error() string { return "ignored by " + e.Source }

// Collect returns the first limit things that the visitors find, and skips
// every part of the tree that can no longer be among them. Each worker gets a
// visitor of its own. If ctx ends, its error comes with what was found so far.
func Collect[T any](ctx context.Context, tree Tree, limit int, newVisitor func() Visitor[T]) (Result[T], error) {
	w := &walker{Tree: tree}
	w.wake.L = &w.mu
	if err := w.begin(); err != nil {
		return Result[T]{}, err
	}
	first := firsts[T]{limit: limit + 1}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			visit := newVisitor()
			var found []T
			w.work(ctx, func(e *Entry) (err error) {
				if found, err = visit(e, found[:0]); len(found) > 0 {
					first.add(e.Path, found, &w.cutoff)
				}
				return err
			})
		})
	}
	workers.Wait()
	result := Result[T]{Found: first.items[:min(limit, len(first.items))], More: len(first.items) > limit}
	// How far the workers got beyond the cutoff is a matter of timing.
	if !result.More {
		result.Ignored = int(w.ignored.Load())
	}
	for _, path := range w.unreadable {
		if !w.pastCutoff(path) && ctx.Err() == nil {
			result.Unreadable++
		}
	}
	return result, ctx.Err()
}

// firsts keeps the items with the lowest paths.
type firsts[T any] struct {
	mu    sync.Mutex
	limit int
	paths []string
	items []T
}

// add is called once for a path. When the limit is reached it sets cutoff to
// the last path that is still wanted.
func (f *firsts[T]) add(path string, items []T, cutoff *atomic.Pointer[string]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i, _ := slices.BinarySearch(f.paths, path)
	f.paths = slices.Insert(f.paths, i, slices.Repeat([]string{path}, len(items))...)
	f.items = slices.Insert(f.items, i, items...)
	if len(f.items) >= f.limit {
		f.paths, f.items = f.paths[:f.limit], f.items[:f.limit]
		cutoff.Store(new(f.paths[f.limit-1]))
	}
}

// folder is open for as long as a task needs it.
type folder struct {
	dir   dir
	rules ignore.Rules
	tasks atomic.Int32
}

// task is a run of files in one folder, or one of its subfolders.
type task []Entry

type walker struct {
	Tree
	base    string // the start's folder, as package ignore spells it
	cutoff  atomic.Pointer[string]
	ignored atomic.Int64

	mu   sync.Mutex
	wake sync.Cond
	// A stack, so that the walk is depth first: few folders are open at once,
	// and the lowest paths come early.
	tasks      []task
	busy       int
	unreadable []string
}

func (w *walker) begin() error {
	if source := w.HiddenBy(); source != "" {
		return &HiddenError{source}
	}
	start, only := w.Start, ""
	if w.IsFile {
		start, only = filepath.Dir(w.Start), filepath.Base(w.Start)
	}
	d, err := openDir(w.Top, start)
	if err != nil {
		return err
	}
	if w.IsFile {
		w.push(&folder{dir: d}, []Entry{{Path: only, name: only}})
		return nil
	}
	w.base = slashed(w.Top, start)
	rules, _ := ignore.Above(slashed(w.Top, "."), w.base, w.Ignore)
	return w.enter(d, "", rules)
}

// HiddenBy returns the file whose rule hides the tree's start, or "".
func (t Tree) HiddenBy() string {
	target := slashed(t.Top, t.Start)
	if t.IsFile && t.Start != "." {
		target = target[:len(target)-1]
	}
	_, source := ignore.Above(slashed(t.Top, "."), target, t.Ignore)
	return source
}

func slashed(top, rel string) string {
	return strings.TrimSuffix(filepath.ToSlash(filepath.Join(top, rel)), "/") + "/"
}

// enter lists a folder, whose ownership it takes, and queues its entries.
func (w *walker) enter(d dir, path string, outer ignore.Rules) error {
	listed, err := d.list()
	if err != nil {
		d.close()
		return err
	}
	f := &folder{dir: d}
	f.rules = outer.Enter(w.base+path, func(name string) bool {
		return slices.ContainsFunc(listed, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	var entries []Entry
	abs := w.base + path
	for _, e := range listed {
		name, slash := e.Name(), ""
		if e.IsDir() {
			slash = "/"
		}
		full := abs + name + slash
		entry := Entry{Path: full[len(w.base):], Type: e.Type(), name: name}
		if name == ".git" || w.Keep != nil && !w.Keep(entry.Path) {
			continue
		}
		if f.rules.HiddenBy(full) != "" {
			w.ignored.Add(1)
			continue
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path[len(path):], b.Path[len(path):]) })
	w.push(f, entries)
	return nil
}

func (w *walker) push(f *folder, entries []Entry) {
	if len(entries) == 0 {
		f.dir.close()
		return
	}
	for i := range entries {
		entries[i].parent = f
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for end := len(entries); end > 0; {
		start := end - 1
		for start > 0 && end-start < batchSize && !entries[start].Type.IsDir() && !entries[start-1].Type.IsDir() {
			start--
		}
		f.tasks.Add(1)
		w.tasks, end = append(w.tasks, entries[start:end]), start
	}
	w.wake.Broadcast()
}

// work runs tasks until there are none. Once ctx has ended it only closes their folders.
func (w *walker) work(ctx context.Context, visit func(*Entry) error) {
	for t := w.take(); t != nil; t = w.take() {
		var unreadable []string
		for i := 0; i < len(t) && ctx.Err() == nil && !w.pastCutoff(t[i].Path); i++ {
			if w.run(&t[i], visit) != nil {
				unreadable = append(unreadable, t[i].Path)
			}
		}
		if f := t[0].parent; f.tasks.Add(-1) == 0 {
			f.dir.close()
		}
		w.mu.Lock()
		w.unreadable = append(w.unreadable, unreadable...)
		if w.busy--; w.busy == 0 {
			w.wake.Broadcast()
		}
		w.mu.Unlock()
	}
}

func (w *walker) take() task {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.tasks) == 0 {
		if w.busy == 0 {
			return nil
		}
		w.wake.Wait()
	}
	last := len(w.tasks) - 1
	t := w.tasks[last]
	w.tasks[last], w.tasks = nil, w.tasks[:last]
	w.busy++
	return t
}

func (w *walker) run(e *Entry, visit func(*Entry) error) error {
	if err := visit(e); err != nil || !e.Type.IsDir() || w.Shallow {
		return err
	}
	d, err := e.parent.dir.openDir(e.name)
	if err != nil {
		return err
	}
	return w.enter(d, e.Path, e.parent.rules)
}

func (w *walker) pastCutoff(path string) bool {
	cutoff := w.cutoff.Load()
	return cutoff != nil && path > *cutoff
}
