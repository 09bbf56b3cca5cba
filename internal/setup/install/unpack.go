package install

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pollux/internal/fs/textfile"
)

// limits bound one extension, or one source of skills.
type limits struct {
	bytes   int64 // of a download, and of the files in it together
	entries int   // files, folders and links
}

const (
	maxBytes   = 512 << 20
	maxEntries = 100_000
	maxDepth   = 64
)

func (l limits) errTooLarge() error {
	return fmt.Errorf("it is over the limit of %d MiB; put it in a folder yourself, and link that", l.bytes>>20)
}

// tree writes files from a source that nobody has vouched for into one folder.
type tree struct {
	root    *os.Root
	limits  limits
	written int64
	entries int
	folders map[string]bool
	links   [][2]string // name and target
}

// writeTree makes dir and has fill write to it. Links are made last, so that no
// file is written through one. Where they lead is for [checkLinks] to judge.
func writeTree(dir string, limits limits, fill func(*tree) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	t := &tree{root: root, limits: limits, folders: map[string]bool{".": true}}
	if err := fill(t); err != nil {
		return err
	}
	for _, link := range t.links {
		if err := root.Symlink(link[1], link[0]); err != nil {
			return err
		}
	}
	return nil
}

// admit checks and counts a name, which has forward slashes, and makes its folders.
func (t *tree) admit(ctx context.Context, name string) error {
	switch t.entries++; {
	case ctx.Err() != nil:
		return ctx.Err()
	case !filepath.IsLocal(name):
		return fmt.Errorf("the file %q lies outside its folder", name)
	case strings.Count(name, "/") >= maxDepth:
		return fmt.Errorf("its folders nest deeper than the limit of %d", maxDepth)
	case t.entries > t.limits.entries:
		return fmt.Errorf("it is over the limit of %d files; put it in a folder yourself, and link that", t.limits.entries)
	}
	return t.addFolder(ctx, path.Dir(name))
}

func (t *tree) addFolder(ctx context.Context, name string) error {
	if t.folders[name] {
		return nil
	}
	if err := t.admit(ctx, name); err != nil {
		return err
	}
	t.folders[name] = true
	return t.root.MkdirAll(name, 0o755)
}

// add writes one entry. The content of a link is its target.
func (t *tree) add(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	if name = path.Clean(name); mode.IsDir() {
		return t.addFolder(ctx, name)
	}
	if err := t.admit(ctx, name); err != nil {
		return err
	}
	if mode.Type() == fs.ModeSymlink {
		const longestPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestPath))
		t.links = append(t.links, [2]string{name, string(target)})
		return err
	}
	if !mode.IsRegular() {
		return fmt.Errorf("%q is not a file, folder or link", name)
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|mode&0o155)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(textfile.Interruptible(ctx, content), t.limits.bytes-t.written+1))
	if t.written += n; t.written > t.limits.bytes {
		err = t.limits.errTooLarge()
	}
	return errors.Join(err, file.Close())
}

func (t *tree) addTar(ctx context.Context, in io.Reader) error {
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader: // git's note of the commit
			err = t.admit(ctx, ".")
		case tar.TypeSymlink:
			err = t.add(ctx, header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		case tar.TypeLink:
			err = t.addCopy(ctx, header.Name, t.root.FS(), path.Clean(header.Linkname))
		default:
			err = t.add(ctx, header.Name, header.FileInfo().Mode(), archive)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tree) addZip(ctx context.Context, file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		// Windows PowerShell writes backslashes, and the Finder adds a folder of its own.
		name, mode := strings.ReplaceAll(entry.Name, `\`, "/"), entry.Mode()
		if strings.HasPrefix(name, "__MACOSX/") {
			continue
		} else if strings.HasSuffix(name, "/") {
			mode = fs.ModeDir
		}
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(t.add(ctx, name, mode, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// addCopy writes a regular file of source under name.
func (t *tree) addCopy(ctx context.Context, name string, source fs.FS, original string) error {
	file, err := source.Open(original)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return t.add(ctx, name, info.Mode(), file)
}

// copyFolder leaves out git's files, and what holds no data, such as sockets.
func copyFolder(ctx context.Context, from, to string, limits limits) error {
	source := os.DirFS(from)
	return writeTree(to, limits, func(t *tree) error {
		return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && slices.Contains([]string{".git", stagingName, keptName}, entry.Name()):
				return fs.SkipDir
			case entry.IsDir():
				return t.addFolder(ctx, name)
			case entry.Type() == fs.ModeSymlink:
				target, err := fs.ReadLink(source, name)
				if err != nil {
					return err
				}
				return t.add(ctx, name, fs.ModeSymlink, strings.NewReader(target))
			case entry.Type().IsRegular():
				return t.addCopy(ctx, name, source, name)
			}
			return nil
		})
	})
}

const (
	zipFormat   = "zip"
	tarFormat   = "tar"
	tarGzFormat = "tar.gz"
)

// archiveFormat returns the format that a file's name stands for, or "".
func archiveFormat(name string) string {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".skill"):
		return zipFormat
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return tarGzFormat
	case strings.HasSuffix(name, ".tar"):
		return tarFormat
	}
	return ""
}

// extract unpacks an archive into dir. It returns dir or, if the archive wraps
// everything in one folder, that folder.
func extract(ctx context.Context, file, format, dir string, limits limits) (string, error) {
	err := writeTree(dir, limits, func(t *tree) error {
		if format == zipFormat {
			return t.addZip(ctx, file)
		}
		archive, err := os.Open(file)
		if err != nil {
			return err
		}
		defer archive.Close()
		if format == tarFormat {
			return t.addTar(ctx, archive)
		}
		unzipped, err := gzip.NewReader(archive)
		if err != nil {
			return err
		}
		return t.addTar(ctx, unzipped)
	})
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) == 1 && entries[0].IsDir() {
		dir = filepath.Join(dir, entries[0].Name())
	}
	return dir, err
}

// checkLinks refuses a folder with a link that leads out of it, through which a
// stranger could have any of the user's files given to the model.
func checkLinks(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		// Stat follows chains of links, but stops at the first name that is missing.
		_, err = root.Stat(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || !filepath.IsLocal(filepath.Join(path.Dir(name), target)) {
			return fmt.Errorf("the link %q leads outside its folder, to %q", name, target)
		}
		return nil
	})
}
