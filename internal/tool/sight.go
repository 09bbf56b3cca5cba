package tool

import "pollux/internal/llm"

// Sight is what the model was shown of one version of a file. It is stored
// with the message that showed it, and is forgotten when that leaves the history.
type Sight struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
	// Unseen are the ranges of the text's bytes, in order, that were not shown.
	Unseen [][2]int64 `json:"unseen,omitempty"`
	// Lossy says that some of what was shown did not decode.
	Lossy bool `json:"lossy,omitzero"`
	// Wrote says that the model made this version, and so knows it without waiting for a result.
	Wrote bool `json:"wrote,omitzero"`
	// EditOf is the digest of the version of which the model changed a part. It
	// knows this one only if it knew that one.
	EditOf string `json:"editOf,omitzero"`
}

// Attached is what the files that a prompt names add to it.
type Attached struct {
	Parts []llm.Part // for the model
	Saw   []Sight
	// Notices tell the user, a line each, what was attached.
	Notices []string
	// Missed tell the user, a line each, what was named and not attached.
	Missed []string
}

// Add appends more to a.
func (a *Attached) Add(more Attached) {
	a.Parts, a.Saw = append(a.Parts, more.Parts...), append(a.Saw, more.Saw...)
	a.Notices, a.Missed = append(a.Notices, more.Notices...), append(a.Missed, more.Missed...)
}
