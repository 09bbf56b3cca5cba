package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxSize is the size of the largest file that is read whole, as an edit needs.
const MaxSize = 64 << 20

// Read returns a regular file's content, as the editor has it if there is one.
func (w *Workspace) Read(ctx context.Context, name string) ([]byte, error) {
	p, err := w.Resolve(name)
	if err != nil {
		return nil, err
	}
	return w.ReadPath(ctx, p)
}

// Open is [Workspace.Read] for a file of any size.
func (w *Workspace) Open(ctx context.Context, p Path) (io.ReadCloser, error) {
	if w.editor.ReadText != nil {
		if info, err := p.Stat(); err != nil || info.Size() <= editorLimit {
			data, err := w.ReadPath(ctx, p)
			return io.NopCloser(bytes.NewReader(data)), err
		}
	}
	file, _, err := p.open()
	if err != nil {
		return nil, err
	}
	return file, nil
}

// ReadPath is [Workspace.Read] for a place that has been found.
func (w *Workspace) ReadPath(ctx context.Context, p Path) ([]byte, error) {
	saved, diskErr := p.readDisk(MaxSize)
	if w.editor.ReadText == nil || !editorCanHold(p, saved, diskErr) {
		return saved, diskErr
	}
	return w.readFromEditor(ctx, p, saved, diskErr)
}

func (p Path) readDisk(limit int64) ([]byte, error) {
	file, size, err := p.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if size <= limit {
		data.Grow(int(size) + bytes.MinRead)
		if size, err = data.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
			return nil, p.explain(err)
		}
	}
	if size > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", p.Abs, limit>>20)
	}
	return data.Bytes(), nil
}

func (p Path) open() (file *os.File, size int64, err error) {
	root, err := os.OpenRoot(p.Folder)
	if err != nil {
		return nil, 0, p.explain(err)
	}
	defer root.Close()
	// Opening a device can act on it, and opening a pipe can wait for ever.
	info, err := p.statRegular(root)
	if err != nil {
		return nil, 0, p.explain(err)
	}
	file, err = root.OpenFile(p.Rel, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return file, info.Size(), p.explain(err)
}

func (p Path) statRegular(root *os.Root) (fs.FileInfo, error) {
	info, err := root.Stat(p.Rel)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a file", p.Abs)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe, socket or device, not a regular file", p.Abs)
	}
	return info, nil
}
