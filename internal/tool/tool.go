// Package tool is the contract between the agent and its tools. A tool prepares
// a call and runs it; only the agent decides whether it may.
package tool

import (
	"context"
	"fmt"

	"pollux/internal/llm"
	"pollux/internal/wire/jsonx"
)

// Kind is what a tool does, in the Agent Client Protocol's words.
type Kind string

const (
	Read       Kind = "read"
	Search     Kind = "search"
	Edit       Kind = "edit"
	Execute    Kind = "execute"
	Fetch      Kind = "fetch"
	Think      Kind = "think" // touches nothing outside the conversation
	SwitchMode Kind = "switch_mode"
	Other      Kind = "other"
)

// Tool is something that the model can call.
type Tool struct {
	llm.ToolSpec
	Kind Kind
	// ReadOnly tools change nothing, so their calls run side by side.
	ReadOnly bool
	MCP      *MCPOrigin // nil for a built-in tool
	// OnlyReads, if set, reports whether one call of a tool that is not ReadOnly changes nothing.
	OnlyReads func(args jsonx.Raw) bool
	// Deferred tools are not declared to the model, which reaches them through one with Forward.
	Deferred bool
	// Forward, if set, returns the call that a call stands for. Hooks, policies
	// and the user see only that one.
	Forward func(args jsonx.Raw) (name string, forwarded jsonx.Raw, err error)
	// Describe names a call for the user. It does no I/O and tolerates bad arguments.
	Describe func(args jsonx.Raw) Summary
	// Prepare checks a call and works out what it would do, changing nothing.
	// Its error goes to the model, which should be able to act on it.
	Prepare func(ctx context.Context, args jsonx.Raw) (*Action, error)
}

// MCPOrigin says which server a tool comes from.
type MCPOrigin struct {
	Server      string
	Tool        string    // the server's own name for it
	Trusted     bool      // the user's settings waive approval for this server
	Annotations jsonx.Raw // the server's hints about the tool
}

// Definition is a [Tool] whose arguments decode into an A.
type Definition[A any] struct {
	Name, Description, Schema string
	Kind                      Kind
	ReadOnly                  bool
	Describe                  func(args A) Summary
	Prepare                   func(ctx context.Context, args A) (*Action, error)
}

// Tool returns the tool that d defines.
func (d Definition[A]) Tool() *Tool {
	return &Tool{
		ToolSpec: llm.ToolSpec{Name: d.Name, Description: d.Description, Schema: jsonx.Raw(d.Schema)},
		Kind:     d.Kind,
		ReadOnly: d.ReadOnly,
		Describe: func(raw jsonx.Raw) Summary {
			var args A
			if jsonx.Unmarshal(raw, &args) != nil {
				return Summary{}
			}
			return d.Describe(args)
		},
		Prepare: func(ctx context.Context, raw jsonx.Raw) (*Action, error) {
			var args A
			if err := jsonx.Unmarshal(raw, &args); err != nil {
				return nil, fmt.Errorf("the arguments do not fit the schema of %s: %w", d.Name, err)
			}
			return d.Prepare(ctx, args)
		},
	}
}

// Summary is how a call is announced.
type Summary struct {
	Kind      Kind       `json:"kind,omitzero"`  // the agent fills this in
	Title     string     `json:"title,omitzero"` // one line; the tool's name if empty
	Locations []Location `json:"locations,omitempty"`
}

// Location is a place that an editor can follow the agent to.
type Location struct {
	Path string `json:"path"` // absolute
	Line int    `json:"line,omitzero"`
}

// Action is a checked call, ready to run. All but Run is for whoever approves it.
type Action struct {
	Command string   // the shell command that it would run
	Changes []Change // the files that it would write
	Dir     string   // the absolute folder that Command would run in
	// Escape, if set, is what the command asks to have beyond the sandbox, in words for the user.
	Escape string
	Hosts  []string // the hosts that it would contact
	// Secrets are the files, secret by convention, that it would read or write.
	Secrets []string
	// Outside are the paths beyond the workspace that it would read or write.
	Outside []string
	// Caution, if set, is why a person must look at this call in every mode,
	// yolo included, such as a private network address.
	Caution string
	Detail  string // Markdown to show with the question, such as a plan
	// Check, if set, fails unless the model has seen enough to make this call.
	// It is given what the model's history holds, oldest first.
	Check func(seen []Sight) error
	// Run returns within 50 ms of ctx ending. With an error it may also return
	// what it has so far.
	Run func(ctx context.Context, env *Env) (Result, error)
}

// Change is the new content of one file.
type Change struct {
	Path          string // absolute, with symbolic links resolved
	Before, After []byte
	Created       bool // the file does not exist yet
}

// Result is what a call produced.
type Result struct {
	Output  string      // for the model
	Media   []llm.Media // for the model
	Display string      // plain text for the user, if there is anything to show
	Failed  bool        // it ran and did not succeed, as a command that exits 3
	Saw     []Sight     // what the model now knows of files, by reading or writing them
	Todos   []Todo      // if not nil, the new to-do list
}

// Todo is one item of the model's plan.
type Todo struct {
	Description string `json:"description"`
	Status      string `json:"status"` // pending, in_progress, completed, cancelled or blocked
}
