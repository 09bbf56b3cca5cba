//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// patience is how long an agent may live, so that a peer that hangs only loses its figure.
const patience = 10 * time.Minute

// client is an editor that costs as little as it can.
type client struct {
	*world
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Scanner
	updates int
	shown   int // bytes of updates
}

type obj = map[string]any

func (w *world) spawn() *client {
	c := &client{world: w, cmd: w.command(w.binary, w.acp...)}
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.in, c.out = must(c.cmd.StdinPipe()), bufio.NewScanner(must(c.cmd.StdoutPipe()))
	c.out.Buffer(make([]byte, 1<<16), 1<<30)
	check(c.cmd.Start())
	overdue := time.AfterFunc(patience, c.kill)
	w.closers = append(w.closers, func() { overdue.Stop() }, c.kill)
	c.call("initialize", obj{"protocolVersion": 1, "clientCapabilities": obj{}})
	return c
}

// start spawns the agent and signs in where that is needed.
func (w *world) start() *client {
	c := w.spawn()
	if w.login != "" {
		c.call("authenticate", obj{"methodId": w.login})
	}
	return c
}

func (c *client) send(method string, params obj) {
	check(json.NewEncoder(c.in).Encode(obj{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

// next returns the next message, and its result if it is a response. The line lasts until the next call.
func (c *client) next() (line []byte, result json.RawMessage) {
	expect(c.out.Scan(), "the agent ended")
	line = c.out.Bytes()
	if bytes.Contains(head(line), []byte(`"session/update"`)) {
		c.updates++
		c.shown += len(line)
		return line, nil
	}
	var message struct {
		Method        string
		Result, Error json.RawMessage
	}
	check(json.Unmarshal(line, &message))
	expect(message.Error == nil && message.Method != "session/request_permission", "%s", head(line))
	return line, message.Result
}

func head(line []byte) []byte { return line[:min(len(line), 300)] }

// until reads on to an update whose start holds text.
func (c *client) until(text string) {
	for {
		line, result := c.next()
		expect(result == nil, "the turn ended before %s", text)
		if bytes.Contains(head(line), []byte(text)) {
			return
		}
	}
}

func (c *client) response() []byte {
	for {
		if _, result := c.next(); result != nil {
			return result
		}
	}
}

func (c *client) call(method string, params obj) []byte {
	c.send(method, params)
	return c.response()
}

func (c *client) newSession() string {
	var created struct{ SessionID string }
	check(json.Unmarshal(c.call("session/new", obj{"cwd": c.project, "mcpServers": []obj{}}), &created))
	return created.SessionID
}

func (w *world) where(id string) obj {
	return obj{"sessionId": id, "cwd": w.project, "mcpServers": []obj{}}
}

func (c *client) load(id string) { c.call("session/load", c.where(id)) }

func promptOf(id, text string) obj {
	return obj{"sessionId": id, "prompt": []obj{{"type": "text", "text": text}}}
}

func (c *client) prompt(id, text string) {
	response := c.call("session/prompt", promptOf(id, text))
	expect(bytes.Contains(response, []byte("end_turn")), "%s", response)
}

func (c *client) end() {
	if c.watching {
		c.notePeak(c.cmd.Process)
	}
	check(c.in.Close())
	check(c.cmd.Wait())
}

// kill ends the agent with its children, unless it has been waited for.
func (c *client) kill() {
	if c.cmd.Process.Signal(syscall.Signal(0)) == nil {
		_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL) // it may end meanwhile
		_, _ = c.cmd.Process.Wait()
	}
}

// session times a new process doing work.
func (w *world) session(work func(*client)) func() time.Duration {
	return func() time.Duration {
		var c *client
		elapsed := timed(func() {
			c = w.spawn()
			work(c)
		})
		c.end()
		return elapsed
	}
}

func (w *world) coldTurn(id string) func() time.Duration {
	return w.session(func(c *client) {
		c.load(id)
		c.prompt(id, "Next.")
	})
}
