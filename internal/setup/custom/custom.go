// Package custom reads what users add to the agent: slash commands, skills and
// subagents. A file that is broken is named in a list of problems and skipped.
package custom

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
)

// Dir is a folder of definitions, which need not exist. Lists of them go from
// weakest to strongest.
type Dir struct {
	Path      string
	Project   bool
	Claude    bool                // it is Claude Code's
	Extension string              // the name of the extension that it belongs to, if any
	Expand    func(string) string // fills in that extension's variables; may be nil
}

func (d Dir) expand(text string) string {
	if d.Expand == nil {
		return text
	}
	return d.Expand(text)
}

// problems collects what was skipped.
type problems []error

// skip records that a file is not used.
func (p *problems) skip(path string, err error) {
	if at, ok := errors.AsType[lineError](err); ok {
		path = fmt.Sprintf("%s:%d", path, at.line)
	}
	*p = append(*p, fmt.Errorf("%s: skipped: %w", path, err))
}

// lineError is a fault on one line of a file.
type lineError struct {
	line int
	error
}

func (e lineError) Unwrap() error { return e.error }

// entries lists a folder by name, without what editors and tools leave there.
func (p *problems) entries(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	if err != nil && !textfile.Absent(err) {
		p.skip(dir, err)
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return name == ".git" || name == "node_modules" || strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#")
	})
}

// cutExt returns name without its extension, if that is ext in any letter case.
func cutExt(name, ext string) (string, bool) {
	found := filepath.Ext(name)
	return strings.TrimSuffix(name, found), strings.EqualFold(found, ext)
}

func byName[T any](m map[string]T) []T {
	var list []T
	for _, name := range slices.Sorted(maps.Keys(m)) {
		list = append(list, m[name])
	}
	return list
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
