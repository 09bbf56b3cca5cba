// Package files has the tools that read, search and edit the workspace, and
// attaches the files that a prompt names.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pollux/internal/ignore"
	"pollux/internal/tool"
	"pollux/internal/walk"
	"pollux/internal/workspace"
)

// maxOutput is about the most text that one call gives the model.
const maxOutput = 128 << 10

// Options are the context.fileFiltering settings. The zero value is their default.
type Options struct {
	NoGitIgnore    bool
	NoGeminiIgnore bool
	IgnoreFiles    []string // more files in the syntax of .gitignore
}

// Files is the model's access to one workspace. It is safe for concurrent use.
type Files struct {
	ws     *workspace.Workspace
	ignore ignore.Options
}

// New returns the access to ws, without touching the disk.
func New(ws *workspace.Workspace, o Options) *Files {
	return &Files{ws, ignore.Options{NoGit: o.NoGitIgnore, NoGemini: o.NoGeminiIgnore, Files: o.IgnoreFiles}}
}

// Tools returns the file tools, always in the same order.
func (f *Files) Tools() []*tool.Tool {
	return []*tool.Tool{f.readTool(), f.listTool(), f.globTool(), f.grepTool(), f.replaceTool(), f.writeTool()}
}

// reading makes the Prepare of a tool that has nothing to show before it runs.
func reading[A any](run func(context.Context, A) (tool.Result, error)) func(context.Context, A) (*tool.Action, error) {
	return func(_ context.Context, args A) (*tool.Action, error) {
		return &tool.Action{Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) { return run(ctx, args) }}, nil
	}
}

// fileSummary announces a call about one file.
func (f *Files) fileSummary(verb, name string, line int) tool.Summary {
	if name == "" {
		return tool.Summary{}
	}
	return tool.Summary{
		Title:     verb + " " + oneLine(f.ws.Short(name)),
		Locations: []tool.Location{{Path: f.ws.Abs(name), Line: max(line, 0)}},
	}
}

// searchSummary announces a search. It has no location, since editors open those as files.
func (f *Files) searchSummary(title, dir string) tool.Summary {
	if dir = f.ws.Short(dir); dir != "." {
		title += " in " + oneLine(dir)
	}
	return tool.Summary{Title: title}
}

// oneLine quotes a name that would otherwise pass for several lines, or not be text.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

// place is a file or folder and the rules that apply to it.
type place struct {
	walk.Tree
	path  workspace.Path
	short string
}

func (f *Files) placeOf(p workspace.Path, isFile bool) place {
	tree := walk.Tree{Top: p.Folder, Start: p.Rel, IsFile: isFile, Ignore: f.ignore}
	if p.ReadOnly {
		tree.Ignore = ignore.Options{NoGit: true, NoGemini: true}
	}
	return place{tree, p, f.ws.Short(p.Abs)}
}

// find returns the place of something that exists on disk.
func (f *Files) find(name string) (place, error) {
	p, err := f.ws.Resolve(name)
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
		// A folder inside an earlier one resolves to that one, and is searched with it.
		if p, err := f.find(extra); err == nil && p.path.Abs == extra && p.Start == "." {
			places = append(places, p)
		}
	}
	return places, nil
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

// explain words the failure of a search, with how to get past git's rules.
func (p place) explain(err error, parameter string) error {
	hidden, ok := errors.AsType[*walk.HiddenError](err)
	if !ok {
		return err
	}
	if p.Ignore.NoGit = true; p.HiddenBy() == "" {
		return fmt.Errorf("%s is %w; set %s to look there", p.short, hidden, parameter)
	}
	return fmt.Errorf("%s is %w", p.short, hidden)
}

// filtering is a call's own choice of rules. It only ever shows more names:
// nothing that the model sends lifts .geminiignore from a file's content.
type filtering struct {
	Git    *bool `json:"respect_git_ignore"`
	Gemini *bool `json:"respect_gemini_ignore"`
}

func (c filtering) apply(o *ignore.Options) {
	o.NoGit = !*cmp.Or(c.Git, new(!o.NoGit))
	o.NoGemini = !*cmp.Or(c.Gemini, new(!o.NoGemini))
}

func required(parameter string) error { return fmt.Errorf("%s is required", parameter) }

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// count returns "1 file" or "2 files".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

func unreadableNote(n int) string {
	if n == 0 {
		return ""
	}
	return "[" + count(n, "file or folder", "files or folders") + " could not be read.]\n"
}
