package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"pollux/internal/wire/jsonrpc"
	"pollux/internal/wire/jsonx"
)

type sessionParams struct {
	SessionID  string     `json:"sessionId,omitzero"`
	Cwd        string     `json:"cwd"`
	MCPServers []struct{} `json:"mcpServers"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type promptParams struct {
	SessionID string  `json:"sessionId"`
	Prompt    []block `json:"prompt"`
}

func newPrompt(id, text string) promptParams { return promptParams{id, []block{{"text", text}}} }

// client drives one `pollux --acp`, allows what it asks, and prints what it shows.
type client struct {
	cmd      *exec.Cmd
	conn     *jsonrpc.Conn
	answered chan struct{}
	ended    chan error

	mu    sync.Mutex
	shown []string
}

func start(binary, dir string, env []string) (*client, error) {
	c := &client{cmd: exec.Command(binary, "--acp"), answered: make(chan struct{}, 1), ended: make(chan error, 1)}
	c.cmd.Dir, c.cmd.Env, c.cmd.Stderr = dir, env, os.Stderr
	in, inErr := c.cmd.StdinPipe()
	out, outErr := c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.cmd.Start()); err != nil {
		return nil, err
	}
	c.conn = jsonrpc.NewConn(out, in, 1<<20)
	go func() { c.ended <- c.conn.Serve(c.receive) }()
	return c, c.call("initialize", jsonx.Raw(`{"protocolVersion":1}`), new(struct{}))
}

func (c *client) call(method string, params, result any) error {
	call, err := c.conn.Start(method, params)
	if err != nil {
		return err
	}
	return call.Wait(context.Background(), result)
}

func (c *client) receive(request *jsonrpc.Request) {
	if request.Method == "session/request_permission" {
		go func() {
			_ = c.conn.Reply(request, jsonx.Raw(`{"outcome":{"outcome":"selected","optionId":"proceed_once"}}`), nil)
		}()
		return
	}
	var params struct {
		Update struct {
			Kind    string    `json:"sessionUpdate"`
			Title   string    `json:"title"`
			Content jsonx.Raw `json:"content"`
		} `json:"update"`
	}
	var content block
	_ = jsonx.Unmarshal(request.Params, &params) // other shapes are not shown
	_ = jsonx.Unmarshal(params.Update.Content, &content)
	switch params.Update.Kind {
	case "user_message_chunk":
		c.show("user", content.Text)
	case "tool_call":
		c.show("tool", params.Update.Title)
	case "agent_message_chunk":
		c.show("agent", content.Text)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
}

// awaitAnswer returns when the first words of an answer have been shown.
func (c *client) awaitAnswer() error {
	select {
	case <-c.answered:
		return nil
	case err := <-c.ended:
		return errors.Join(errors.New("the agent ended without answering"), err)
	}
}

func (c *client) show(speaker, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shown = append(c.shown, speaker+": "+text)
	fmt.Printf("  %5s: %s\n", speaker, text)
}

func (c *client) lines() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.shown)
}

func (c *client) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait() // it reports the kill
}
