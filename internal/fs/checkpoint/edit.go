package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Edit is a new content that is about to be written to a file.
type Edit struct {
	Root, Path    string
	Before, After []byte
	Created       bool
}

// SaveEdit stores both sides of an edit. It returns the changes that the edit
// will make, which include the folders above a new file.
func (v *Vault) SaveEdit(ctx context.Context, edit Edit) ([]Change, error) {
	abs := filepath.Join(edit.Root, edit.Path)
	if len(edit.Before) >= smallFile { // on its own, to be the base of the other
		if _, err := v.Save(ctx, Version{abs, edit.Before}); err != nil {
			return nil, err
		}
	}
	contents, err := v.Save(ctx, Version{abs, edit.Before}, Version{abs, edit.After})
	if err != nil {
		return nil, err
	}
	change := Change{Path: edit.Path, After: State{Kind: File, Content: contents[1]}, Edited: true}
	if !edit.Created {
		if info, err := os.Lstat(abs); err == nil {
			change.After.Mode = info.Mode() & modeBits
		}
		change.Before = State{Kind: File, Mode: change.After.Mode, Content: contents[0]}
	}
	changes := []Change{change}
	for dir := path.Dir(edit.Path); dir != "." && !exists(filepath.Join(edit.Root, dir)); dir = path.Dir(dir) {
		changes = append(changes, Change{Path: dir, After: State{Kind: Folder}, Edited: true})
	}
	slices.Reverse(changes)
	return changes, nil
}

// Unmade returns the opposite of each change that was recorded and then not made.
func Unmade(ctx context.Context, root string, changes []Change, editor Editor) ([]Change, error) {
	expected, recorded := map[string]State{}, map[string]Change{}
	for _, change := range changes {
		expected[change.Path], recorded[change.Path] = change.After, change
	}
	differing, err := Differing(ctx, root, expected, editor)
	var opposites []Change
	for _, found := range differing {
		change := recorded[found.Path]
		opposites = append(opposites, Change{Path: change.Path, Before: change.After, After: change.Before, Edited: change.Edited})
	}
	return opposites, err
}
