package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/guard/sandbox"
	"pollux/internal/sys/realpath"
)

// obeyedNames are the files and folders that programs obey without being told to.
const obeyedNames = ".git .gemini .geminiignore .pollux .env " + sandbox.ProjectStartUp + " " + sandbox.HomeStartUp

func (c *callCase) editCaution() string {
	// A link may stand between the path that the model gave and the one that changes.
	var paths []string
	if c.Tool.Describe != nil {
		for _, location := range c.Tool.Describe(c.Args).Locations {
			paths = append(paths, location.Path)
		}
	}
	for _, change := range c.Action.Changes {
		paths = append(paths, change.Path)
	}
	if i := slices.IndexFunc(paths, c.obeyed); i >= 0 {
		return fmt.Sprintf("A change to %s can make code run or change what the agent may do.", c.policy.shorten(paths[i]))
	}
	return ""
}

func (c *callCase) obeyed(path string) bool {
	if c.policy.inScratch(path) {
		return false
	}
	short := filepath.ToSlash(c.policy.shorten(path))
	return slices.ContainsFunc(strings.Split(short, "/"), isObeyed) || realpath.Within(path, c.obeyedPlaces()...) ||
		strings.Contains("/"+strings.ToLower(short), "/.github/workflows/")
}

// shorten drops the folders above the workspace, which say nothing about a file in it.
func (p *Policy) shorten(path string) string {
	short := path
	for _, root := range p.roots {
		if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) && len(rel) < len(short) {
			short = rel
		}
	}
	return short
}

func isObeyed(name string) bool {
	// macOS and Windows ignore case; Windows also streams and final dots and spaces.
	name, _, _ = strings.Cut(name, ":")
	return listed(strings.ToLower(strings.TrimRight(name, ". ")), obeyedNames)
}

// obeyedTargets returns the places in the workspace that are obeyed under another
// name, such as scripts/hooks when .git/hooks is a link to it.
func (p *Policy) obeyedTargets() []string {
	paths := slices.Clone(p.guarded)
	folders := slices.Clone(p.guarded)
	for _, root := range p.roots {
		for name := range strings.FieldsSeq(obeyedNames) {
			paths = append(paths, filepath.Join(root, name))
		}
		for _, name := range []string{".git", ".git/hooks", ".gemini", ".pollux"} {
			folders = append(folders, filepath.Join(root, name))
		}
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // what cannot be listed is not obeyed either
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	var targets []string
	for _, path := range paths {
		if target := leadsTo(path); realpath.Within(target, p.roots...) {
			targets = append(targets, target)
		}
	}
	return targets
}

// leadsTo returns the file that a write to path would reach, which need not exist.
func leadsTo(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	target, err := os.Readlink(path)
	if err != nil {
		return path
	} else if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(leadsTo(filepath.Dir(path)), target)
}
