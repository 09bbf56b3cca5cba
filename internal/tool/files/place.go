package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/ignore"
	"pollux/internal/fs/walk"
	"pollux/internal/fs/workspace"
)

// place is a file or folder and the rules that apply to it.
type place struct {
	walk.Tree
	path   workspace.Path
	short  string
	folder string // the real path, for the entries of a walk
}

// placeOf is for a path that was asked for by name, which outweighs git's rules.
func (f *Files) placeOf(p workspace.Path, isFile bool) place {
	tree := walk.Tree{Top: p.Folder, Start: p.Rel, IsFile: isFile, Ignore: f.ignore}
	for _, dir := range f.ws.Added() {
		tree.Ignore.Included = append(tree.Ignore.Included, filepath.ToSlash(dir)+"/")
	}
	switch {
	case p.ReadOnly:
		tree.Ignore = ignore.Options{NoGit: true, NoGemini: true}
	case p.Outside: // any .geminiignore above it holds
		tree.Top = filepath.VolumeName(p.Folder) + string(filepath.Separator)
		tree.Start = cmp.Or(p.Real()[len(tree.Top):], ".")
	}
	if isFile || p.Rel != "." && tree.HiddenBy() != "" {
		tree.Ignore.NoGit = true
	}
	return place{tree, p, f.ws.Short(p.Abs), p.Real()}
}

// find returns the place of something that exists on disk.
func (f *Files) find(name string) (place, error) {
	p, err := f.ws.Locate(name)
	if err != nil {
		return place{}, err
	}
	info, err := p.Stat()
	if err != nil {
		return place{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return place{}, fmt.Errorf("%s is neither a folder nor a regular file", name)
	}
	return f.placeOf(p, !info.IsDir()), nil
}

// scope returns where to search: in dir or, without one, in every folder of the workspace.
func (f *Files) scope(dir string) ([]place, error) {
	first, err := f.find(dir)
	places := []place{first}
	if dir != "" || err != nil {
		return places, err
	}
	for _, extra := range f.ws.Dirs()[1:] {
		// A folder inside an earlier one has the same top, and is searched with it.
		if p, err := f.find(extra); err == nil && !p.path.Outside && !slices.ContainsFunc(places, func(q place) bool { return q.Top == p.Top }) {
			places = append(places, p)
		}
	}
	return places, nil
}

// collect walks places in turn until it has limit things.
func collect[T any](ctx context.Context, places []place, limit int, newVisitor func(place) walk.Visitor[T]) (all walk.Result[T], err error) {
	for i, p := range places {
		for _, earlier := range places[:i] {
			p.leaveOut(earlier.Top)
		}
		result, err := walk.Collect(ctx, p.Tree, limit-len(all.Found), func() walk.Visitor[T] { return newVisitor(p) })
		all.Found, all.More = append(all.Found, result.Found...), result.More
		all.Unreadable, all.Ignored = all.Unreadable+result.Unreadable, all.Ignored+result.Ignored
		if err != nil || all.More {
			return all, p.explain(err)
		}
	}
	return all, nil
}

func (p *place) leaveOut(dir string) {
	if rel, err := filepath.Rel(p.Top, dir); err == nil && filepath.IsLocal(rel) {
		skip, keep := filepath.ToSlash(rel)+"/", p.Keep
		p.Keep = func(name string) bool { return name != skip && (keep == nil || keep(name)) }
	}
}

// name returns an entry's path as the model should write it.
func (p place) name(entry string) string {
	switch {
	case p.IsFile:
		entry = p.short
	case p.short != ".":
		entry = strings.TrimSuffix(filepath.ToSlash(p.short), "/") + "/" + entry
	}
	return oneLine(entry)
}

func (p place) refuseIfHidden() error {
	if source := p.HiddenBy(); source != "" {
		return fmt.Errorf("%s is ignored by %s; the user can allow it with a ! rule in .geminiignore", p.short, source)
	}
	return nil
}

// explain puts the name of a search's start into the error that it is ignored.
func (p place) explain(err error) error {
	if hidden, ok := errors.AsType[*walk.HiddenError](err); ok {
		return fmt.Errorf("%s is %w", p.short, hidden)
	}
	return err
}

// fileNames is the visitor that finds the paths of all but folders.
func fileNames(p place) walk.Visitor[string] {
	return func(e *walk.Entry, found []string) ([]string, error) {
		if e.Type.IsDir() {
			return found, nil
		}
		return append(found, p.name(e.Path)), nil
	}
}

// filtering is a call's own choice of rules, for the tools that show only names.
// Nothing that the model sends lifts .geminiignore from a file's content.
type filtering struct {
	Git    *bool `json:"respect_git_ignore"`
	Gemini *bool `json:"respect_gemini_ignore"`
}

func (c filtering) apply(o *ignore.Options) {
	o.NoGit = !*cmp.Or(c.Git, new(!o.NoGit))
	o.NoGemini = !*cmp.Or(c.Gemini, new(!o.NoGemini))
}
