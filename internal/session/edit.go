package session

import (
	"path/filepath"
	"slices"

	"pollux/internal/fs/checkpoint"
)

// Edit is how format version 1 recorded a change to a file. It has the file's
// earlier content only when the edits before it do not already give that.
type Edit struct {
	Path string `json:"path"` // from the project's folder if it is inside, else absolute
	// Before and After are digests, or empty when the file does not exist.
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
	Base   []byte `json:"base,omitzero"`
	// The change keeps Head bytes at the start and Tail at the end, and puts Middle between.
	Head   int    `json:"head,omitzero"`
	Tail   int    `json:"tail,omitzero"`
	Middle []byte `json:"middle,omitempty"`
}

// EditReplay turns a log's edits, given in order, into [FileChanges].
type EditReplay struct {
	files map[string]checkpoint.State // as the last edit left each
}

// Next returns what an edit changed. A content that damage took, or that was
// not asked for, is known by its digest alone.
func (r *EditReplay) Next(header Header, edit *Edit, contents bool) *FileChanges {
	change := checkpoint.Change{Path: edit.Path, Before: stateOfDigest(edit.Before), After: stateOfDigest(edit.After), Edited: true}
	if contents {
		r.fill(edit, &change)
	}
	files := &FileChanges{Root: header.Project}
	if filepath.IsAbs(edit.Path) {
		files.Root, files.Extra, change.Path = filepath.Dir(edit.Path), true, filepath.Base(edit.Path)
	}
	files.Changes = []checkpoint.Change{change}
	return files
}

func stateOfDigest(digest string) checkpoint.State {
	if digest == "" {
		return checkpoint.State{}
	}
	return checkpoint.State{Kind: checkpoint.File, Content: checkpoint.Content{Sum: digest}}
}

func (r *EditReplay) fill(edit *Edit, change *checkpoint.Change) {
	before := r.files[edit.Path]
	if edit.Base != nil {
		before = checkpoint.InlineFile(edit.Base)
	}
	if before.Sum == edit.Before {
		change.Before = before
	}
	if data := []byte(change.Before.Inline); edit.Head >= 0 && edit.Tail >= 0 && edit.Head <= len(data)-edit.Tail {
		if after := checkpoint.InlineFile(slices.Concat(data[:edit.Head], edit.Middle, data[len(data)-edit.Tail:])); after.Sum == edit.After {
			change.After = after
		}
	}
	if r.files == nil {
		r.files = map[string]checkpoint.State{}
	}
	r.files[edit.Path] = change.After
}
