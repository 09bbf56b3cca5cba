// Package realpath gives every way of naming a folder the same path.
package realpath

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Of returns a path without links, spelt as it is on the disk. One that cannot
// be followed is only cleaned.
func Of(dir string) string {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return filepath.Clean(dir)
	}
	// macOS ignores letter case and Unicode form. On Windows, EvalSymlinks has mended the case.
	if runtime.GOOS == "darwin" && filepath.IsAbs(resolved) {
		return "/" + respell(os.DirFS("/"), resolved[1:])
	}
	return resolved
}

// respell replaces each name in an existing path by its folder's own spelling of it.
func respell(disk fs.FS, existing string) string {
	spelt := ""
	for name := range strings.SplitSeq(existing, "/") {
		entries, _ := fs.ReadDir(disk, path.Join(".", spelt)) // in a folder that cannot be listed, the name stays
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			alike := func(e fs.DirEntry) bool { return strings.EqualFold(norm.NFC.String(e.Name()), norm.NFC.String(name)) }
			if i := slices.IndexFunc(entries, alike); i >= 0 {
				name = entries[i].Name()
			}
		}
		spelt = path.Join(spelt, name)
	}
	return spelt
}

// Planned returns the absolute path that a file has or would get: it follows the
// links in as much of name as exists.
func Planned(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(Planned(parent), filepath.Base(name))
	}
	return name
}

// Within reports whether name is one of the folders or lies in one. It follows no links.
func Within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rel, err := filepath.Rel(folder, name)
		return err == nil && filepath.IsLocal(rel)
	})
}
