package files

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"pollux/internal/tool"
	"pollux/internal/walk"
)

const maxGlobbed = 500

//go:embed glob.md
var globDescription string

type globArgs struct {
	Pattern       string `json:"pattern"`
	Dir           string `json:"dir_path"`
	CaseSensitive bool   `json:"case_sensitive"`
	filtering
}

func (f *Files) globTool() *tool.Tool {
	return tool.Definition[globArgs]{
		Name:        "glob",
		Description: globDescription,
		Schema: `{"type":"object","required":["pattern"],"properties":{
			"pattern":{"type":"string"},
			"dir_path":{"type":"string","description":"Where the pattern starts; the workspace by default"},
			"case_sensitive":{"type":"boolean"},
			"respect_git_ignore":{"type":"boolean"},
			"respect_gemini_ignore":{"type":"boolean"}}}`,
		Kind:     tool.Search,
		ReadOnly: true,
		Describe: func(args globArgs) tool.Summary { return f.searchSummary("Find "+quoted(args.Pattern), args.Dir) },
		Prepare:  reading(f.glob),
	}.Tool()
}

func (f *Files) glob(ctx context.Context, args globArgs) (tool.Result, error) {
	if args.Pattern == "" {
		return tool.Result{}, required("pattern")
	}
	dir, glob := splitBase(args.Dir, args.Pattern)
	pattern, err := compilePath(glob, !args.CaseSensitive)
	if err != nil {
		return tool.Result{}, err
	}
	places, err := f.scope(dir)
	if err != nil {
		return tool.Result{}, err
	}
	if places[0].IsFile {
		return tool.Result{}, fmt.Errorf("%s is a file, not a folder", dir)
	}
	for i := range places {
		places[i].Keep = pattern.keep
		args.apply(&places[i].Ignore)
	}
	result, err := collect(ctx, places, maxGlobbed, "respect_git_ignore to false", func(p place) walk.Visitor[string] {
		return func(e *walk.Entry, found []string) ([]string, error) {
			if e.Type.IsDir() {
				return found, nil
			}
			return append(found, p.name(e.Path)), nil
		}
	})
	if err != nil {
		return tool.Result{}, err
	}
	summary := count(len(result.Found), "file", "files")
	output := strings.Join(result.Found, "\n") + "\n"
	switch {
	case result.More:
		summary = "More than " + summary
		output += fmt.Sprintf("[Cut at %d files. Narrow the pattern or dir_path for the rest.]\n", maxGlobbed)
	case len(result.Found) == 0 && !pattern.deep && len(pattern.folders) == 0:
		output = "No files match in the folder itself. Start the pattern with **/ to search below it.\n"
	case len(result.Found) == 0:
		output = "No files match.\n"
	}
	return tool.Result{Output: output + unreadableNote(result.Unreadable), Display: summary}, nil
}

// collect walks places in turn until it has limit things. lift is the
// parameter that would get a call past git's rules.
func collect[T any](ctx context.Context, places []place, limit int, lift string, newVisitor func(place) walk.Visitor[T]) (all walk.Result[T], err error) {
	for _, p := range places {
		result, err := walk.Collect(ctx, p.Tree, limit-len(all.Found), func() walk.Visitor[T] { return newVisitor(p) })
		all = walk.Result[T]{Found: append(all.Found, result.Found...), More: result.More, Unreadable: all.Unreadable + result.Unreadable}
		if err != nil || all.More {
			return all, p.explain(err, lift)
		}
	}
	return all, nil
}

// quoted sets a pattern off in a title, which editors draw as Markdown.
func quoted(pattern string) string {
	if runes := []rune(pattern); len(runes) > 80 {
		pattern = string(runes[:80]) + "…"
	}
	if pattern = oneLine(pattern); strings.Contains(pattern, "`") {
		return "`` " + strings.ReplaceAll(pattern, "``", "` `") + " ``"
	}
	return "`" + pattern + "`"
}
