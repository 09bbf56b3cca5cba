package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"pollux/internal/fs/textfile"
)

// Write replaces or creates a file, and the folders above it. Text goes through
// the editor if there is one. On disk the change is atomic and durable, and the
// file keeps its mode, its owner where the system allows, and the symbolic links
// to it. Hard links keep the old content: they may lie outside the workspace.
func (w *Workspace) Write(ctx context.Context, name string, data []byte) error {
	p, err := w.ResolveWritable(name)
	if err != nil {
		return err
	}
	return w.WritePath(ctx, p, data)
}

// WritePath is [Workspace.Write] for a place that has been found.
func (w *Workspace) WritePath(ctx context.Context, p Path, data []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.makeScratch(); err != nil {
		return err
	}
	root, err := os.OpenRoot(p.Folder)
	if err != nil {
		return p.explain(err)
	}
	defer root.Close()
	if err := makeDirs(root, filepath.Dir(p.Rel)); err != nil {
		return p.explain(err)
	}
	if done, err := w.writeToEditor(ctx, p, data); done {
		return err
	}
	return p.explain(p.replace(root, data))
}

// Remove deletes a file. Of a symbolic link it deletes the link, never the target.
func (w *Workspace) Remove(name string) error {
	abs := w.Abs(name)
	p, err := w.ResolveWritable(filepath.Dir(abs))
	if err != nil {
		return err
	}
	p.Rel, p.Abs = filepath.Join(p.Rel, filepath.Base(abs)), abs
	root, err := os.OpenRoot(p.Folder)
	if err != nil {
		return p.explain(err)
	}
	defer root.Close()
	if info, err := root.Lstat(p.Rel); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		if _, err := p.statRegular(root); err != nil {
			return p.explain(err)
		}
	}
	if err := textfile.RetryWhileHeld(func() error { return root.Remove(p.Rel) }); err != nil {
		return p.explain(err)
	}
	return syncDir(root, filepath.Dir(p.Rel))
}

func (p Path) replace(root *os.Root, data []byte) error {
	perm := fs.FileMode(0o666)
	old, err := p.statRegular(root)
	switch {
	case err == nil:
		// A rename would get past the file's own permissions.
		probe, err := root.OpenFile(p.Rel, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			probe.Close()
		} else if errors.Is(err, fs.ErrPermission) {
			return err
		}
		perm = 0o600
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	dir := filepath.Dir(p.Rel)
	temp := filepath.Join(dir, ".pollux-"+rand.Text()[:10]+".tmp")
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	err = errors.Join(fill(file, data, old, p.Real()), file.Close())
	if err == nil {
		err = textfile.RetryWhileHeld(func() error { return root.Rename(temp, p.Rel) })
	}
	if err != nil {
		_ = root.Remove(temp)
		return err
	}
	return syncDir(root, dir)
}

// fill writes data to a file that is to take the place of the one at path.
// old is nil if there is none.
func fill(file *os.File, data []byte, old fs.FileInfo, path string) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if old != nil {
		copyOwner(file, old)
		copyAttributes(file, path)
		// File systems without modes refuse this, and then there is none to lose.
		_ = file.Chmod(old.Mode())
	}
	return file.Sync()
}

// makeDirs is [os.Root.MkdirAll] that also makes each new folder durable.
func makeDirs(root *os.Root, dir string) error {
	if _, err := root.Stat(dir); dir == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeDirs(root, parent); err != nil {
		return err
	}
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncDir(root, parent)
}
