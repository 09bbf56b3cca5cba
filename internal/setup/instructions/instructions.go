// Package instructions gathers the context files, such as GEMINI.md and
// AGENTS.md, that tell the model how the user and the project want work done.
package instructions

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
	"pollux/internal/guard/secret"
)

// maxBytes bounds one [Set]. It is about half of the largest context window.
const maxBytes = 2 << 20

// Options says where context files are. All paths are absolute.
type Options struct {
	Names      []string // the file names to look for in each folder
	OtherNames []string // those to look for in a project's folder that has none of Names
	Home       string   // what ~ stands for
	UserDirs   []string
	Extensions []Extension
	Memory     []string // files of notes that a model has kept
	// Projects are the workspace's folders. Leave it empty when they are not trusted.
	Projects []Project
}

// Extension is an extension's context files, whose imports stay within Dir.
type Extension struct {
	Dir   string
	Files []string
}

// Project is a folder whose files apply along with those of its parents up to
// Root. Their imports stay within Root.
type Project struct{ Dir, Root string }

// Set is some context files, ready for the model.
type Set struct {
	Text     string   // the general before the specific; it depends only on the files
	Files    []string // all that are in Text, imports included, with links resolved
	Problems []error  // what was left out
}

// Load returns the files that apply from the start of a session.
func Load(opts Options) Set {
	g := newGatherer(opts, nil)
	for _, dir := range opts.UserDirs {
		g.addFolder(dir, "", "the user, for every project")
	}
	for _, extension := range opts.Extensions {
		for _, path := range extension.Files {
			g.add(path, extension.Dir, "an extension", "")
		}
	}
	for _, project := range opts.Projects {
		g.addFolder(project.Root, project.Root, "this project")
		for _, dir := range below(project.Root, project.Dir) {
			g.addFolder(dir, project.Root, "work under "+dir)
		}
	}
	for _, path := range opts.Memory {
		g.add(path, filepath.Dir(path), "this project, as notes that you saved earlier", "")
	}
	return g.set()
}

// ForPaths returns the files of the subfolders that paths are in, other than
// those in given, which holds the Files of earlier sets.
func ForPaths(opts Options, paths, given []string) Set {
	g := newGatherer(opts, given)
	visited := map[string]bool{}
	for _, project := range opts.Projects {
		// Tools may report a path with its links resolved.
		for _, top := range slices.Compact([]string{project.Dir, g.resolve(project.Dir)}) {
			for _, path := range paths {
				for _, dir := range below(top, path) {
					if !visited[dir] {
						visited[dir] = true
						g.addFolder(dir, project.Root, "work under "+dir)
					}
				}
			}
		}
	}
	return g.set()
}

// below returns each path from just under top down to path, if path is under top.
func below(top, path string) []string {
	rel, err := filepath.Rel(top, path)
	if err != nil || rel == "." || !filepath.IsLocal(rel) {
		return nil
	}
	var paths []string
	for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
		top = filepath.Join(top, name)
		paths = append(paths, top)
	}
	return paths
}

// gatherer takes in each file once, which also ends cycles of imports.
type gatherer struct {
	Options
	Set
	out      strings.Builder
	size     int
	seen     map[string]bool
	resolved map[string]string
}

func newGatherer(opts Options, given []string) *gatherer {
	g := &gatherer{Options: opts, seen: map[string]bool{}, resolved: map[string]string{}}
	for _, path := range given {
		g.seen[path] = true
	}
	return g
}

func (g *gatherer) set() Set {
	g.Text = strings.TrimSpace(g.out.String())
	return g.Set
}

// resolve returns a folder's path with its links resolved.
func (g *gatherer) resolve(dir string) string {
	if _, known := g.resolved[dir]; !known {
		g.resolved[dir] = dir
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			g.resolved[dir] = target
		}
	}
	return g.resolved[dir]
}

func (g *gatherer) addFolder(dir, root, scope string) {
	names := slices.DeleteFunc(slices.Clone(g.Names), func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return textfile.Absent(err)
	})
	if len(names) == 0 && root != "" {
		names = g.OtherNames
	}
	previous := ""
	for _, name := range names {
		if text := g.add(filepath.Join(dir, name), root, scope, previous); text != "" {
			previous = text
		}
	}
}

// add takes in one file and returns its text. A copy of previous is left out,
// since projects keep the same text under each agent's file name.
func (g *gatherer) add(path, root, scope, previous string) string {
	text, err := g.read(path, root)
	if err != nil && !errors.Is(err, errSeen) && !textfile.Absent(err) {
		g.Problems = append(g.Problems, fmt.Errorf("%s is left out: %w", path, err))
	}
	if text != "" && text != previous {
		fmt.Fprintf(&g.out, "<instructions file=%q for=%q>\n", path, scope)
		g.expand(text, path, root, 0)
		g.out.WriteString("\n</instructions>\n\n")
	}
	return text
}

var (
	errSeen   = errors.New("it is already included")
	errSecret = errors.New("files of that name hold secrets, and are read only with your approval")
)

// read returns the text of a file that is new and, unless root is empty, within root.
func (g *gatherer) read(path, root string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	named := path
	if info.Mode().IsRegular() {
		path = filepath.Join(g.resolve(filepath.Dir(path)), filepath.Base(path))
	} else if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	if g.seen[path] {
		return "", errSeen
	}
	if root != "" && below(g.resolve(root), path) == nil {
		return "", fmt.Errorf("it leads outside %s", root)
	}
	if secret.IsFile(named) || secret.IsFile(path) {
		return "", errSecret
	}
	data, err := textfile.Read(path)
	switch {
	case err != nil:
		return "", err
	case bytes.IndexByte(data, 0) >= 0:
		return "", errors.New("it is not text; save it as UTF-8")
	case g.size+len(data) > maxBytes:
		return "", fmt.Errorf("context files may hold %d MiB in all", maxBytes>>20)
	}
	g.seen[path], g.size, g.Files = true, g.size+len(data), append(g.Files, path)
	return strings.TrimSpace(string(data)), nil
}

// locate makes a path that a person wrote absolute.
func locate(path, dir, home string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
