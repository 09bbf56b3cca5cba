package acp

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonrpc"
)

// chat is a session that is open on this connection.
type chat struct {
	*server
	client  clientCapabilities
	session *agent.Session
	// subagentCalls holds the running calls of subagents, for a client that knows none.
	subagentCalls map[string]*subagentCall

	// questions holds the waits for answers, each of which ends with its turn.
	questions sync.WaitGroup

	commandsMu sync.Mutex
	commands   []availableCommand // as last announced
}

// Receive implements [host.Subscriber].
func (c *chat) Receive(event host.Event) error {
	switch e := event.Event.(type) {
	case session.Prompt:
		return nil // the client has already drawn its own words
	case *host.Question:
		return c.ask(e)
	}
	return c.update(c.session.ID(), event.Event, c.conn.Notify)
}

type promptParams struct {
	SessionID string         `json:"sessionId"`
	Prompt    []contentBlock `json:"prompt"`
}

func (s *server) prompt(r *jsonrpc.Request, p promptParams) (err error) {
	blocks := make([]session.Block, len(p.Prompt))
	for i, block := range p.Prompt {
		if blocks[i], err = block.toSession(); err != nil {
			return err
		}
	}
	return s.submit(r, p.SessionID, host.Run{Work: agent.Prompt{Blocks: blocks}}, func(result host.Result, err error) {
		if c, open := result.Subscriber.(*chat); open {
			if !errors.Is(err, session.ErrBusy) {
				c.questions.Wait() // a question is withdrawn before its turn is answered
			}
			c.announceCommands()
			if err == nil {
				_ = c.update(p.SessionID, result.Outcome.Ended, c.conn.Queue)
			}
		}
		s.reply(r, newPromptResult(result.Outcome), err)
	})
}

type promptResult struct {
	StopReason session.Stop `json:"stopReason"`
	Usage      *turnUsage   `json:"usage,omitzero"`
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
	if outcome.Stop == session.Cancelled {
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
