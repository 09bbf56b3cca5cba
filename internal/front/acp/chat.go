package acp

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/session"
)

// chat is a session that is open on this connection.
type chat struct {
	*server
	client  clientCapabilities
	session *agent.Session
	busy    atomic.Bool // a turn has begun and not ended

	// These belong to the session's events, which come one at a time.
	question *host.Question  // that the turn waits for
	children map[string]bool // the subagents that were announced and have not ended
	// subagentCalls holds the running calls of subagents, for a client that knows none.
	subagentCalls map[string]*subagentCall

	// questions holds the waits for answers, each of which ends with its turn.
	questions sync.WaitGroup

	commandsMu sync.Mutex
	commands   []availableCommand // as last announced
}

// Receive implements [host.Subscriber].
func (c *chat) Receive(event host.Event) error {
	if err := c.noticeAnswer(event.Event); err != nil {
		return err
	}
	switch e := event.Event.(type) {
	case agent.Began:
		return c.enter(stateUpdate{State: running})
	case host.TurnEnded:
		return c.endTurn(e, event.Own)
	case *host.Question:
		return c.ask(e)
	case agent.Repeated:
		c.acknowledge(e.ID, false)
	case session.Prompt:
		if !e.Steers {
			defer c.acknowledge(e.ID, true)
		}
		if event.Own && !c.client.v2 {
			return nil // in version 1 a client draws its own words
		}
	}
	return c.update(c.session.ID(), event.Event, c.conn.Notify)
}

type commandsUpdate struct {
	Kind              string             `json:"sessionUpdate"`
	AvailableCommands []availableCommand `json:"availableCommands"`
}

type availableCommand struct {
	Type        string `json:"type,omitzero"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       struct {
		Type string `json:"type,omitzero"`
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
	if commands := c.availableCommands(); !slices.Equal(commands, c.commands) {
		c.commands = commands
		_ = sender(c.conn.Notify).update(c.session.ID(), commandsUpdate{"available_commands_update", commands})
	}
}

// firstCommands returns the commands for a response, after which they count as announced.
func (c *chat) firstCommands() []availableCommand {
	c.commandsMu.Lock()
	defer c.commandsMu.Unlock()
	c.commands = c.availableCommands()
	return c.commands
}

func (c *chat) availableCommands() (commands []availableCommand) {
	for _, command := range c.session.Commands() {
		entry := availableCommand{Name: command.Name, Description: command.Description}
		entry.Input.Hint = command.Hint
		if c.client.v2 {
			entry.Type = "command"
		}
		if c.client.v2 && command.Hint != "" {
			entry.Input.Type = "text"
		}
		commands = append(commands, entry)
	}
	return commands
}

func (s *server) log(text string) { fmt.Fprintln(s.Log, "pollux:", text) }
