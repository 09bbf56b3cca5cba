// Package checkpoint finds out what changed in a folder, and takes it back.
//
// A [Tracker] takes a [Snapshot] before a command and compares after it. What
// git does not hold byte for byte is first copied to a [Vault]. The changes of
// many calls [Fold] into goals, and a [Plan] brings the files there.
//
// Paths are relative to a root folder, with forward slashes. Nothing here
// follows a link, or writes to a repository.
package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
)

// Kind is what is at a path.
type Kind string

const (
	Absent Kind = ""
	File   Kind = "file"
	Link   Kind = "link"
	Folder Kind = "folder"
	// Special is a pipe, a socket or a device, which cannot be brought back.
	Special Kind = "special"
)

// State is what was at a path at some time.
type State struct {
	Kind Kind `json:"kind,omitzero"`
	// Mode has the permission bits, or is 0 if they are not known.
	Mode   fs.FileMode `json:"mode,omitzero"`
	Target string      `json:"target,omitzero"` // of a link
	Content
}

// Content is a file's bytes. It is zero for a file that could not be read.
type Content struct {
	Size int64 `json:"size,omitzero"`
	// Sum is the [Digest]. That of a secret is left out of records.
	Sum string `json:"sum,omitzero"`
	// Blob has the bytes at Offset, or else their difference from the blob Base.
	Blob   string `json:"blob,omitzero"`
	Offset int64  `json:"offset,omitzero"`
	Base   string `json:"base,omitzero"`
	// Key decrypts Blob, which is then among the secrets.
	Key string `json:"key,omitzero"`
	// Inline has the bytes if they are in no blob.
	Inline string `json:"-"`
}

// Digest identifies a file's bytes.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// InlineFile returns the state of a file whose bytes are at hand.
func InlineFile(data []byte) State {
	return State{Kind: File, Content: Content{Size: int64(len(data)), Sum: Digest(data), Inline: string(data)}}
}

// Same reports whether two states are known to differ in their mode at most.
func (s State) Same(other State) bool {
	return s.Kind == other.Kind && s.Target == other.Target && (s.Kind != File || s.Sum != "" && s.Sum == other.Sum)
}

// Equal is [State.Same] with the same mode, where both are known.
func (s State) Equal(other State) bool {
	return s.Same(other) && (s.Mode == other.Mode || s.Mode == 0 || other.Mode == 0)
}

// modeBits are those that can be set.
const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

func stateOfMode(mode fs.FileMode) State {
	switch {
	case mode.IsRegular():
		return State{Kind: File, Mode: mode & modeBits}
	case mode.IsDir():
		return State{Kind: Folder, Mode: mode & modeBits}
	case mode&fs.ModeSymlink != 0:
		return State{Kind: Link}
	}
	return State{Kind: Special}
}

// Change is one path's step from a state to another.
type Change struct {
	Path   string `json:"path"`
	Before State  `json:"before,omitzero"`
	After  State  `json:"after,omitzero"`
	// Edited says that it was made with the editor's help, if there was one.
	Edited bool `json:"edited,omitzero"`
	// Doubtful says that it may be someone else's: it came after Pollux was killed, or another session made it too.
	Doubtful bool `json:"doubtful,omitzero"`
	// Restored says that it took other changes back.
	Restored bool `json:"restored,omitzero"`
}

// Gap is a change, or a place for changes, that cannot be taken back.
type Gap struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

// Reason says why there is a [Gap].
type Reason string

const (
	Ignored           Reason = "ignored"
	TooLarge          Reason = "large"
	OverBudget        Reason = "budget"
	Unreadable        Reason = "unreadable"
	NotRegular        Reason = "special"
	Unwatched         Reason = "unwatched"
	Unfollowed        Reason = "unfollowed"
	Lost              Reason = "lost"
	Interrupted       Reason = "interrupted"
	Background        Reason = "background"
	SecretElsewhere   Reason = "secret"
	RepositoryRemoved Reason = "repository-removed"
	RepositoryCreated Reason = "repository-created"
	NotEmpty          Reason = "not-empty"
	Outside           Reason = "outside"
)

// The limits of what is followed, which [Reason.Explain] and docs/undo.md state.
const (
	maxFile          = 32 << 20
	maxCopied        = 512 << 20
	leastCost        = maxCopied / 100_000
	maxEntries       = 1_000_000
	maxIgnoredInside = 50_000  // one ignored folder
	maxIgnored       = 250_000 // all of them
)

// Explain returns the reason in words for the user.
func (r Reason) Explain() string {
	switch r {
	case Ignored:
		return "ignored by git"
	case TooLarge:
		return "larger than 32 MB"
	case OverBudget:
		return "beyond the 512 MB or 100,000 files that are copied of a workspace"
	case Unreadable:
		return "could not be read"
	case NotRegular:
		return "a pipe, socket or device"
	case Unwatched:
		return "ignored by git, with too many files to tell whether any changed"
	case Unfollowed:
		return "commands are not followed in a home folder, or among more than 1,000,000 files"
	case Lost:
		return "there is no copy of it"
	case Interrupted:
		return "what an unfinished command changed there is not known"
	case Background:
		return "a command was still running when its turn ended, and what it changed later is not known"
	case SecretElsewhere:
		return "it holds secrets, so its copy is only on the machine that made it"
	case RepositoryRemoved:
		return "the repository was deleted or moved"
	case RepositoryCreated:
		return "a new repository"
	case NotEmpty:
		return "other files are in it"
	case Outside:
		return "outside this workspace"
	}
	return string(r)
}

// Head is what a repository has checked out.
type Head struct {
	Branch string `json:"branch,omitzero"` // "" if detached
	Commit string `json:"commit,omitzero"` // "" before the first
}

// HeadMove is a commit, reset or checkout.
type HeadMove struct {
	Path string `json:"path"` // of the repository, or "." for the one around the root
	From Head   `json:"from"`
	To   Head   `json:"to"`
}

// Difference is all that changed between two times.
type Difference struct {
	Changes []Change   `json:"changes,omitempty"`
	Gaps    []Gap      `json:"gaps,omitempty"`
	Heads   []HeadMove `json:"heads,omitempty"`
}

// Empty reports whether nothing changed.
func (d Difference) Empty() bool { return len(d.Changes)+len(d.Gaps)+len(d.Heads) == 0 }
