package sandbox

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/sys/realpath"
)

// maxCopied is how many bytes one update may copy, where it cannot link.
const maxCopied = 1 << 30

// backup is a second name for every file of a git folder, out of the reach of
// commands. Git replaces its files rather than change them, so hard links do.
//
// A folder of the backup has the modification time of its original for as long
// as the two hold the same, so an update looks at few files.
type backup struct {
	original, kept string
	copied         int64
}

func (b *backup) paths(name string) (original, kept string) {
	return filepath.Join(b.original, name), filepath.Join(b.kept, name)
}

func (b *backup) unchanged(folder string) bool {
	original, kept := b.paths(folder)
	x, errX := os.Lstat(original)
	y, errY := os.Lstat(kept)
	return errX == nil && errY == nil && x.ModTime().Equal(y.ModTime())
}

// holdsOnlyObjects is true of the 256 folders of loose objects, which have no subfolders.
func holdsOnlyObjects(folder string) bool {
	return len(filepath.Base(folder)) == 2 && filepath.Base(filepath.Dir(folder)) == "objects"
}

// isEditedInPlace is true of the files that people and scripts write to, for which a link is no backup.
func isEditedInPlace(name string) bool {
	return slices.Contains([]string{"HEAD", "config", "config.worktree", "commondir"}, filepath.Base(name)) &&
		filepath.Base(filepath.Dir(name)) != "logs" || filepath.Base(filepath.Dir(name)) == "hooks"
}

func isTransient(entry fs.DirEntry) bool {
	return strings.HasSuffix(entry.Name(), ".lock") || strings.HasPrefix(entry.Name(), "tmp_") || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
}

// update makes a folder of the backup like its original.
func (b *backup) update(folder string) error {
	unchanged := b.unchanged(folder)
	if unchanged && holdsOnlyObjects(folder) {
		return nil
	}
	original, kept := b.paths(folder)
	before, err := os.Lstat(original)
	if err != nil {
		return unlessGone(err)
	}
	entries, err := os.ReadDir(original)
	if err != nil {
		return unlessGone(err)
	}
	entries = slices.DeleteFunc(entries, isTransient)
	if !unchanged {
		err = keepOnly(kept, entries)
	}
	for _, entry := range entries {
		var failure error
		if name := filepath.Join(folder, entry.Name()); entry.IsDir() {
			failure = b.update(name)
		} else if !unchanged || isEditedInPlace(name) {
			failure = b.updateFile(name)
		}
		if err == nil {
			err = failure
		}
	}
	if unchanged {
		return err
	}
	// The original may change again before the file system's clock moves on.
	stamp := before.ModTime()
	if err != nil || time.Since(stamp) < 2*time.Second {
		stamp = time.Unix(1, 0)
	}
	return errors.Join(err, os.Chtimes(kept, time.Time{}, stamp))
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// keepOnly makes a folder, and removes from it what is not among the sorted entries.
func keepOnly(folder string, entries []fs.DirEntry) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	present, err := os.ReadDir(folder)
	for _, entry := range present {
		i, found := slices.BinarySearchFunc(entries, entry.Name(), func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if !found || entries[i].Type() != entry.Type() {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

func (b *backup) updateFile(name string) error {
	original, kept := b.paths(name)
	if exists(kept) {
		if b.same(name) {
			return nil
		} else if err := os.Remove(kept); err != nil {
			return err
		}
	}
	return unlessGone(b.duplicate(original, kept, !isEditedInPlace(name)))
}

func (b *backup) same(name string) bool {
	original, kept := b.paths(name)
	x, errX := os.Lstat(original)
	y, errY := os.Lstat(kept)
	switch {
	case errX != nil || errY != nil || x.Size() != y.Size() || x.Mode().Type() != y.Mode().Type():
		return false
	case os.SameFile(x, y) || strings.Contains("/"+name, "/objects/") && x.ModTime().Equal(y.ModTime()):
		return true
	}
	ours, _ := os.ReadFile(original)
	theirs, _ := os.ReadFile(kept)
	return bytes.Equal(ours, theirs)
}

// duplicate copies a file that it may not link, or cannot, as from another file system.
func (b *backup) duplicate(source, target string, link bool) error {
	if link && os.Link(source, target) == nil {
		return nil
	} else if destination, err := os.Readlink(source); err == nil {
		return os.Symlink(destination, target)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	} else if b.copied+info.Size() > maxCopied {
		return errors.New("it is on another file system than its backup, and larger than 1 GiB")
	}
	b.copied += info.Size()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close(), os.Chtimes(target, time.Time{}, info.ModTime())); err != nil {
		_ = os.Remove(target)
	}
	return err
}

// lost returns the files and folders of the backup that the original no longer has, parents first.
func (b *backup) lost(folder string) (names []string) {
	unchanged := b.unchanged(folder)
	if unchanged && holdsOnlyObjects(folder) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(b.kept, folder))
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if !unchanged && !exists(filepath.Join(b.original, name)) {
			names = append(names, name)
		}
		if entry.IsDir() {
			names = append(names, b.lost(name)...)
		}
	}
	return names
}

// putBack restores what a folder has lost. With rollBack it also restores the
// files that differ, and takes out new branches; these go to a folder "replaced".
func (b *backup) putBack(folder string, rollBack bool) error {
	original, kept := b.paths(folder)
	b.copied = 0
	if err := makeFolders(original, original); err != nil {
		return err
	}
	entries, err := os.ReadDir(kept)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		target, source := b.paths(name)
		if entry.IsDir() {
			err = errors.Join(err, b.putBack(name, rollBack))
			continue
		}
		if rollBack && exists(target) && !b.same(name) {
			err = errors.Join(err, b.replace(name))
		}
		if !exists(target) {
			err = errors.Join(err, b.duplicate(source, target, !isEditedInPlace(name)))
		}
	}
	if rollBack && realpath.Within(folder, "refs") {
		present, _ := os.ReadDir(original)
		for _, entry := range present {
			if !exists(filepath.Join(kept, entry.Name())) {
				err = errors.Join(err, b.replace(filepath.Join(folder, entry.Name())))
			}
		}
	}
	return err
}

// makeFolders makes those from top down to folder. A link in the place of one could lead writes anywhere.
func makeFolders(top, folder string) error {
	if folder != top {
		if err := makeFolders(top, filepath.Dir(folder)); err != nil {
			return err
		}
	}
	if info, err := os.Lstat(folder); err == nil && !info.IsDir() {
		if _, err := setAside(folder); err != nil {
			return err
		}
	}
	return os.MkdirAll(folder, 0o777)
}

const replacedFolder = "replaced"

func (b *backup) replace(name string) error {
	root, err := os.OpenRoot(b.original)
	if err != nil {
		return err
	}
	defer root.Close()
	target := filepath.Join(replacedFolder, name)
	if err := root.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return root.Rename(name, target)
}
