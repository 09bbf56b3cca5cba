package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"pollux/internal/tool"
)

// editorLimit keeps a file's text, escaped as JSON, within one protocol message.
const editorLimit = 8 << 20

const bom, crlf, lf = "\ufeff", "\r\n", "\n"

// readFromEditor returns the editor's version of a file, given how reading it from disk went.
func (w *Workspace) readFromEditor(ctx context.Context, p Path, saved []byte, diskErr error) ([]byte, error) {
	text, err := w.editor.ReadText(ctx, p.Abs)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, tool.ErrNoEditor):
		return saved, diskErr
	case diskErr != nil && (err != nil || text == ""):
		// Editors have no one way of saying that a file is missing.
		return nil, diskErr
	case err != nil && p.inRoot:
		// The saved file will not do: an edit of it would wipe out unsaved work.
		return nil, fmt.Errorf("the editor could not read %s: %w", p.Abs, err)
	case err != nil:
		return saved, nil // editors may serve their own project only
	case hasMixedEnds(saved) && isFlattened([]byte(text), saved):
		return saved, nil
	case w.editor.WriteText == nil:
		// Pollux will do the saving, so it must put back what the editor takes off.
		return inFormOf(saved, []byte(text)), nil
	}
	return []byte(text), nil
}

// writeToEditor is not done if the file must be written on disk.
func (w *Workspace) writeToEditor(ctx context.Context, p Path, data []byte) (done bool, err error) {
	if w.editor.WriteText == nil || !fitsEditor(data) {
		return false, nil
	}
	saved, err := p.readDisk(editorLimit)
	if !editorCanHold(p, saved, err) {
		return false, nil
	}
	if w.editor.ReadText != nil && hasMixedEnds(saved) {
		// An editor with one kind of line end to a buffer would change the others.
		if text, err := w.editor.ReadText(ctx, p.Abs); err == nil && isFlattened([]byte(text), saved) {
			return false, nil
		}
	}
	if err := w.editor.WriteText(ctx, p.Abs, string(data)); errors.Is(err, tool.ErrNoEditor) {
		return false, nil
	} else if err != nil {
		// Editors may serve their own project only.
		return p.inRoot || ctx.Err() != nil, fmt.Errorf("the editor could not write %s: %w", p.Abs, err)
	}
	return true, nil
}

// editorCanHold reports whether a file, given how reading it from disk went,
// can pass through the protocol unharmed.
func editorCanHold(p Path, saved []byte, diskErr error) bool {
	return !p.ReadOnly && !p.Outside && !p.inScratch && (diskErr == nil && fitsEditor(saved) || errors.Is(diskErr, fs.ErrNotExist))
}

func fitsEditor(data []byte) bool {
	return len(data) <= editorLimit && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

func hasMixedEnds(data []byte) bool {
	n := bytes.Count(data, []byte(crlf))
	return n > 0 && n < bytes.Count(data, []byte(lf))
}

// isFlattened reports whether buffer is the saved text with one kind of line end.
func isFlattened(buffer, saved []byte) bool {
	plain := func(data []byte) []byte {
		return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(bom)), []byte(crlf), []byte(lf))
	}
	return !hasMixedEnds(buffer) && bytes.Equal(plain(buffer), plain(saved))
}

// inFormOf gives a buffer the byte order mark and CRLF of its saved file.
func inFormOf(saved, buffer []byte) []byte {
	if bytes.Contains(saved, []byte(crlf)) && !hasMixedEnds(saved) && !bytes.Contains(buffer, []byte(crlf)) {
		buffer = bytes.ReplaceAll(buffer, []byte(lf), []byte(crlf))
	}
	if bytes.HasPrefix(saved, []byte(bom)) && !bytes.HasPrefix(buffer, []byte(bom)) {
		buffer = append([]byte(bom), buffer...)
	}
	return buffer
}
