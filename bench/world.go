//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pollux/internal/llm/llmtest"
)

// world is a home, a project and a model.
type world struct {
	binary, home, project string
	env                   []string
	model                 *llmtest.Server
	random                *rand.Rand
	closers               []func()

	watching bool
	peakKB   int
}

func newWorld(binary, scratch string) *world {
	root := must(filepath.EvalSymlinks(must(os.MkdirTemp(scratch, ""))))
	w := &world{binary: binary, home: root + "/home", project: root + "/project", random: rand.New(rand.NewPCG(rand.Uint64(), 0))}
	w.model = llmtest.NewServer(llmtest.Options{})
	w.model.Canned(llmtest.Say("OK"))
	w.closers = []func(){w.model.Close, func() { _ = os.RemoveAll(root) }}
	w.env = append(w.model.Env(), "HOME="+w.home, "PATH="+os.Getenv("PATH"), "TERM=xterm-256color", "GEMINI_CLI_TRUST_WORKSPACE=true")
	write(w.project+"/README.md", "A project.\n")
	// Gemini CLI, when it is the peer, stays off the network.
	write(w.home+"/.gemini/settings.json", `{"model": {"name": "gemini-3.8-flash"}, "security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`)
	return w
}

func (w *world) close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
}

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

// text returns about size bytes that look like code and differ on every run.
func (w *world) text(size int) string {
	words := strings.Fields(`if err != nil { return fmt.Errorf("é: %w", err) } func for range := <- & value result index // the`)
	var text strings.Builder
	for text.Len() < size {
		for range w.random.IntN(10) {
			text.WriteString(words[w.random.IntN(len(words))] + " ")
		}
		fmt.Fprintf(&text, "x%x\n\t", w.random.Uint32())
	}
	return text.String()
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	return cmd
}

// notePeak reads a live process's peak memory. The figure from wait4 would include ours.
func (w *world) notePeak(process *os.Process) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if _, rest, ok := bytes.Cut(status, []byte("VmHWM:")); ok {
		var kB int
		must(fmt.Sscan(string(rest), &kB))
		w.peakKB = max(w.peakKB, kB)
	}
}

// run times a program that must succeed.
func (w *world) run(program string, args ...string) time.Duration {
	var stderr bytes.Buffer
	cmd := w.command(program, args...)
	cmd.Stderr = &stderr
	return timed(func() {
		check(cmd.Start())
		done := make(chan error, 1)
		go func() { done <- cmd.Wait() }()
		for w.watching && len(done) == 0 {
			w.notePeak(cmd.Process)
			time.Sleep(200 * time.Microsecond)
		}
		expect(<-done == nil, "%q failed: %s", args, &stderr)
	})
}

func (w *world) pollux(args ...string) func() time.Duration {
	return func() time.Duration { return w.run(w.binary, args...) }
}

// client is an editor that costs as little as it can.
type client struct {
	*world
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Scanner
	updates int
}

type obj = map[string]any

func (w *world) spawn(args ...string) *client {
	c := &client{world: w, cmd: w.command(w.binary, append([]string{"--acp", "--yolo"}, args...)...)}
	c.in, c.out = must(c.cmd.StdinPipe()), bufio.NewScanner(must(c.cmd.StdoutPipe()))
	c.out.Buffer(make([]byte, 1<<16), 1<<30)
	check(c.cmd.Start())
	c.call("initialize", obj{"protocolVersion": 1})
	return c
}

func (c *client) send(method string, params obj) {
	check(json.NewEncoder(c.in).Encode(obj{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

// until returns the next line whose start holds text. The bytes last until the next call.
func (c *client) until(text string) []byte {
	for c.out.Scan() {
		line := c.out.Bytes()
		start := line[:min(len(line), 300)]
		expect(!bytes.Contains(start, []byte(`"id":1,"error"`)), "%s", start)
		if bytes.Contains(start, []byte(text)) {
			return line
		}
		c.updates++
	}
	panic("the agent ended")
}

func (c *client) response() []byte { return c.until(`"id":1,"result"`) }

func (c *client) call(method string, params obj) []byte {
	c.send(method, params)
	return c.response()
}

func (c *client) newSession() string {
	var created struct{ Result struct{ SessionID string } }
	check(json.Unmarshal(c.call("session/new", obj{"cwd": c.project}), &created))
	return created.Result.SessionID
}

func (c *client) load(id string) { c.call("session/load", obj{"sessionId": id, "cwd": c.project}) }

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

// session times a new process doing work.
func (w *world) session(work func(*client)) func() time.Duration {
	return func() time.Duration {
		var c *client
		defer func() { c.end() }()
		return timed(func() {
			c = w.spawn()
			work(c)
		})
	}
}

func (w *world) coldTurn(id string) func() time.Duration {
	return w.session(func(c *client) {
		c.load(id)
		c.prompt(id, "Next.")
	})
}
