package session

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"pollux/internal/llm"
)

// Clients start a blank session on words such as "not found", so only
// ErrNotFound may use them.
var (
	ErrNotFound = errors.New("session not found")
	ErrExists   = errors.New("a session with that id already exists")
	ErrBusy     = errors.New("the session is busy with another turn; try again when that turn ends")
	ErrNewer    = errors.New("the session was written by a newer Pollux; upgrade to continue it")
)

// Ref names a session.
type Ref struct {
	ID string
	// Project is where to look first. The session is found without it.
	Project string
}

// Reader looks at sessions and has no way to change them.
type Reader interface {
	// Read returns ErrNotFound only if it is sure, and for any id that is not a [ValidID].
	Read(ctx context.Context, ref Ref) (*Log, error)
	// Recent is Read from the log's last recap on, if it has one that [Log.Suffices].
	Recent(ctx context.Context, ref Ref) (*Log, error)
	// List leaves out subagents' logs and sessions that have no prompt.
	List(ctx context.Context, query Query) (Listing, error)
}

// Store keeps sessions. It is safe for concurrent use, also across processes.
type Store interface {
	Reader
	// Create durably stores a whole new log or nothing, and returns its end.
	// A fork comes to hold the blobs of the session that it was made from.
	Create(ctx context.Context, header Header, records ...*Record) (Position, error)
	// Lock makes the caller the session's one writer, or returns ErrBusy
	// without waiting. It appends what a dead writer left as a draft. Unless the
	// log then ends at seen, it also returns it as Recent does, to catch up from.
	Lock(ctx context.Context, ref Ref, seen Position) (Writer, *Log, error)
	// Delete removes a session that is not busy, with its subagents' logs,
	// and releases their blobs.
	Delete(ctx context.Context, ref Ref) error
	// Blobs keeps the contents of files, for undo.
	Blobs() Blobs
	// Secrets is like Blobs, but never leaves this machine. It is nil if there is no such place.
	Secrets() Blobs
}

// Writer appends to one session. Its methods take no context, because a
// cancelled turn is saved too, and are called one at a time.
type Writer interface {
	// Append returns once the records would survive the death of this process.
	// A record with the id of the current draft replaces that draft.
	Append(records ...*Record) error
	// Draft saves a piece of a message in flight, as safely as Append. There
	// is one draft at a time; [FoldDraft] says how its pieces add up.
	Draft(piece *Record) error
	// Sync returns once what was appended would survive a loss of power.
	// Unlike the other methods, it may run beside Append and Draft.
	Sync() error
	// End returns the position after the last record, or [Unknown] after a failure.
	End() Position
	// Close frees the session. A draft stays for the next writer.
	Close() error
}

// Position is a point in a log, in a unit of the store's choosing.
type Position int64

// Unknown is the end of no log.
const Unknown Position = 0

// Log is a session as it was read.
type Log struct {
	Header Header
	// Recap, if set, stands for all that came before Records.
	Recap *Recap
	// RecapBytes is the size of the recaps that were skipped.
	RecapBytes int
	// Records ends with the folded draft, if there is one that is not yet a record.
	Records  []*Record
	Damage   []Damage
	End      Position // Unknown if Records holds a draft
	Location string   // a path or the like, with no secret in it
}

// Damage is something unreadable that was skipped.
type Damage struct {
	Location string `json:"location"`
	Line     int    `json:"line,omitzero"` // 0 for a whole file
	Cause    string `json:"cause"`
}

func (d Damage) String() string {
	if d.Line == 0 {
		return fmt.Sprintf("skipped %s: %s", d.Location, d.Cause)
	}
	return fmt.Sprintf("skipped line %d of %s: %s", d.Line, d.Location, d.Cause)
}

// Query selects sessions, the most recently updated first and then by id.
type Query struct {
	Project string // "" for all
	Limit   int    // 0 for no limit
	// After continues a listing from this session, of which ID and Updated count.
	After *Summary
	// Everything adds subagents' logs and sessions without a prompt.
	Everything bool
}

// Listing is the answer to a [Query].
type Listing struct {
	Sessions []Summary
	Damage   []Damage
}

// Summary is a session's entry in a listing.
type Summary struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Title     string    `json:"title"` // the latest given, or else [TitleOf] the first prompt
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	Parent    string    `json:"parent,omitzero"`
	Imported  bool      `json:"imported"`
	Recovered bool      `json:"recovered"`
	Script    bool      `json:"script,omitzero"` // see [HeaderMeta]
	State     State     `json:"state,omitzero"`
	Location  string    `json:"location"`
}

// Annotate durably appends a note to a session that the caller has not locked.
func Annotate(ctx context.Context, store Store, ref Ref, note Note) error {
	writer, _, err := store.Lock(ctx, ref, Unknown)
	if err != nil {
		return err
	}
	if err = writer.Append(NewNote(note)); err == nil {
		err = writer.Sync()
	}
	return errors.Join(err, writer.Close())
}

// NewHeader returns the header of a new session. An empty id means a random one.
func NewHeader(id, project string) Header {
	if id == "" {
		id = uuid.NewString()
	}
	return Header{ID: id, ProjectHash: ProjectHash(project), Started: now(), HeaderMeta: HeaderMeta{Version: Version, Project: project}}
}

// ProjectHash identifies a folder as Gemini CLI does.
func ProjectHash(project string) string {
	sum := sha256.Sum256([]byte(project))
	return hex.EncodeToString(sum[:])
}

// ValidID reports whether id is 1 to 128 letters, digits, hyphens and
// underscores, and so can never name a path.
func ValidID(id string) bool {
	return id != "" && len(id) <= 128 && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// FoldDraft returns the message that a draft's pieces amount to, or nil if
// there are none. The pieces of an answer add up; each piece of a tool result
// replaces the one before, so a store need keep only the last.
func FoldDraft(pieces []*Record) *Record {
	if len(pieces) == 0 {
		return nil
	}
	folded := *pieces[len(pieces)-1]
	if folded.Type == TypeModel {
		var parts []llm.Part
		for _, piece := range pieces {
			if piece.ID == folded.ID {
				parts = append(parts, piece.Content...)
			}
		}
		folded.Content = llm.Join(parts)
	}
	return &folded
}
