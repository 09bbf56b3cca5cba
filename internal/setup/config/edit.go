package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"pollux/internal/fs/textfile"
	"pollux/internal/wire/jsonx"
)

// Set stores value, as JSON, under keys in one of Pollux's settings files,
// creating the file and the objects on the way. The rest stays as it was written.
func Set(path string, value any, keys ...string) error {
	return edit(path, func(root *hujson.Value) error {
		unit := indentOf(root)
		margin, parent := "", root
		for _, key := range keys {
			object, ok := parent.Value.(*hujson.Object)
			if !ok && parent.Value.Kind() != 'n' {
				return fmt.Errorf("what holds %q must be an object", key)
			} else if !ok {
				object = &hujson.Object{}
				parent.Value = object
			}
			if lastIndex(object, key) < 0 {
				appendMember(object, key, margin, unit)
			}
			margin, parent = margin+unit, &object.Members[lastIndex(object, key)].Value
		}
		text, err := json.Marshal(value, jsonx.Options(), jsontext.WithIndent(unit), jsontext.WithIndentPrefix(margin))
		if err != nil {
			return err
		}
		parsed, err := hujson.Parse(text)
		parent.Value = parsed.Value
		return err
	})
}

// ErrNotSet is what [Remove] returns, wrapped, for a key that the file does not have.
var ErrNotSet = errors.New("there is no such entry")

// Remove deletes the value under keys from one of Pollux's settings files.
func Remove(path string, keys ...string) error {
	if !exists(path) {
		return &Error{File: path, Err: ErrNotSet}
	}
	return edit(path, func(root *hujson.Value) error {
		var pointer jsontext.Pointer
		for _, key := range keys {
			pointer = pointer.AppendToken(key)
		}
		if root.Find(string(pointer)) == nil {
			return ErrNotSet
		}
		patch := fmt.Appendf(nil, `[{"op": "remove", "path": %s}]`, []byte(hujson.String(string(pointer))))
		for root.Find(string(pointer)) != nil { // a name may be there twice
			if err := root.Patch(patch); err != nil {
				return err
			}
		}
		return nil
	})
}

// lastIndex finds the member that counts when a name is there twice.
func lastIndex(object *hujson.Object, key string) int {
	for i, member := range slices.Backward(object.Members) {
		if unquote(member.Name.Value) == key {
			return i
		}
	}
	return -1
}

// indentOf returns one level of a file's indentation.
func indentOf(root *hujson.Value) string {
	for _, member := range root.Value.(*hujson.Object).Members {
		before := member.Name.BeforeExtra
		if i := bytes.LastIndexByte(before, '\n'); i >= 0 && i+1 < len(before) && len(bytes.Trim(before[i+1:], " \t")) == 0 {
			return string(before[i+1:])
		}
	}
	return "  "
}

// appendMember adds a null member on a line of its own, below any closing comments.
func appendMember(object *hujson.Object, key, margin, unit string) {
	member := hujson.ObjectMember{
		Name: hujson.Value{
			BeforeExtra: slices.Concat(bytes.TrimRight(object.AfterExtra, " \t\n"), []byte("\n"+margin+unit)),
			Value:       hujson.String(key),
		},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
	}
	object.Members, object.AfterExtra = append(object.Members, member), hujson.Extra("\n"+margin)
}

// edit changes a file under a lock, so that edits side by side all take effect.
// It leaves the old file or the new one, whenever it is interrupted.
func edit(path string, change func(root *hujson.Value) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fileError(path, err)
	}
	// Locking the folder leaves no file for a project to commit. Windows cannot do that.
	lock := flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		lock = flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	}
	if err := lock.Lock(); err != nil {
		return fileError(path, err)
	}
	defer lock.Close()
	text, err := textfile.Read(path)
	if err != nil && !textfile.Absent(err) {
		return fileError(path, err)
	}
	root, fault := parseObject(path, text)
	if fault != nil {
		return fault
	}
	mode := textfile.Private
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err = change(root); err == nil {
		err = textfile.Replace(path, root.Pack(), mode)
	}
	if err != nil {
		return fileError(path, err)
	}
	return nil
}
