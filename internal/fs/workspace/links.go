package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// isForeignShare reports whether path is on a Windows network share that none
// of folders is on. Merely looking there would send the user's credentials to its host.
func isForeignShare(path string, folders []string) bool {
	volume := filepath.VolumeName(path)
	return len(volume) > len("C:") && !slices.ContainsFunc(folders, func(folder string) bool {
		return strings.EqualFold(filepath.VolumeName(folder), volume)
	})
}

// resolveLinks is [filepath.EvalSymlinks] for a path whose end, or the target
// of whose link, need not exist.
func resolveLinks(path string) (string, error) {
	const maxLinks = 40
	missing := ""
	for links := 0; links < maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil {
			return filepath.Join(resolved, missing), nil
		}
		parent := filepath.Dir(path)
		if parent == path {
			return filepath.Join(path, missing), nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = parent, filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			if parent, err = filepath.EvalSymlinks(parent); err != nil {
				return "", err
			}
			target = filepath.Join(parent, target)
		}
		path = filepath.Clean(target)
		links++
	}
	return "", errors.New("too many levels of symbolic links")
}

// spelledAsOnDisk returns rel in the letter case of the names that it reaches,
// so that .ENV gets no further than .env on a disk that takes them for one.
// On Windows, resolving links does this already.
func spelledAsOnDisk(dir, rel string) string {
	names := strings.Split(rel, string(filepath.Separator))
	for i, name := range names {
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil {
			break
		}
		entries, _ := os.ReadDir(dir) // a folder that cannot be listed keeps the given spelling
		if j := slices.IndexFunc(entries, func(e fs.DirEntry) bool {
			if !strings.EqualFold(e.Name(), name) {
				return false
			}
			other, err := e.Info()
			return err == nil && os.SameFile(info, other)
		}); j >= 0 {
			names[i] = entries[j].Name()
		}
		dir = filepath.Join(dir, names[i])
	}
	return filepath.Join(names...)
}

// inExistingForm returns path with each name that does not exist put in the
// Unicode form of one that does. The forms of é look alike, and a model can
// type only one, so it would otherwise miss the file or make a twin of it.
func inExistingForm(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if utf8.RuneCountInString(path) == len(path) || parent == path || exists(path) {
		return path
	}
	parent = inExistingForm(parent)
	if path = filepath.Join(parent, name); exists(path) {
		return path
	}
	entries, _ := os.ReadDir(parent) // nothing can be told of a folder that cannot be listed
	for _, e := range entries {
		if norm.NFC.String(e.Name()) == norm.NFC.String(name) {
			return filepath.Join(parent, e.Name())
		}
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func existingFolderAbove(path string) string {
	for {
		parent := filepath.Dir(path)
		if info, err := os.Stat(parent); parent == path || err == nil && info.IsDir() {
			return parent
		}
		path = parent
	}
}
