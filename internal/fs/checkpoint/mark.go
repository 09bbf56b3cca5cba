package checkpoint

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"strings"
	"time"
)

// Mark is a stored snapshot, from which another process finds what a killed command changed.
type Mark struct {
	Taken time.Time `json:"taken"`
	// Parts list the folders, parents first. They leave out times and inodes,
	// so that a part is stored once while its files keep their bytes.
	Parts []Part `json:"parts"`
}

// Part is stored as a file is, so that a later version of it costs only the difference.
type Part struct {
	From string `json:"from,omitzero"` // its first folder
	Content
}

func partName(root, from string) string { return root + "\x00" + from }

// RememberMark is [Vault.Remember] for a mark of the folder root.
func (v *Vault) RememberMark(root string, mark Mark) {
	for _, part := range mark.Parts {
		v.Remember(partName(root, part.From), part.Content)
	}
}

// entriesInPart is an average; see filesInBatch for why.
const entriesInPart = 8192

// Mark durably stores a snapshot.
func (t *Tracker) Mark(ctx context.Context, snapshot *Snapshot) (Mark, error) {
	w := markWriter{parts: []Part{{}}, data: [][]byte{nil}}
	w.folder("", snapshot.top.folder)
	versions := make([]Version, len(w.parts))
	for i, part := range w.parts {
		versions[i] = Version{partName(t.root, part.From), w.data[i]}
	}
	contents, err := t.vault.savePlain(ctx, versions, contentsOf(versions))
	for i, content := range contents {
		w.parts[i].Content = content
	}
	return Mark{Taken: snapshot.taken.UTC(), Parts: w.parts}, err
}

type markWriter struct {
	parts []Part
	data  [][]byte // of each
}

func (w *markWriter) folder(path string, f *folder) {
	if path != "" && int(crc32.ChecksumIEEE([]byte(path))%entriesInPart) < len(f.entries) {
		w.parts, w.data = append(w.parts, Part{From: path}), append(w.data, make([]byte, 0, 64*entriesInPart))
	}
	data := appendText(appendText(w.data[len(w.data)-1], path), f.objects)
	if data = binary.AppendUvarint(data, numberOf(f.head != nil)); f.head != nil {
		data = appendText(appendText(data, f.head.Branch), f.head.Commit)
	}
	data = binary.AppendUvarint(data, uint64(len(f.entries)))
	for i := range f.entries {
		n := &f.entries[i]
		data = binary.AppendUvarint(appendText(data, n.name), uint64(n.Mode))
		if data = appendText(appendText(data, string(n.gap)), n.object); n.object != "" {
			data = binary.AppendUvarint(data, uint64(n.Size))
		} else {
			data = appendSaved(data, n.saved)
		}
	}
	w.data[len(w.data)-1] = data
	for i := range f.entries {
		if n := &f.entries[i]; n.folder != nil && n.gap == "" {
			w.folder(path+n.name+"/", n.folder)
		}
	}
}

// Recover returns the snapshot of a mark, or [ErrLost].
func (t *Tracker) Recover(ctx context.Context, mark Mark) (*Snapshot, error) {
	top := &node{stamp: stamp{Mode: fs.ModeDir}, racy: true, folder: &folder{opaque: true}}
	folders := map[string]*folder{"": top.folder}
	reader := t.vault.Reader()
	for _, part := range mark.Parts {
		data, err := reader.Load(ctx, part.Content)
		if err != nil {
			return nil, err
		}
		if !decodeFolders(data, folders, func(content *Content) { t.vault.reveal(ctx, content) }) {
			return nil, ErrLost
		}
	}
	return &Snapshot{top: top, taken: mark.Taken, recovered: true}, nil
}

// decodeFolders fills in folders, by path, and adds their subfolders. One that is never filled in stays opaque.
func decodeFolders(data []byte, folders map[string]*folder, reveal func(*Content)) bool {
	in := decoder{rest: data}
	for len(in.rest) > 0 {
		path := in.text()
		f := folders[path]
		if f == nil || !f.opaque {
			return false
		}
		if f.opaque, f.objects = false, in.text(); in.number() != 0 {
			f.head = &Head{Branch: in.text(), Commit: in.text()}
		}
		for left := in.number(); left > 0 && !in.failed; left-- {
			n := node{name: in.text(), stamp: stamp{Mode: fs.FileMode(in.number())}, racy: true, gap: Reason(in.text()), object: in.text()}
			if n.object != "" {
				n.Size = int64(in.number())
			} else if n.saved = in.saved(); n.saved != nil {
				reveal(&n.saved.Content)
			}
			if n.name == "" || strings.Contains(n.name, "/") || n.Size < 0 || n.Size > maxFile {
				return false
			}
			if n.Mode.IsDir() {
				n.folder = &folder{opaque: true}
				folders[path+n.name+"/"] = n.folder
			}
			f.entries = append(f.entries, n)
		}
	}
	return !in.failed
}

func appendSaved(data []byte, saved *State) []byte {
	if saved == nil {
		return appendText(data, string(Absent))
	}
	s := *saved
	s.conceal()
	for _, text := range []string{string(s.Kind), s.Target, s.Sum, s.Blob, s.Base, s.Key} {
		data = appendText(data, text)
	}
	return binary.AppendUvarint(binary.AppendUvarint(data, uint64(s.Size)), uint64(s.Offset))
}

func (d *decoder) saved() *State {
	kind := Kind(d.text())
	if kind == Absent {
		return nil
	}
	return &State{Kind: kind, Target: d.text(), Content: Content{
		Sum: d.text(), Blob: d.text(), Base: d.text(), Key: d.text(), Size: int64(d.number()), Offset: int64(d.number()),
	}}
}

func numberOf(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}
