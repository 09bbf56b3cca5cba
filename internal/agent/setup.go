package agent

import (
	"context"

	"pollux/internal/guard/hook"
	"pollux/internal/guard/policy"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/tool"
)

// Setup is what one session works with.
type Setup struct {
	// Models is asked on every turn, because credentials can change.
	Models   func() llm.Catalog
	Model    string // unless the session has chosen one
	PinModel bool   // a new session stores Model as its choice
	Mode     policy.Mode
	NoYolo   bool
	// Confine says in a situation how commands are confined in its mode.
	Confine func(*policy.Situation)
	// Fallbacks are the models to go on with when one is out of quota or stays down.
	Fallbacks []string
	Limits    Limits

	Policy  *policy.Policy
	Hooks   *hook.Runner
	Files   func() tool.Files
	Undo    func() UndoSetup
	Toolbox Toolbox
	Context Context

	// Commands returns the slash commands.
	Commands func() []Command
	// Subagents returns those on offer, given the ones that are built in.
	Subagents func(builtIn []SubagentSpec) []SubagentSpec
	// Jobs returns the commands that run in the background, and StopJob ends one.
	Jobs       func() []Job
	StopJob    func(pid int) error
	NoPlanning bool // leaves out the tools that enter and leave plan mode
	Close      func()
}

// Limits bound a turn. Zero means the default.
type Limits struct {
	Steps      int     // requests in one turn
	AllSteps   int     // likewise, with those of subagents; no limit by default
	Tokens     int     // of one turn, with those of subagents; no limit by default
	Attempts   int     // at one request
	CompactAt  float64 // the share of the window that history may fill
	AllowLoops bool    // never stop a model that repeats itself
}

// Toolbox holds a session's tools.
type Toolbox interface {
	// Wait returns when the servers behind some of them are ready or overdue.
	Wait(ctx context.Context)
	// Tools returns them in a stable order.
	Tools(model llm.Info) []*tool.Tool
	// Problems returns what is wrong with the set-up and was not returned before.
	Problems() []string
}

// Context is what the model is told besides the conversation.
type Context interface {
	// Sections returns the system prompt. A role takes the place of our own guidance.
	Sections(role string) []session.Section
	// State returns what changes, such as the date. It leaves out what is told only once and was.
	State(ctx context.Context, told func(section string) bool) []session.Section
	// Confinement says what commands can do.
	Confinement(policy.Situation) string
	// Attached returns the files that a prompt mentions or links.
	Attached(ctx context.Context, blocks []session.Block) tool.Attached
	// Mask hides the secrets in a text, and ExpectSecrets learns those that a call is about to touch.
	Mask(text string) string
	ExpectSecrets(*tool.Action)
	// MaskFile is Mask for an editor's copy of a file, which may have secrets that are on no disk.
	MaskFile(uri, text string) string
	// Instructions returns the context files that govern paths, except those already given.
	Instructions(paths, given []string) (text string, files []string)
}

// Job is a command that runs, or ran, in the background.
type Job struct {
	PID            int
	Command, State string
	Running        bool
}
