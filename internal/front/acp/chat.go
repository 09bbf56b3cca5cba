package acp

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/llm"
	"pollux/internal/session"
)

// chat is a session that is open on this connection.
type chat struct {
	*server
	client  clientCapabilities
	session *agent.Session

	// These belong to whoever is being taken in the session's lane.
	turn     *request
	answered chan struct{}

	commandsMu sync.Mutex
	commands   []availableCommand // as last announced
}

// awaitTurn returns once the latest prompt has been answered.
func (c *chat) awaitTurn() {
	if c.answered != nil {
		<-c.answered
	}
}

type promptParams struct {
	SessionID string         `json:"sessionId"`
	Prompt    []contentBlock `json:"prompt"`
}

func (s *server) prompt(r *request, p promptParams) (*promptResult, error) {
	c, err := s.chat(p.SessionID)
	if err != nil {
		return nil, err
	}
	blocks := make([]session.Block, len(p.Prompt))
	for i, block := range p.Prompt {
		if blocks[i], err = block.toSession(); err != nil {
			return nil, err
		}
	}
	if c.turn != nil && c.turn.ctx.Err() == nil {
		return nil, session.ErrBusy
	}
	c.awaitTurn() // it was cancelled or is being answered
	answered := make(chan struct{})
	c.turn, c.answered = r, answered
	r.afterReply = func() { close(answered) }
	defer r.cancel() // the client's next prompt can arrive before afterReply

	outcome, err := c.session.Prompt(r.ctx, blocks, &turnClient{chat: c, begun: r.yield, adopted: map[string]bool{}})
	c.announceCommands()
	if err != nil {
		return nil, err
	}
	if outcome.Reason != "" {
		c.notice(p.SessionID, agent.Notice{Text: outcome.Reason, Warning: true}, true)
	}
	return newPromptResult(outcome), nil
}

type promptResult struct {
	StopReason agent.Stop `json:"stopReason"`
	Usage      *turnUsage `json:"usage,omitzero"`
	Meta       struct {
		Quota *quota `json:"quota,omitzero"`
	} `json:"_meta,omitzero"`
}

type turnUsage struct {
	Input    int `json:"inputTokens"`
	Output   int `json:"outputTokens"`
	Cached   int `json:"cachedReadTokens"`
	Thoughts int `json:"thoughtTokens"`
	Total    int `json:"totalTokens"`
}

type quota struct {
	Model      string     `json:"model,omitzero"`
	TokenCount tokenCount `json:"token_count"`
	ModelUsage []quota    `json:"model_usage,omitempty"`
}

type tokenCount struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

func newPromptResult(outcome agent.Outcome) *promptResult {
	result := &promptResult{StopReason: outcome.Stop}
	if outcome.Stop == agent.Cancelled {
		return result
	}
	var sum llm.Usage
	var models []quota
	for _, model := range slices.Sorted(maps.Keys(outcome.Usage)) {
		usage := outcome.Usage[model]
		sum = sum.Plus(usage)
		models = append(models, quota{Model: model, TokenCount: tokenCount{usage.Input, usage.Output}})
	}
	result.Usage = &turnUsage{sum.Input, sum.Output, sum.Cached, sum.Thoughts, sum.Total()}
	result.Meta.Quota = &quota{TokenCount: tokenCount{sum.Input, sum.Output}, ModelUsage: models}
	return result
}

type commandsUpdate struct {
	Kind              string             `json:"sessionUpdate"`
	AvailableCommands []availableCommand `json:"availableCommands"`
}

type availableCommand struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       struct {
		Hint string `json:"hint"`
	} `json:"input,omitzero"`
}

// refreshCommands does nothing before the first announcement, which must follow
// the response that names the session.
func (c *chat) refreshCommands() {
	c.commandsMu.Lock()
	announced := c.commands != nil
	c.commandsMu.Unlock()
	if announced {
		c.announceCommands()
	}
}

// announceCommands sends the slash commands if they changed.
func (c *chat) announceCommands() {
	c.commandsMu.Lock()
	defer c.commandsMu.Unlock()
	var commands []availableCommand
	for _, command := range c.session.Commands() {
		entry := availableCommand{Name: command.Name, Description: command.Description}
		entry.Input.Hint = command.Hint
		commands = append(commands, entry)
	}
	if !slices.Equal(commands, c.commands) {
		c.commands = commands
		_ = sender(c.conn.Notify).update(c.session.ID(), commandsUpdate{"available_commands_update", commands})
	}
}

func (s *server) log(text string) { fmt.Fprintln(s.Log, "pollux:", text) }
