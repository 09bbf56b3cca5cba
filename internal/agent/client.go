package agent

import (
	"context"
	"time"

	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// Client is a front end as a turn sees it. A turn makes one call at a time of
// Show, and one of Approve or Ask.
type Client interface {
	// Show receives the events of package session and those below, in order.
	// Blocking slows the turn; an error ends it.
	Show(session.Event) error
	// Approve and Ask return as soon as ctx ends.
	Approve(ctx context.Context, approval *Approval) (Decision, error)
	// Ask returns an answer to each question, or nil if the user declines.
	Ask(ctx context.Context, callID string, questions []Question) ([]string, error)
}

// Approval asks whether a call that was announced may run.
type Approval struct {
	Call     session.CallStarted
	Subagent string // the session id of the subagent that made the call
	Command  string
	Diffs    []session.Diff
	Detail   string // Markdown
	Caution  string
	MCP      *tool.MCPOrigin
	Always   []policy.Choice
}

// Decision answers an [Approval].
type Decision struct {
	Allow    bool
	Always   *policy.Choice // one of those on offer
	Feedback string         // for the model
}

// Outcome is how a turn ended.
type Outcome struct {
	session.Ended
	Usage map[string]llm.Usage // by model id, subagents and summaries included
}

// Steerable says that [Session.Steer] can be used from now on.
type Steerable struct{}

// Repeated says that a prompt's key belongs to the earlier input with this ID, so nothing is done.
type Repeated struct{ ID string }

// Resumed announces again a call of an interrupted turn, which a replay has shown as ended.
type Resumed struct{ session.CallStarted }

// Began is a turn's first event: the session is now ours to write.
type Began struct{}

// CallRunning says that a call has started, and later gives the end of its output so far.
type CallRunning struct {
	ID       string
	Output   string
	Terminal string // the client's terminal that it runs in
}

// Requested follows each request to a model.
type Requested struct {
	Model   string // its id
	Usage   llm.Usage
	Latency time.Duration
	Failed  bool
	// Context is how much of Window the conversation now fills. It is 0 for a side request.
	Context, Window int
}

// Notice is something to tell the user that is no part of the conversation.
type Notice struct {
	Text    string
	Warning bool
}

// Compacting starts a compaction or, with a Failure, ends it. Otherwise
// [session.Compacted] ends it.
type Compacting struct {
	ID      string
	Failure error
}

// Rewound says that the conversation went back to before a prompt.
type Rewound struct{ Blocks []session.Block }

// Titled gives the session its first title.
type Titled struct{ Title string }

// SettingsChanged says that the turn, or another process, changed the mode or the model.
type SettingsChanged struct{}

func (Began) IsEvent()           {}
func (CallRunning) IsEvent()     {}
func (Requested) IsEvent()       {}
func (Notice) IsEvent()          {}
func (Compacting) IsEvent()      {}
func (Rewound) IsEvent()         {}
func (Titled) IsEvent()          {}
func (SettingsChanged) IsEvent() {}
func (Steerable) IsEvent()       {}
func (Repeated) IsEvent()        {}
func (Resumed) IsEvent()         {}
