package tool

import "errors"

// ErrNoEditor, from an [Editor] or a [Terminal], says that no client offers it
// now, so this machine's own files or shell are to be used.
var ErrNoEditor = errors.New("no editor is connected")
