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
	ID      string     `json:"id,omitzero"`
	Time    time.Time  `json:"timestamp,omitzero"`
	Type    Type       `json:"type,omitzero"`
	Content []llm.Part `json:"content,omitzero"`
	Model   string     `json:"model,omitzero"`
	Meta    `json:"pollux,omitzero"`

	// RewindTo abandons the message with that id and all that follows it.
	RewindTo string `json:"$rewindTo,omitzero"`
	Note     *Note  `json:"$pollux,omitzero"`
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

	Origin string         `json:"origin,omitzero"` // see [llm.Message.Origin]
	Calls  []tool.Summary `json:"calls,omitempty"` // one for each call in Content
	Usage  llm.Usage      `json:"usage,omitzero"`

	Outcome *Outcome `json:"outcome,omitzero"` // of the tool result in Content
	// Instructions names the context files that came to the model with this result.
	Instructions []string `json:"instructions,omitempty"`
}

// Outcome is what the user sees of a tool result.
type Outcome struct {
	Status  Status      `json:"status"`
	Display string      `json:"display,omitzero"`
	Echo    bool        `json:"echo,omitzero"` // show the model's response in place of Display
	Diffs   []Diff      `json:"diffs,omitempty"`
	Todos   []tool.Todo `json:"todos,omitzero"`
}

// Status is how a tool call ended.
type Status string

const (
	Completed   Status = "completed"
	Failed      Status = "failed"
	Denied      Status = "denied"      // by the user, a policy or a hook
	Interrupted Status = "interrupted" // by a cancel or a crash
)

// Note records something that is not a message.
type Note struct {
	Title    string `json:"title,omitzero"`
	Mode     string `json:"mode,omitzero"`
	Model    string `json:"model,omitzero"`
	Thinking string `json:"thinking,omitzero"`
	// Scope replaces the one before it.
	Scope *Scope `json:"scope,omitzero"`
	// Grants are what "always allow" covers from here on, in the policy's words.
	Grants     []string    `json:"grants,omitempty"`
	Edit       *Edit       `json:"edit,omitzero"`
	Compaction *Compaction `json:"compaction,omitzero"`
	Withheld   *Withheld   `json:"withheld,omitzero"`
	Command    *Command    `json:"command,omitzero"`
	// Merged identifies the state of Gemini CLI's files that the log has caught up with.
	Merged string `json:"merged,omitzero"`
}

// Scope is what a client added to the session.
type Scope struct {
	Directories  []string `json:"directories,omitempty"`
	SystemPrompt string   `json:"systemPrompt,omitzero"`
	// ReplacePrompt puts SystemPrompt in place of ours instead of after it.
	ReplacePrompt bool `json:"replacePrompt,omitzero"`
}

// Compaction shortens the model's history. The transcript stays whole.
type Compaction struct {
	ID string `json:"id"`
	// Summary, if set, stands for every message before KeepFrom, or for all of
	// them so far if KeepFrom is empty.
	Summary  string `json:"summary,omitzero"`
	KeepFrom string `json:"keepFrom,omitzero"`
	// Shed names the results and prompts whose bulk the model no longer gets.
	Shed []string `json:"shed,omitempty"`
}

// Withheld keeps input that a provider rejected out of later requests.
type Withheld struct {
	Messages  []string `json:"messages"`
	MediaOnly bool     `json:"mediaOnly,omitzero"`
}

// Command is a slash command that Pollux answered without the model, or one
// that made calls first. The prompt that such a one becomes has its ID.
type Command struct {
	ID     string `json:"id"`
	Input  string `json:"input"`
	Output string `json:"output"`
}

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

// HasMedia reports whether a message, or the result in it, holds media.
func (r *Record) HasMedia() bool {
	return slices.ContainsFunc(r.Content, func(p llm.Part) bool { return p.Media != nil || p.Result != nil && len(p.Result.Media) > 0 })
}

func (r *Record) isMessage() bool { return r.Type == TypeUser || r.Type == TypeModel }
