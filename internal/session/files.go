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

// Written returns every record of the log, also those that were rewound.
func (c *Conversation) Written() []*Record { return slices.Clip(c.all) }

// IndexOf returns where a message, or the input that it came from, first is in [Conversation.Written].
func (c *Conversation) IndexOf(id string) int { return indexOf(c.all, id) }
