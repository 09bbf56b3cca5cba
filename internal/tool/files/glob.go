package files

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"pollux/internal/tool"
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
			"dir_path":{"type":"string"},
			"case_sensitive":{"type":"boolean"},
			"respect_git_ignore":{"type":"boolean"},
			"respect_gemini_ignore":{"type":"boolean"}}}`,
		Kind:     tool.Search,
		ReadOnly: true,
		Describe: func(args globArgs) tool.Summary { return f.searchSummary("Find "+quoted(args.Pattern), args.Dir) },
		Prepare:  reading(f, f.globStart, f.glob),
	}.Tool()
}

func (f *Files) globStart(args globArgs) string {
	dir, _ := f.splitBase(args.Dir, args.Pattern)
	return dir
}

func (f *Files) glob(ctx context.Context, args globArgs) (tool.Result, error) {
	if args.Pattern == "" {
		return tool.Result{}, required("pattern")
	}
	dir, glob := f.splitBase(args.Dir, args.Pattern)
	pattern, err := compilePath(glob, !args.CaseSensitive)
	if err != nil {
		return tool.Result{}, err
	}
	places, err := f.scope(dir)
	if err != nil {
		return tool.Result{}, f.withNeighbours(ctx, dir, err)
	}
	if places[0].IsFile {
		return tool.Result{}, fmt.Errorf("%s is a file, not a folder", dir)
	}
	for i := range places {
		places[i].Keep = pattern.keep
		args.apply(&places[i].Ignore)
	}
	result, err := collect(ctx, places, maxGlobbed, fileNames)
	if err != nil {
		return tool.Result{}, err
	}
	summary := count(len(result.Found), "file", "files")
	output := strings.Join(result.Found, "\n") + "\n"
	switch {
	case result.More:
		summary = fmt.Sprintf("%d of %s files", maxGlobbed, total(ctx, places, maxGlobbed+1, countFiles))
		output += "[Cut at " + summary + ". Narrow the pattern or dir_path for the rest.]\n"
	case len(result.Found) == 0 && result.Ignored > 0 && !places[0].Ignore.NoGit:
		output = "No files match, but ignored ones were left out. Set respect_git_ignore to false for those that git ignores.\n"
	case len(result.Found) == 0 && !pattern.deep && len(pattern.folders) == 0:
		output = "No files match in the folder itself. Start the pattern with **/ to search below it.\n"
	case len(result.Found) == 0:
		output = "No files match.\n"
	}
	return tool.Result{Output: output + unreadableNote(result.Unreadable), Display: summary}, nil
}
