//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pollux/internal/llm"
	"pollux/internal/llm/llmtest"
)

func frontEndWorkloads() []workload {
	return []workload{
		{"`-p`, from start to exit", 0, func(w *world, _ int) func() time.Duration { return w.pollux("-p", "Go.") }},
		{"`--resume -p` on N turns", 200, func(w *world, n int) func() time.Duration {
			return w.pollux("--resume", w.store(w.talk(n)), "-p", "Go.")
		}},
		{"`-o stream-json` with N chunks", 1000, func(w *world, n int) func() time.Duration {
			w.model.Canned(llmtest.Say(strings.SplitAfterN(w.text(10*n), " ", n)...))
			return w.pollux("-o", "stream-json", "-p", "Go.")
		}},
		{"The screen, until it takes typing", 0, func(w *world, _ int) func() time.Duration { return w.screen("") }},
		{"The screen, resuming N turns", 100, func(w *world, n int) func() time.Duration {
			return w.screen("Finis", "--resume", w.store(append(w.talk(n), answer(llm.Part{Text: "Finis"}))))
		}},
		{"Spawn, load 20 turns, one turn, with no set-up", 0, func(w *world, _ int) func() time.Duration { return w.coldTurn(w.store(w.talk(20))) }},
		{"The same with N commands, N skills and 5 context files", 20, func(w *world, n int) func() time.Duration {
			w.customise(n)
			return w.coldTurn(w.store(w.talk(20)))
		}},
		{"The same with 20 of each and N MCP servers", 3, func(w *world, n int) func() time.Duration {
			w.customise(20)
			w.serveMCP(n)
			return w.coldTurn(w.store(w.talk(20)))
		}},
		{"Cancel during a command", 0, func(w *world, _ int) func() time.Duration {
			return w.interrupting(func(c *client, id string) {
				check(json.NewEncoder(c.in).Encode(obj{"jsonrpc": "2.0", "method": "session/cancel", "params": obj{"sessionId": id}}))
				c.response()
			})
		}},
		{"End of input during a command, until exit", 0, func(w *world, _ int) func() time.Duration {
			return w.interrupting(func(c *client, _ string) {
				check(c.in.Close())
				for c.out.Scan() {
				}
			})
		}},
		{"SIGTERM during a command, until exit", 0, func(w *world, _ int) func() time.Duration {
			return w.interrupting(func(c *client, _ string) {
				check(c.cmd.Process.Signal(syscall.SIGTERM))
				for c.out.Scan() {
				}
			})
		}},
		{"`--resume -p` on N MB, over TLS 50 ms away", 1, func(w *world, n int) func() time.Duration { return w.distant(n, 1) }},
		{"`-p` with N steps, over TLS 50 ms away", 2, func(w *world, n int) func() time.Duration { return w.distant(0, n) }},
	}
}

// screen times the terminal from spawn to the echo of a key typed once some text is drawn.
func (w *world) screen(drawn string, args ...string) func() time.Duration {
	return func() time.Duration {
		const typed = "Ж"
		cmd := w.command(w.binary, args...)
		start := time.Now()
		terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120}))
		defer terminal.Close()
		var seen []byte
		until := func(text string) {
			for buf := make([]byte, 1<<16); !bytes.Contains(seen, []byte(text)); {
				seen = append(seen[max(0, len(seen)-len(text)):], buf[:must(terminal.Read(buf))]...)
			}
		}
		until("\x1b[?2004h") // it has taken the terminal over, which no longer echoes by itself
		until(drawn)
		must(terminal.WriteString(typed))
		until(typed)
		elapsed := time.Since(start)
		w.notePeak(cmd.Process)
		check(cmd.Process.Kill())
		_ = cmd.Wait() // it reports the kill
		return elapsed
	}
}

func (w *world) customise(n int) {
	for i := range n {
		write(fmt.Sprintf("%s/.gemini/commands/c%d.toml", w.home, i), fmt.Sprintf("description = \"Command %d\"\nprompt = '''%s'''\n", i, w.text(800)))
		write(fmt.Sprintf("%s/.gemini/skills/s%d/SKILL.md", w.project, i), fmt.Sprintf("---\nname: s%d\ndescription: Skill number %[1]d\n---\n%s", i, w.text(3000)))
	}
	for _, path := range []string{w.home + "/.gemini/GEMINI.md", w.project + "/AGENTS.md", w.project + "/a.md", w.project + "/b.md"} {
		write(path, w.text(2000))
	}
	write(w.project+"/GEMINI.md", "@./a.md\n@./b.md\n")
}

// serveMCP sets up n servers of ten tools each, on loopback.
func (w *world) serveMCP(n int) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	for i := range 10 {
		mcp.AddTool(server, &mcp.Tool{Name: fmt.Sprint("tool", i), Description: w.text(200)},
			func(context.Context, *mcp.CallToolRequest, struct{ Text string }) (*mcp.CallToolResult, any, error) {
				return nil, nil, nil
			})
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	w.closers = append(w.closers, listener.Close)
	servers := obj{}
	for i := range n {
		servers[fmt.Sprint("s", i)] = obj{"httpUrl": listener.URL}
	}
	write(w.home+"/.pollux/settings.json", string(must(json.Marshal(obj{"mcpServers": servers}))))
}

// interrupting times stop, applied to a turn that is running a command.
func (w *world) interrupting(stop func(c *client, id string)) func() time.Duration {
	w.model.Canned(llmtest.Use("run_shell_command", llmtest.Args{"command": "echo up; sleep 60"}))
	return func() time.Duration {
		c := w.spawn()
		id := c.newSession()
		c.send("session/prompt", promptOf(id, "Go."))
		c.until(`"in_progress","content"`)
		w.notePeak(c.cmd.Process)
		elapsed := timed(func() { stop(c, id) })
		_, _ = c.in.Close(), c.cmd.Wait() // either may have been done
		return elapsed
	}
}

// reportBytes prints the size of the requests for one small task.
func reportBytes(binary, scratch string) {
	fmt.Println("\n| Agent | Bytes in the first request | Bytes in all four |\n|---|--:|--:|")
	for _, program := range []string{binary, "gemini"} {
		name := filepath.Base(program)
		if _, err := exec.LookPath(program); err != nil {
			continue
		}
		w := newWorld(program, scratch)
		var sizes []int
		steps := []llmtest.Script{
			llmtest.Use("read_file", llmtest.Args{"file_path": "README.md"}),
			llmtest.Use("replace", llmtest.Args{"file_path": "README.md", "instruction": "Edit", "old_string": "A project", "new_string": "The project"}),
			llmtest.Use("run_shell_command", llmtest.Args{"command": "cat README.md"}),
			llmtest.Say("Done."),
		}
		w.model.Canned(func(request *llmtest.Request, r *llmtest.Response) { steps[len(sizes)-1](request, r) })
		meter := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			body := must(io.ReadAll(request.Body))
			sizes, request.Body = append(sizes, len(body)), io.NopCloser(bytes.NewReader(body))
			w.model.ServeHTTP(response, request)
		}))
		w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+meter.URL)
		w.run(program, "--yolo", "-p", "Make the README start with The.")
		meter.Close()
		w.close()
		expect(len(sizes) == len(steps), "%s made %d requests", name, len(sizes))
		fmt.Printf("| %s | %d | %d |\n", name, sizes[0], sizes[0]+sizes[1]+sizes[2]+sizes[3])
	}
}
