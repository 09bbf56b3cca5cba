package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Between is the time from one snapshot to a later one.
type Between struct {
	Before, After *Snapshot
	// Recorded has the state in which changes that are recorded already left a
	// path, meanwhile. It takes the place of the one in Before.
	Recorded map[string]State
	// Killed, if set, is when Pollux stopped watching. Later changes are [Change.Doubtful].
	Killed time.Time
}

// Compare returns what changed. Both sides of each change are in the vault.
func (t *Tracker) Compare(ctx context.Context, between Between) (Difference, error) {
	c := &comparison{Between: between}
	c.entry("", side{node: between.Before.top}, side{node: between.After.top})
	c.followMoves()
	for _, path := range slices.Sorted(maps.Keys(between.Recorded)) {
		// If the disk has not changed, the edit is in an editor's buffer.
		if was, now := between.Before.at(path), between.After.at(path); was.node == nil || now.node == nil || was.stamp != now.stamp || was.racy {
			c.pairs = append(c.pairs, pair{path, side{state: between.Recorded[path]}, now})
		}
	}
	var sides []*side
	for i := range c.pairs {
		c.pairs[i].before.path, c.pairs[i].after.path = c.pairs[i].path, c.pairs[i].path
		sides = append(sides, &c.pairs[i].before, &c.pairs[i].after)
	}
	if err := t.resolve(ctx, sides); err != nil {
		return Difference{}, err
	}
	for _, p := range c.pairs {
		c.conclude(p)
	}
	t.doubtOthers(c.Changes, between.Before)
	return c.Difference, nil
}

// side is a path in one snapshot.
type side struct {
	*node        // nil if there is nothing
	parent *node // the nearest folder that exists
	path   string
	state  State // once resolved
}

func (s side) gap() Reason {
	if s.node != nil {
		return s.node.gap
	} else if s.parent != nil {
		return s.parent.gap
	}
	return ""
}

func (s side) entries() []node {
	if s.node == nil || s.folder == nil {
		return nil
	}
	return s.folder.entries
}

func (s side) inner(n *node) side {
	if s.node == nil {
		return side{parent: s.parent}
	}
	return side{node: n, parent: s.node}
}

func (s side) isFolder() bool { return s.node != nil && s.folder != nil }

func (s side) head() *Head {
	if !s.isFolder() {
		return nil
	}
	return s.folder.head
}

func (s *Snapshot) at(path string) side {
	at := side{node: s.top}
	for name := range strings.SplitSeq(path, "/") {
		if at.node != nil {
			at = at.inner(at.folder.find(name))
		}
	}
	at.path = path
	return at
}

// pair is a path that may have changed.
type pair struct {
	path          string
	before, after side
}

type comparison struct {
	Between
	Difference
	pairs    []pair
	vanished map[stamp]pair // files that were not covered, by what a move keeps of their stamp
}

func (c *comparison) entry(path string, before, after side) {
	gaps := len(c.Gaps)
	if path != "" {
		c.self(path, before, after)
	}
	if before.isFolder() && before.folder.opaque || after.isFolder() && after.folder.opaque {
		if reason := cmp.Or(before.gap(), after.gap()); reason == Unwatched || c.touchedInside(before, after) {
			c.Gaps = append(c.Gaps[:gaps], Gap{cmp.Or(path, ".") + "/", cmp.Or(reason, Lost)})
		}
		return
	}
	c.repository(path, before, after)
	c.inside(path, before, after)
	const mostNamed = 5
	if before.isFolder() && before.gap() == Ignored || after.isFolder() && after.gap() == Ignored {
		if len(c.Gaps)-gaps > mostNamed || len(c.Gaps) == gaps && before.isFolder() != after.isFolder() {
			histories := slices.DeleteFunc(c.Gaps[gaps:], func(gap Gap) bool { return gap.Reason != RepositoryRemoved })
			c.Gaps = append(c.Gaps[:gaps+len(histories)], Gap{path + "/", Ignored})
		}
	}
}

func (c *comparison) inside(path string, before, after side) {
	if before.isFolder() && after.isFolder() && before.folder == after.folder {
		return
	}
	if path != "" {
		path += "/"
	}
	for was, is := before.entries(), after.entries(); len(was)+len(is) > 0; {
		var old, now *node
		switch {
		case len(is) == 0 || len(was) > 0 && was[0].name < is[0].name:
			old, was = &was[0], was[1:]
		case len(was) == 0 || is[0].name < was[0].name:
			now, is = &is[0], is[1:]
		default:
			old, now, was, is = &was[0], &is[0], was[1:], is[1:]
		}
		if old == nil || now == nil || old.folder != nil || now.folder != nil || !c.unchanged(old, now) {
			c.entry(path+cmp.Or(old, now).name, before.inner(old), after.inner(now))
		}
	}
}

// unchanged is for two entries that are no folders. It may miss that they are the same.
func (c *comparison) unchanged(old, now *node) bool {
	switch {
	case old.gap != "" && c.Before.recovered:
		return !now.racyAt(c.Before.taken)
	case old.stamp == now.stamp && (!old.racy || old.gap != ""):
		return true
	}
	return old.Mode == now.Mode && old.object != "" && old.object == now.object
}

