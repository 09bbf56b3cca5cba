// Package session defines a conversation's records, the stores that keep them,
// and the two views of them: the model's history and the user's transcript.
package session

import (
	"crypto/rand"
	"slices"
	"time"

	"pollux/internal/llm"
	"pollux/internal/tool"
)

// Version is the format that this build writes.
const Version = 1

// Header is the first line of a log.
type Header struct {
	ID          string    `json:"sessionId"`
	ProjectHash string    `json:"projectHash"` // Gemini CLI wants one
	Started     time.Time `json:"startTime"`
	HeaderMeta  `json:"pollux"`
}

// HeaderMeta is the part of a header that Gemini CLI ignores.
type HeaderMeta struct {
	Version int    `json:"version"`
	Project string `json:"project"` // the folder that the session began in
	// Parent is set for a subagent's log, which is not listed and is deleted
	// with its parent.
	Parent     string `json:"parent,omitzero"`
	Script     bool   `json:"script,omitzero"` // it began with nobody there to ask
	ForkedFrom string `json:"forkedFrom,omitzero"`
	Imported   bool   `json:"imported,omitzero"`  // it began in Gemini CLI
	Recovered  bool   `json:"recovered,omitzero"` // and Gemini CLI had erased it
}

// Type is the kind of a message, in Gemini CLI's words.
type Type string

const (
	TypeUser  Type = "user" // a prompt, or one tool result
	TypeModel Type = "gemini"
	// TypeAside is a call that the user made, or its result. It is shown like
	// the model's and is no part of the history.
	TypeAside Type = "info"
)

// Record is one line of a log after the header: a message, which has an ID, a
// rewind, or a note. It does not change once appended.
type Record struct {
	ID      string
	Time    time.Time
	Type    Type
	Content []llm.Part
	Model   string
	Meta

	// RewindTo abandons the message with that id and all that follows it.
	RewindTo string
	Note     *Note
	// Recap makes the record one that is only written. Readers find it in [Log.Recap].
	Recap *Recap
}

// Meta is the part of a message that Gemini CLI ignores.
type Meta struct {
	// Shown is a prompt as the user gave it, when that is not simply its Content.
	Shown []Shown `json:"shown,omitempty"`
	// Title repeats the latest [Note.Title] on every later prompt, so that a
	// listing reads a log's last turn and not all of it.
	Title string `json:"title,omitzero"`
	// Hidden marks a message that is for the model alone.
	Hidden bool `json:"hidden,omitzero"`
	// Joins makes a hidden message part of the user's message before it, which had not been sent yet.
	Joins bool `json:"joins,omitzero"`
	// Told holds a digest of each [Section] that a hidden message tells the model, by name.
	Told map[string]string `json:"told,omitempty"`
	// Begins marks a prompt whose turn lasts until an [Ended]. Older turns and imported ones have neither.
	Begins bool `json:"begins,omitzero"`
	// Mode is the mode that the turn began in, if that is not the one stored.
	Mode string `json:"mode,omitzero"`
	// Steers marks a prompt that joined a running turn.
	Steers bool `json:"steers,omitzero"`
	// Key is the client's name for a prompt, by which a retry of it is known.
	Key string `json:"key,omitzero"`

	// Abandons names the first inputs and messages that a rewind takes, in case damage takes its target.
	Abandons []string `json:"abandons,omitempty"`

	Origin string         `json:"origin,omitzero"` // see [llm.Message.Origin]
	Calls  []tool.Summary `json:"calls,omitempty"` // one for each call in Content
	Usage  llm.Usage      `json:"usage,omitzero"`

	Outcome *Outcome `json:"outcome,omitzero"` // of the tool result in Content
	// Instructions names the context files that came to the model with this result.
	Instructions []string `json:"instructions,omitempty"`
	// Saw is what the message showed the model of files.
	Saw []tool.Sight `json:"saw,omitempty"`
}

// Outcome is what the user sees of a tool result.
type Outcome struct {
	Status  Status      `json:"status"`
	Display string      `json:"display,omitzero"`
	Echo    bool        `json:"echo,omitzero"` // show the model's response in place of Display
	Diffs   []Diff      `json:"diffs,omitempty"`
	Unshown LineCounts  `json:"unshown,omitzero"` // what [Outcome.Abridge] left out of Diffs
	Todos   []tool.Todo `json:"todos,omitzero"`
	// DiffsEarlier marks a copy in a [Recap], whose diffs only the record itself has.
	DiffsEarlier bool `json:"diffsEarlier,omitzero"`
}

// Status is how a tool call ended.
type Status string

const (
	Completed   Status = "completed"
	Failed      Status = "failed"
	Denied      Status = "denied"      // by the user, a policy or a hook
	Interrupted Status = "interrupted" // by a cancel or a crash
)

// NewMessage returns an empty message with a new id.
func NewMessage(t Type) *Record { return &Record{ID: NewRecordID(), Time: now(), Type: t} }

// NewHidden returns a message to the model that the user did not type. Gemini
// CLI starts its own in the same way.
func NewHidden(text string) *Record {
	r := NewMessage(TypeUser)
	r.Content, r.Hidden = []llm.Part{{Text: "System: " + text}}, true
	return r
}

// NewNote returns the record of a note.
func NewNote(note Note) *Record { return &Record{Time: now(), Note: &note} }

// NewRecordID returns 80 random bits as text.
func NewRecordID() string { return rand.Text()[:16] }

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Result returns the tool result that r holds, or nil.
func (r *Record) Result() *llm.Result {
	if r.Type == TypeModel || len(r.Content) == 0 {
		return nil
	}
	return r.Content[0].Result
}

// IsPrompt reports whether r is something that the user said to the model.
func (r *Record) IsPrompt() bool { return r.Type == TypeUser && !r.Hidden && r.Result() == nil }

// StartsTurn reports whether r is a prompt that a rewind can go back to.
func (r *Record) StartsTurn() bool { return r.IsPrompt() && !r.Steers }

// HasMedia reports whether a message, or the result in it, holds media.
func (r *Record) HasMedia() bool {
	return slices.ContainsFunc(r.Content, func(p llm.Part) bool { return p.Media != nil || p.Result != nil && len(p.Result.Media) > 0 })
}

func (r *Record) isMessage() bool { return r.Type == TypeUser || r.Type == TypeModel }
