package files

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pollux/internal/fs/walk"
	"pollux/internal/tool"
)

const maxEntries = 1000

//go:embed list_directory.md
var listDescription string

type listArgs struct {
	Dir       string    `json:"dir_path"`
	Ignore    []string  `json:"ignore"`
	Filtering filtering `json:"file_filtering_options"`
}

func (f *Files) listTool() *tool.Tool {
	return tool.Definition[listArgs]{
		Name:        "list_directory",
		Description: listDescription,
		Schema: `{"type":"object","required":["dir_path"],"properties":{
			"dir_path":{"type":"string"},
			"ignore":{"type":"array","items":{"type":"string"},"description":"Globs"},
			"file_filtering_options":{"type":"object","properties":{
				"respect_git_ignore":{"type":"boolean"},
				"respect_gemini_ignore":{"type":"boolean"}}}}}`,
		Kind:     tool.Search,
		ReadOnly: true,
		Describe: func(args listArgs) tool.Summary { return tool.Summary{Title: "List " + oneLine(f.ws.Short(args.Dir))} },
		Prepare:  reading(f, func(args listArgs) string { return args.Dir }, f.list),
	}.Tool()
}

func (f *Files) list(ctx context.Context, args listArgs) (tool.Result, error) {
	if err := checkGlobs(args.Ignore...); err != nil {
		return tool.Result{}, err
	}
	p, err := f.find(args.Dir)
	if err != nil {
		return tool.Result{}, f.withNeighbours(ctx, args.Dir, err)
	}
	if p.IsFile {
		return tool.Result{}, fmt.Errorf("%s is a file; use read_file", args.Dir)
	}
	args.Filtering.apply(&p.Ignore)
	p.Shallow = true
	p.Keep = func(name string) bool {
		return !slices.ContainsFunc(args.Ignore, func(glob string) bool {
			return doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/"), strings.TrimSuffix(name, "/"))
		})
	}
	result, err := entries(ctx, p, maxEntries)
	if err != nil {
		return tool.Result{}, p.explain(err)
	}
	var folders, files strings.Builder
	for _, e := range result.Found {
		switch {
		case e.Type.IsDir():
			folders.WriteString(oneLine(e.Path) + "\n")
		case e.Type&fs.ModeSymlink != 0:
			files.WriteString(oneLine(e.Path) + " (link)\n")
		default:
			files.WriteString(oneLine(e.Path) + "\n")
		}
	}
	switch {
	case result.More:
		fmt.Fprintf(&files, "[Cut at %d of %s entries. Use glob for the rest.]\n", maxEntries, total(ctx, []place{p}, maxEntries+1, countEntries))
	case result.Ignored > 0:
		fmt.Fprintf(&files, "[%s left out.]\n", count(result.Ignored, "ignored entry is", "ignored entries are"))
	case len(result.Found) == 0:
		files.WriteString("[The folder is empty.]\n")
	}
	return tool.Result{Output: folders.String() + files.String(), Display: count(len(result.Found), "entry", "entries")}, nil
}

// List returns up to limit files and folders that are not ignored, for
// completing an @ mention. They are in path order and relative to the
// workspace's root, and a folder ends in a slash.
func (f *Files) List(ctx context.Context, limit int) ([]string, error) {
	places, err := f.scope("")
	if err != nil {
		return nil, err
	}
	result, err := collect(ctx, places, limit, func(p place) walk.Visitor[string] {
		return func(e *walk.Entry, found []string) ([]string, error) { return append(found, p.name(e.Path)), nil }
	})
	return result.Found, err
}

func entries(ctx context.Context, p place, limit int) (walk.Result[walk.Entry], error) {
	return walk.Collect(ctx, p.Tree, limit, func() walk.Visitor[walk.Entry] {
		return func(e *walk.Entry, found []walk.Entry) ([]walk.Entry, error) { return append(found, *e), nil }
	})
}
