package session

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"pollux/internal/tool"
)

// Edit is a change to a file, recorded before it is made so that it can be
// undone. The file's earlier content is stored only when the edits before this
// one do not already give it.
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

// FileState is a file's content, or its absence.
type FileState struct {
	Data   []byte
	Exists bool
}

// Digest identifies the state.
func (f FileState) Digest() string {
	if !f.Exists {
		return ""
	}
	sum := sha256.Sum256(f.Data)
	return hex.EncodeToString(sum[:12])
}

// NewEdit returns the record of a change that is about to be made.
func (c *Conversation) NewEdit(path string, before, after FileState) *Record {
	head, tail := commonEnds(before.Data, after.Data)
	edit := &Edit{Path: path, Before: before.Digest(), After: after.Digest(), Head: head, Tail: tail}
	edit.Middle = bytes.Clone(after.Data[head : len(after.Data)-tail])
	previous := c.edits(path, len(c.all))
	if before.Exists && (len(previous) == 0 || previous[len(previous)-1].After != edit.Before) {
		if edit.Base = before.Data; edit.Base == nil {
			edit.Base = []byte{} // nil would mean that there is no copy
		}
	}
	return NewNote(Note{Edit: edit})
}

// Restoration is what it takes to undo the edits of one file.
type Restoration struct {
	Path string
	Want FileState
	Lost bool // damage to the log took the content
	// Ours lists the digests that the file had in our hands. With any other,
	// someone else has changed it since.
	Ours []string
	// Mixed says that someone else changed it between two of our edits.
	Mixed bool
}

// Restorations returns how to undo every edit made since a message, also in
// turns that were rewound without their files.
func (c *Conversation) Restorations(messageID string) []*Restoration {
	var all []*Restoration
	byPath := map[string]*Restoration{}
	for i := indexOf(c.all, messageID); i >= 0 && i < len(c.all); i++ {
		if c.all[i].Note == nil || c.all[i].Note.Edit == nil {
			continue
		}
		edit := c.all[i].Note.Edit
		r := byPath[edit.Path]
		if r == nil {
			r = &Restoration{Path: edit.Path, Want: stateBefore(c.edits(edit.Path, i+1)), Ours: []string{edit.Before}}
			r.Lost = r.Want.Digest() != edit.Before
			byPath[edit.Path], all = r, append(all, r)
		}
		r.Mixed = r.Mixed || !slices.Contains(r.Ours, edit.Before)
		r.Ours = append(r.Ours, edit.After)
	}
	return all
}

// edits returns a file's edits among the first n records.
func (c *Conversation) edits(path string, n int) []*Edit {
	var edits []*Edit
	for _, r := range c.all[:n] {
		if r.Note != nil && r.Note.Edit != nil && r.Note.Edit.Path == path {
			edits = append(edits, r.Note.Edit)
		}
	}
	return edits
}

// stateBefore returns what the last of a file's edits started from.
func stateBefore(edits []*Edit) FileState {
	first := len(edits) - 1
	for first > 0 && edits[first].Base == nil && edits[first].Before != "" {
		first--
	}
	data := edits[first].Base
	for _, edit := range edits[first : len(edits)-1] {
		if edit.Head < 0 || edit.Tail < 0 || edit.Head > len(data)-edit.Tail {
			return FileState{}
		}
		data = slices.Concat(data[:edit.Head], edit.Middle, data[len(data)-edit.Tail:])
	}
	return FileState{Data: data, Exists: edits[len(edits)-1].Before != ""}
}

// commonEnds returns how many bytes a and b share at the start and, after those, at the end.
func commonEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// Diff is a change as the user sees it: a small file whole, or else the lines
// around the change.
type Diff struct {
	Path    string `json:"path"`
	Old     string `json:"old"`
	New     string `json:"new"`
	Created bool   `json:"created,omitzero"`
	Skipped int    `json:"skipped,omitzero"` // lines of the file before Old and New
}

const (
	wholeDiffLimit = 8 << 10
	diffContext    = 3
)

// DiffOf returns the view of a change.
func DiffOf(change tool.Change) Diff {
	before, after := change.Before, change.After
	start, end := 0, len(before)
	if len(before) > wholeDiffLimit {
		head, tail := commonEnds(before, after)
		start, end = head+1, len(before)-tail
		for range diffContext + 1 {
			start = bytes.LastIndexByte(before[:max(start-1, 0)], '\n') + 1
			line, _, _ := bytes.Cut(before[end:], []byte("\n"))
			end = min(end+len(line)+1, len(before))
		}
	}
	return Diff{
		Path:    change.Path,
		Old:     string(before[start:end]),
		New:     string(after[start : len(after)-(len(before)-end)]),
		Created: change.Created,
		Skipped: bytes.Count(before[:start], []byte("\n")),
	}
}
