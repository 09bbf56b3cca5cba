package session

import (
	"slices"

	"pollux/internal/fs/checkpoint"
)

// FileChanges records what happened to the files below one folder. It holds
// no contents: those are blobs, stored before the record.
type FileChanges struct {
	Root string `json:"root"`
	// Extra says that Root was not the session's own folder, which may move.
	Extra bool `json:"extra,omitzero"`
	checkpoint.Difference
	// Bulk is a blob with the Difference as JSON, if that is too long for a line.
	Bulk string `json:"bulk,omitzero"`

	// Opens is the folder before commands run in it. A later record with Closes
	// has what they changed; until then, the next writer has to find that out.
	Opens  *checkpoint.Mark `json:"opens,omitzero"`
	Closes bool             `json:"closes,omitzero"`
	// Restoring marks what a rewind or redo is about to do. A [Rewind] follows once it has.
	Restoring bool `json:"restoring,omitzero"`
}

// Rewind records how a rewind or a redo ended.
type Rewind struct {
	// To is the prompt that the conversation went back to, if it did.
	To     string `json:"to,omitzero"`
	Redo   bool   `json:"redo,omitzero"`
	Failed bool   `json:"failed,omitzero"`
}

// Written returns every record of the log, also those that were rewound. Of those
// before its recap, a conversation that is not whole has only [Recap.Files].
func (c *Conversation) Written() []*Record { return slices.Clip(c.all) }

// IndexOf returns where a message, or the input that it came from, first is in [Conversation.Written].
func (c *Conversation) IndexOf(id string) int { return indexOf(c.all, id) }

// FilesKnown is how many files of a folder, those changed last, a resumed session compares with how it left them.
const FilesKnown = 1000

// lastStates returns the records of files, less what later ones replace: each
// folder's last snapshot, and the state of the files that were edited or changed last.
func lastStates(records []*Record) (states []*Record) {
	type file struct{ root, path string }
	seen, edited, known, marked := map[file]bool{}, map[file]bool{}, map[string]int{}, map[string]bool{}
	for _, r := range slices.Backward(records) {
		switch note := r.Note; {
		case note == nil:
		case note.Edit != nil && !seen[file{path: note.Edit.Path}]:
			seen[file{path: note.Edit.Path}] = true
			states = append(states, &Record{Note: &Note{Edit: &Edit{Path: note.Edit.Path, After: note.Edit.After}}})
		case note.Files != nil:
			root := note.Files.Root
			files := &FileChanges{Root: root, Extra: note.Files.Extra}
			if note.Files.Opens != nil && !marked[root] {
				files.Opens, marked[root] = note.Files.Opens, true
				states = append(states, &Record{Note: &Note{Files: &FileChanges{Root: root, Extra: files.Extra, Closes: true}}})
			}
			if note.Files.Bulk != "" && known[root] < FilesKnown {
				files.Bulk = note.Files.Bulk
				known[root] += FilesKnown / 10 // it lists at least as many
			}
			for _, change := range slices.Backward(note.Files.Changes) {
				if f := (file{root, change.Path}); !seen[f] && known[root] < FilesKnown || change.Edited && !edited[f] {
					files.Changes = append(files.Changes, checkpoint.Change{Path: change.Path, After: change.After, Edited: change.Edited})
					seen[f], edited[f] = true, change.Edited
					known[root]++
				}
			}
			if slices.Reverse(files.Changes); files.Bulk != "" || files.Changes != nil || files.Opens != nil {
				states = append(states, &Record{Note: &Note{Files: files}})
			}
		}
	}
	slices.Reverse(states)
	return states
}
