// Package workspace confines file access to the folders that a session may use.
//
// A name is first resolved, symbolic links and all, to learn which folder it
// is in. The access then goes through an [os.Root] of that folder, so a link
// that is swapped in meanwhile leads nowhere outside it.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"pollux/internal/tool"
)

// ErrOutside is the error for a path in none of the workspace's folders.
var ErrOutside = errors.New("outside the workspace")

// Options describe a workspace. Its folders need not exist yet.
type Options struct {
	Root     string   // absolute; relative names start here
	Dirs     []string // more folders to read and write
	ReadOnly []string // more folders to read, such as a skill's
	// Scratch is a private folder to read and write, which is made when it is first written to.
	Scratch string
	Editor  tool.Editor
}

// Workspace implements [tool.Files]. It holds nothing open and is safe for
// concurrent use. Names may be absolute, relative to the root, or start with ~.
type Workspace struct {
	folders  []string // the root, the added ones, the scratch folder, then the read-only ones
	scratch  string
	project  int // how many come before the scratch folder
	writable int
	// resolved gives the folders without links. They are fixed at first use, so
	// that a command cannot move the workspace by replacing one with a link.
	resolved func() []string
	editor   tool.Editor
}

var _ tool.Files = (*Workspace)(nil)

// New returns a workspace, without touching the disk.
func New(o Options) *Workspace {
	w := &Workspace{folders: []string{filepath.Clean(o.Root)}, project: 1 + len(o.Dirs), scratch: o.Scratch, editor: o.Editor}
	writable := o.Dirs
	if o.Scratch != "" {
		writable = append(slices.Clip(writable), o.Scratch)
	}
	w.writable = 1 + len(writable)
	for _, dir := range slices.Concat(writable, o.ReadOnly) {
		w.folders = append(w.folders, w.Abs(dir))
	}
	w.resolved = sync.OnceValue(func() []string {
		resolved := make([]string, len(w.folders))
		for i, folder := range w.folders {
			resolved[i], _ = resolveLinks(folder) // nothing is within ""
		}
		return resolved
	})
	return w
}

// Root returns the folder that relative names start from.
func (w *Workspace) Root() string { return w.folders[0] }

// Dirs returns the root and the added folders.
func (w *Workspace) Dirs() []string { return slices.Clone(w.folders[:w.project]) }

// Added returns the added folders, with links resolved.
func (w *Workspace) Added() []string { return slices.Clone(w.resolved()[1:w.project]) }

// Abs returns a name's absolute form. It does no I/O and confines nothing.
func (w *Workspace) Abs(name string) string {
	if rest, ok := strings.CutPrefix(name, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	// The model knows the scratch folder by the variable that its commands have.
	if rest, ok := strings.CutPrefix(name, "$POLLUX_SCRATCH"); ok && w.scratch != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(w.scratch, rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(w.Root(), name)
}

// Short returns a name as people and models should see it: relative to the
// root if it is inside, else absolute. It does no I/O.
func (w *Workspace) Short(name string) string {
	abs := w.Abs(name)
	if rel, ok := within(w.Root(), abs); ok {
		return filepath.ToSlash(rel)
	}
	return abs
}

// Path is a place in the workspace, where there may be nothing yet.
type Path struct {
	Folder   string // the workspace folder that it is in, with links resolved
	Rel      string // from Folder, with links resolved
	Abs      string // by way of the folder's given name, which is how an editor knows it
	ReadOnly bool
	// Outside says that it is not in the workspace after all. Folder is then the nearest one above it.
	Outside bool

	inRoot, inScratch bool
}

// Real returns the absolute path with every symbolic link resolved.
func (p Path) Real() string { return filepath.Join(p.Folder, p.Rel) }

// Resolve finds where a name leads, and fails with [ErrOutside] if that is
// not in the workspace.
func (w *Workspace) Resolve(name string) (Path, error) {
	p, err := w.Locate(name)
	if p.Outside {
		return Path{}, w.outside(name)
	}
	return p, err
}

func (w *Workspace) outside(name string) error {
	return fmt.Errorf("%s leads %w (%s); the user can add a folder with --include-directories",
		name, ErrOutside, strings.Join(w.Dirs(), ", "))
}

// Locate is [Workspace.Resolve] for a caller that will ask the user about a path that is [Path.Outside].
func (w *Workspace) Locate(name string) (Path, error) {
	abs := w.Abs(name)
	if isForeignShare(abs, w.folders) {
		return Path{}, w.outside(name)
	}
	target, err := resolveLinks(inExistingForm(abs))
	if err != nil {
		return Path{}, fmt.Errorf("%s: %w", name, err)
	}
	for i, folder := range w.resolved() {
		if rel, ok := within(folder, target); ok {
			if runtime.GOOS == "darwin" {
				rel = spelledAsOnDisk(folder, rel)
			}
			return Path{
				Folder: folder, Rel: rel, Abs: filepath.Join(w.folders[i], rel),
				ReadOnly: i >= w.writable, inRoot: i == 0, inScratch: i >= w.project && i < w.writable,
			}, nil
		}
	}
	folder := existingFolderAbove(target)
	rel, err := filepath.Rel(folder, target)
	return Path{Folder: folder, Rel: rel, Abs: target, Outside: true}, err
}

// ResolveWritable is [Workspace.Resolve] for a place that is to be changed.
func (w *Workspace) ResolveWritable(name string) (Path, error) {
	p, err := w.Resolve(name)
	if err == nil && p.ReadOnly {
		return Path{}, fmt.Errorf("%s is in a folder that may only be read", name)
	}
	return p, err
}

// Dir returns the absolute path of an existing folder that a command may run
// in. An empty name means the root.
func (w *Workspace) Dir(name string) (string, error) {
	p, err := w.Resolve(name)
	if err != nil {
		return "", err
	}
	if err := p.makeScratch(); err != nil {
		return "", err
	}
	info, err := p.Stat()
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", p.Abs)
	}
	return p.Abs, nil
}

func (p Path) makeScratch() error {
	if !p.inScratch {
		return nil
	}
	return os.MkdirAll(p.Folder, 0o700)
}

// Stat describes what is on disk at p.
func (p Path) Stat() (fs.FileInfo, error) {
	root, err := os.OpenRoot(p.Folder)
	if err != nil {
		return nil, p.explain(err)
	}
	defer root.Close()
	info, err := root.Stat(p.Rel)
	return info, p.explain(err)
}

// explain puts p in place of the system call and partial path that err names.
func (p Path) explain(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", p.Abs, e.Err)
	}
	return err
}