// touchedInside is for a folder whose entries are not known on one side.
func (c *comparison) touchedInside(before, after side) bool {
	if before.node == nil || after.node == nil || after.racyAt(c.Before.taken) && (c.Before.recovered || before.stamp != after.stamp) {
		return true
	}
	return touchedSince(after.entries(), c.Before.taken)
}

func touchedSince(entries []node, since time.Time) bool {
	return slices.ContainsFunc(entries, func(n node) bool {
		return n.racyAt(since) || n.folder != nil && touchedSince(n.folder.entries, since)
	})
}

// self looks at an entry apart from what is in it.
func (c *comparison) self(path string, before, after side) {
	_, recorded := c.Recorded[path]
	switch {
	case recorded:
	case before.isFolder() && after.isFolder():
		if before.Mode != after.Mode && before.gap() != Ignored {
			c.pairs = append(c.pairs, pair{path, before, after})
		}
	case before.node != nil && before.gap() != "":
		if before.isFolder() {
			return
		}
		c.Gaps = append(c.Gaps, Gap{path, before.gap()})
		if after.node == nil && !c.Before.recovered {
			if c.vanished == nil {
				c.vanished = map[stamp]pair{}
			}
			c.vanished[before.moved()] = pair{path, before, after}
		}
	case before.node == nil && after.gap() != "":
		if !after.isFolder() {
			c.Gaps = append(c.Gaps, Gap{path, after.gap()})
		}
	default:
		c.pairs = append(c.pairs, pair{path, before, after})
	}
}

func (s stamp) moved() stamp {
	s.Changed, s.Linked = 0, false
	return s
}

// followMoves covers a file that was moved out from under an ignore rule. Taking
// back only its arrival would leave it in neither place.
func (c *comparison) followMoves() {
	if len(c.vanished) == 0 {
		return
	}
	found := map[string]bool{}
	for _, p := range c.pairs {
		if p.after.node == nil || p.after.saved == nil {
			continue
		}
		if origin, ok := c.vanished[p.after.moved()]; ok {
			origin.before, found[origin.path] = p.after, true
			c.pairs = append(c.pairs, origin)
		}
	}
	c.Gaps = slices.DeleteFunc(c.Gaps, func(gap Gap) bool { return found[gap.Path] })
}

func (c *comparison) repository(path string, was, is side) {
	switch before, after := was.head(), is.head(); {
	case before == nil && after == nil:
	case after == nil:
		c.Gaps = append(c.Gaps, Gap{strings.TrimPrefix(path+"/.git", "/"), RepositoryRemoved})
	case was.gap() == Ignored || is.gap() == Ignored:
	case before == nil:
		c.Gaps = append(c.Gaps, Gap{strings.TrimPrefix(path+"/.git", "/"), RepositoryCreated})
	case *before != *after:
		c.Heads = append(c.Heads, HeadMove{cmp.Or(path, "."), *before, *after})
	}
}

func (c *comparison) conclude(p pair) {
	before, after := p.before.state, p.after.state
	_, recorded := c.Recorded[p.path]
	switch {
	case before.Equal(after):
	case recorded && p.after.gap() != "": // an edit of an ignored file, which a scan does not read
	case before.Kind == File && before.Sum == "":
		c.Gaps = append(c.Gaps, Gap{p.path, Lost})
	default:
		late := !c.Killed.IsZero() && cmp.Or(p.after.node, p.after.parent).latest() > c.Killed.UnixNano()
		c.Changes = append(c.Changes, Change{Path: p.path, Before: before, After: after, Doubtful: late})
	}
}

// resolve gives each side its state. It copies to the vault what only git has,
// which git may drop and another machine may lack.
func (t *Tracker) resolve(ctx context.Context, sides []*side) error {
	inGit := map[string][]*side{}
	for _, s := range sides {
		if s.node == nil {
			continue
		}
		if s.state = stateOfMode(s.Mode); s.saved != nil {
			s.state.Target, s.state.Content = s.saved.Target, s.saved.Content
		} else if s.object != "" {
			inGit[s.parent.folder.objects] = append(inGit[s.parent.folder.objects], s)
		} else if s.node.gap == TooLarge || s.node.gap == OverBudget {
			// It has outgrown a limit. Its digest will tell a rewind that this is still our work.
			s.state.Content = t.digest(s.path)
		}
	}
	for objects, sides := range inGit {
		if err := t.copyObjects(ctx, objects, sides); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *Tracker) digest(path string) Content {
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return Content{}
	}
	defer root.Close()
	return digestOf(root, path)
}

func (t *Tracker) copyObjects(ctx context.Context, objects string, sides []*side) error {
	git, err := openObjects(ctx, objects, t.pinsOf(objects), len(sides[0].object))
	if err != nil {
		return err
	}
	defer git.close()
	for len(sides) > 0 {
		var versions []Version
		var batch []*side
		for size := 0; size < bytesInBatch && len(sides) > 0; sides = sides[1:] {
			if data, ok := git.read(sides[0].object, sides[0].Size); ok {
				versions = append(versions, Version{filepath.Join(t.root, sides[0].path), data})
				batch, size = append(batch, sides[0]), size+len(data)
			}
		}
		contents, err := t.vault.Save(ctx, versions...)
		if err != nil {
			return err
		}
		for i, content := range contents {
			batch[i].state.Content = content
		}
	}
	return nil
}
