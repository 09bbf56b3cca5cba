package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/ignore"
)

// maxSearched bounds the folders, nearest first, in which nested repositories are looked for.
const maxSearched = 10_000

// nestedRepository keeps its controls, so that no command can lift them by disguising it.
type nestedRepository struct {
	top      string
	controls []string
}

// findNested returns the repositories in the workspace's subfolders. One may be
// ignored itself, but not lie in an ignored folder: builds clone there, and must be able to clean up.
func (s *Sandbox) findNested() (found []nestedRepository) {
	type folder struct {
		path    string // ends in a slash
		outer   ignore.Rules
		ignored bool
	}
	var queue []folder
	for _, root := range resolveAll(s.options.Workspace) {
		root = strings.TrimSuffix(root, "/") + "/"
		rules, _ := ignore.Above(root, root, ignore.Options{NoGemini: true})
		queue = append(queue, folder{path: root, outer: rules})
	}
	roots := len(queue)
	for i := 0; i < len(queue); i++ {
		f := queue[i]
		if top := filepath.Clean(f.path); i >= roots && exists(f.path+".git") {
			if r := findRepository(top); r.top == top {
				found = append(found, nestedRepository{top, r.controls(top)})
			}
		} else if f.ignored {
			continue
		}
		entries, _ := os.ReadDir(f.path)
		rules := f.outer.Enter(f.path, func(name string) bool {
			return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
		})
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != ".git" && len(queue) < maxSearched {
				path := f.path + entry.Name() + "/"
				queue = append(queue, folder{path, rules, rules.HiddenBy(path) != ""})
			}
		}
	}
	return found
}
