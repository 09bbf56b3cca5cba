package session

import (
	"time"

	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
)

// Event is something to show the user. A replay has the types that this file lists;
// a live turn adds those of package agent.
type Event interface{ IsEvent() }

// Prompt is what the user said.
type Prompt struct {
	ID     string
	Time   time.Time
	Blocks []Block
	Steers bool // it joined a running turn, and reached the model here
}

// Text is an answer or a thought, or the next piece of one.
type Text struct {
	MessageID string
	Text      string
	Thought   bool
}

// CallStarted announces a tool call.
type CallStarted struct {
	ID   string // unique in the session, unlike the model's own
	Name string
	Args jsonx.Raw
	tool.Summary
}

// CallEnded follows every CallStarted once.
type CallEnded struct {
	ID     string
	Name   string
	Status Status
	Output string
	Diffs  []Diff
	// Unshown counts the changed lines that Diffs lack.
	Unshown LineCounts
}

// Todos is the model's to-do list, whole.
type Todos struct{ Items []tool.Todo }

// Compacted says that the model's history was shortened here.
type Compacted struct{ ID, Summary string }

// Unread says what a replay could not read. With Err, the replay ends here and is not whole.
type Unread struct {
	Damage []Damage
	Err    error
}

// Steered says that words for the running turn are saved. A [Prompt] with the same ID follows when they are delivered.
type Steered Prompt

// Subagent wraps an event of a subagent. Its first is a [Prompt] and its last is [Ended].
type Subagent struct {
	Delegated
	Event Event
}

func (Unread) IsEvent()      {}
func (Steered) IsEvent()     {}
func (Subagent) IsEvent()    {}
func (Rewritten) IsEvent()   {}
func (Asked) IsEvent()       {}
func (Ended) IsEvent()       {}
func (Prompt) IsEvent()      {}
func (Text) IsEvent()        {}
func (CallStarted) IsEvent() {}
func (CallEnded) IsEvent()   {}
func (Todos) IsEvent()       {}
func (Compacted) IsEvent()   {}
