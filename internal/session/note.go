package session

import (
	"pollux/internal/llm"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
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
	Grants []string `json:"grants,omitempty"`
	// Revoked are grants that no longer hold.
	Revoked []string `json:"revoked,omitempty"`

	// The course of a turn.
	Accepted  *Accepted  `json:"accepted,omitzero"`
	Rewritten *Rewritten `json:"rewritten,omitzero"`
	Asked     *Asked     `json:"asked,omitzero"`
	// Running is the id of a call that may change something from here on.
	Running   string     `json:"running,omitzero"`
	Delegated *Delegated `json:"delegated,omitzero"`
	Spent     *Spent     `json:"spent,omitzero"`
	Ended     *Ended     `json:"ended,omitzero"`

	Prefix *Prefix `json:"prefix,omitzero"`
	Server *Server `json:"server,omitzero"`

	Files  *FileChanges `json:"files,omitzero"`
	Rewind *Rewind      `json:"rewind,omitzero"`
	Edit   *Edit        `json:"edit,omitzero"` // only in format version 1

	Compaction *Compaction `json:"compaction,omitzero"`
	Withheld   *Withheld   `json:"withheld,omitzero"`
	Command    *Command    `json:"command,omitzero"`
	// Merged identifies the state of Gemini CLI's files that the log has caught up with.
	Merged string `json:"merged,omitzero"`
}

// Scope is what a client added to the session.
type Scope struct {
	// Dir is the folder that the session works in, if not the one that it began in.
	Dir          string   `json:"dir,omitzero"`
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

// Command is input that Pollux answered without the model. If it was
// [Accepted] before, it has that ID.
type Command struct {
	ID     string `json:"id"`
	Input  string `json:"input,omitzero"`
	Output string `json:"output"`
	Key    string `json:"key,omitzero"` // if no [Accepted] has it
}

// Accepted is input that is saved before it can be a message: hooks have yet to
// see it, a command to expand it, or the running step to end. The prompt or
// [Command] that it becomes has its ID.
type Accepted struct {
	ID     string  `json:"id"`
	Blocks []Block `json:"blocks"`
	Piped  int     `json:"piped,omitzero"` // of the first block
	Steers bool    `json:"steers,omitzero"`
	Key    string  `json:"key,omitzero"`
	Mode   string  `json:"mode,omitzero"` // as [Meta.Mode]
}

// Rewritten is a call as it runs, after a hook changed it or it was forwarded to another tool.
type Rewritten struct {
	ID           string    `json:"call"`
	Name         string    `json:"name"`
	Args         jsonx.Raw `json:"args"`
	tool.Summary `json:"summary"`
}

// Asked says that a call waits for a person, until an empty one follows.
type Asked struct {
	CallID string `json:"call,omitzero"`
	Title  string `json:"title,omitzero"`
}

// Delegated names the log of the subagent that a call started.
type Delegated struct {
	CallID    string `json:"call"`
	SessionID string `json:"session"`
	Name      string `json:"name"`
}

// Spent is the usage of a request that left no message in this log.
type Spent struct {
	Model string    `json:"model"`
	For   string    `json:"for"` // such as "subagent" or "summary"
	Usage llm.Usage `json:"usage"`
}

// Ended is how a turn ended.
type Ended struct {
	Stop Stop `json:"stop"`
	// Reason is for the user, unless Stop is EndTurn or Cancelled.
	Reason string `json:"reason,omitzero"`
}

// Stop is why a turn ended, in the Agent Client Protocol's words.
type Stop string

const (
	EndTurn   Stop = "end_turn"
	MaxTokens Stop = "max_tokens"
	MaxSteps  Stop = "max_turn_requests"
	Refusal   Stop = "refusal"
	Cancelled Stop = "cancelled"
	Errored   Stop = "error"
)

// Prefix is what every request starts with, until the next one.
type Prefix struct {
	System []Section    `json:"system"`
	Tools  []StoredTool `json:"tools"`
}

// Section is a part of what the model is told besides the conversation. A later
// message can replace it by name.
type Section struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// StoredTool is a tool as it was declared.
type StoredTool struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Schema      jsonx.Raw `json:"schema"`
}

// Server is what a model's server has told or refused, so that no process has to find out again.
type Server struct {
	Model   string `json:"model"`
	Learned string `json:"learned,omitzero"` // see [llm.Request.Learned]
	Window  int    `json:"window,omitzero"`
}
