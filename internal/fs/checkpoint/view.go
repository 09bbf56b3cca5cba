package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Editor has the buffers of files, which may be ahead of the disk. It takes absolute paths.
type Editor interface {
	Read(ctx context.Context, path string) ([]byte, error)
	Write(ctx context.Context, path string, data []byte) error
}

// view looks at paths below a root. What is behind a link counts as absent.
type view struct {
	root   *os.Root
	states map[string]State
	names  map[string][]string // by folder
}

func openView(root string) (*view, error) {
	opened, err := os.OpenRoot(root)
	return &view{root: opened, states: map[string]State{".": {Kind: Folder}}, names: map[string][]string{}}, err
}

func namesIn(root *os.Root, dir string) ([]string, error) {
	file, err := root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func (v *view) list(dir string) (names []string, err error) {
	names, known := v.names[dir]
	if !known {
		if names, err = namesIn(v.root, dir); err == nil {
			v.names[dir] = names
		}
	}
	return names, err
}

// look returns a state with the digest of a file, but not its bytes.
func (v *view) look(name string) (state State, err error) {
	state, known := v.states[name]
	if !known {
		if state, err = v.read(name); err == nil {
			v.states[name] = state
		}
	}
	return state, err
}

func (v *view) read(name string) (State, error) {
	if parent, err := v.look(path.Dir(name)); err != nil || parent.Kind != Folder {
		return State{}, err
	}
	// Where letter case does not count, only the listing tells "a" from "A".
	names, err := v.list(path.Dir(name))
	if _, found := slices.BinarySearch(names, path.Base(name)); !found {
		return State{}, err
	}
	info, err := v.root.Lstat(name)
	if err != nil {
		return State{}, err
	}
	state := stateOfMode(info.Mode())
	switch state.Kind {
	case Link:
		state.Target, err = v.root.Readlink(name)
	case File:
		state.Content = digestOf(v.root, name)
	}
	return state, err
}

func digestOf(root *os.Root, name string) Content {
	data, err := readFile(root, name, maxEdited)
	if err != nil {
		return Content{}
	}
	return Content{Size: int64(len(data)), Sum: Digest(data)}
}

// maxEdited is above maxFile, as an edit is covered at any size that the tools take.
const maxEdited = 256 << 20

// buffered returns the editor's version of a file whose saved one is onDisk.
func buffered(ctx context.Context, editor Editor, goal Goal, onDisk State) (State, error) {
	data, err := editor.Read(ctx, filepath.Join(goal.Root, goal.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return onDisk, nil
	} else if err != nil {
		return State{}, fmt.Errorf("%s: %w", goal.Path, err)
	}
	state := InlineFile(data)
	state.Mode = onDisk.Mode
	return state, nil
}

// Differing returns the paths that are not in the state that was expected of them.
func Differing(ctx context.Context, root string, expected map[string]State, editor Editor) ([]Change, error) {
	v, err := openView(root)
	if err != nil {
		return nil, err
	}
	defer v.root.Close()
	var differing []Change
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		want := expected[name]
		if !isBelow(name) || want.Kind == File && want.Sum == "" {
			continue
		}
		now, err := v.look(name)
		if err == nil && !now.Same(want) && editor != nil && now.Kind == File {
			now, err = buffered(ctx, editor, Goal{Root: root, Path: name}, now)
		}
		if err == nil && !now.Same(want) {
			differing = append(differing, Change{Path: name, Before: want, After: now})
		}
	}
	return differing, ctx.Err()
}
