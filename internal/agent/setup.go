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
	Confine  func(policy.Mode) bool // whether commands run in the sandbox
	Limits   Limits

	Policy  *policy.Policy
	Hooks   *hook.Runner
	Files   func() tool.Files
	Toolbox Toolbox
	Context Context

	// Commands returns the slash commands.
	Commands func() []Command
	// Subagents returns those on offer, given the ones that are built in.
	Subagents  func(builtIn []SubagentSpec) []SubagentSpec
	NoPlanning bool // leaves out the tools that enter and leave plan mode
	Close      func()
}

// Limits bound a turn. Zero means the default.
type Limits struct {
	Steps      int     // requests in one turn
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
	// System returns the system prompt. A role takes the place of our own guidance.
	System(role string) string
	// Attachments returns the files that a prompt mentions or links.
	Attachments(ctx context.Context, blocks []session.Block) []llm.Part
	// Instructions returns the context files that govern paths, except those already given.
	Instructions(paths, given []string) (text string, files []string)
}
