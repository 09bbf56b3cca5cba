// Package files has the tools that read, search and edit the workspace, and
// attaches the files that a prompt names.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"pollux/internal/fs/ignore"
	"pollux/internal/fs/workspace"
	"pollux/internal/guard/secret"
	"pollux/internal/tool"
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
	ws            *workspace.Workspace
	ignore        ignore.Options
	sourceFolders func() []string
	secrets       func() *secret.Watcher
}

// New returns the access to ws, without touching the disk.
func New(ws *workspace.Workspace, o Options) *Files {
	f := &Files{ws: ws, ignore: ignore.Options{NoGit: o.NoGitIgnore, NoGemini: o.NoGeminiIgnore, Files: o.IgnoreFiles}}
	f.sourceFolders, f.secrets = sync.OnceValue(findSourceFolders), sync.OnceValue(f.newWatcher)
	return f
}

// Tools returns the file tools, always in the same order.
func (f *Files) Tools() []*tool.Tool {
	return []*tool.Tool{f.readTool(), f.listTool(), f.globTool(), f.grepTool(), f.replaceTool(), f.writeTool()}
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

// oneLine quotes a name that would otherwise pass for several lines, or not be text.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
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
