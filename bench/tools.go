//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"pollux/internal/llm/llmtest"
)

// script has the model make one of the calls in each step, and then answer.
func (w *world) script(calls ...llmtest.Call) {
	var step atomic.Int32
	w.model.Canned(func(_ *llmtest.Request, r *llmtest.Response) {
		if i := int(step.Add(1)) - 1; i < len(calls) {
			r.Use(calls[i])
		} else {
			r.Say("Done.")
		}
	})
}

func command(line string) llmtest.Call {
	return llmtest.Call{Name: "run_shell_command", Args: llmtest.Args{"command": line, "description": "A step"}}
}

// calling times a turn, in a live process, whose steps each make one of the calls.
func (w *world) calling(calls ...llmtest.Call) func() time.Duration {
	return func() time.Duration {
		w.script(calls...)
		c := w.spawn()
		defer c.end()
		id := c.newSession()
		return timed(func() {
			c.send("session/prompt", promptOf(id, "Go."))
			for range calls {
				c.until(`"status":"completed"`)
			}
			c.response()
		})
	}
}

// tree fills the project with a repository of n files, one of which holds the needle.
func (w *world) tree(n int) {
	check(w.command("git", "init", "-q").Run())
	write(w.project+"/.gitignore", "*.log\nbuild/\n")
	corpus := w.text(1 << 20)
	for i := range n {
		start := w.random.IntN(len(corpus) - 1<<15)
		write(fmt.Sprintf("%s/p%d/q%d/f%d.go", w.project, i/1000, i/20%50, i), strings.ToValidUTF8(corpus[start:start+1<<w.random.IntN(15)], ""))
	}
	write(w.project+"/p0/needle.rs", "a RareNeedle\n")
}

func toolWorkloads() []workload {
	loads := []workload{
		{"A turn of N steps that read, edit and run", 50, func(w *world, n int) func() time.Duration {
			write(w.home+"/.pollux/settings.json", `{"model": {"maxSessionTurns": 10000}}`)
			var calls []llmtest.Call
			for i := range n {
				path := fmt.Sprint("f", i/3, ".go")
				calls = append(calls, []llmtest.Call{
					{Name: "write_file", Args: llmtest.Args{"file_path": path, "content": w.text(2000)}},
					{Name: "read_file", Args: llmtest.Args{"file_path": path}},
					command("wc " + path),
				}[i%3])
			}
			return w.calling(calls...)
		}},
		{"Two edits of a file of N MB", 2, func(w *world, n int) func() time.Duration {
			write(w.project+"/big.go", w.text(n<<19)+"BEFORE\n"+w.text(n<<19))
			edit := func(old, new string) llmtest.Call {
				return llmtest.Call{Name: "replace", Args: llmtest.Args{"file_path": "big.go", "old_string": old, "new_string": new}}
			}
			return w.calling(edit("BEFORE", "AFTER"), edit("AFTER", "BEFORE"))
		}},
		{"A command that prints N MB", 100, func(w *world, n int) func() time.Duration {
			return w.calling(command(fmt.Sprintf("yes a line of output | head -c %dM", n)))
		}},
		{"The same with 100 secrets to mask", 100, func(w *world, n int) func() time.Duration {
			var dotenv strings.Builder
			for i := range 100 {
				fmt.Fprintf(&dotenv, "SERVICE%d_API_KEY=%x%x\n", i, w.random.Uint64(), w.random.Uint64())
			}
			write(w.project+"/.env", dotenv.String())
			return w.calling(command(fmt.Sprintf("yes a line of output | head -c %dM", n)))
		}},
		{"N commands in the sandbox of `auto`", 5, func(w *world, n int) func() time.Duration {
			w.acp = []string{"--acp", "--approval-mode", "auto"}
			return w.calling(appends(n)...)
		}},
		{"Spawn and a first turn among N files", 10_000, func(w *world, n int) func() time.Duration {
			w.tree(n)
			w.commit()
			return w.session(func(c *client) { c.prompt(c.newSession(), "Go.") })
		}},
	}
	for _, search := range []struct {
		name    string
		call    llmtest.Call
		ripgrep []string
	}{
		{"Literal search", llmtest.Call{Name: "grep_search", Args: llmtest.Args{"pattern": "RareNeedle", "case_sensitive": true}}, []string{"RareNeedle"}},
		{"Case-insensitive search", llmtest.Call{Name: "grep_search", Args: llmtest.Args{"pattern": "rareneedle"}}, []string{"-i", "rareneedle"}},
		{"Search for alternatives", llmtest.Call{Name: "grep_search", Args: llmtest.Args{"pattern": "RareNeedle|Absent|Nowhere", "case_sensitive": true}}, []string{"RareNeedle|Absent|Nowhere"}},
		{"Glob", llmtest.Call{Name: "glob", Args: llmtest.Args{"pattern": "**/*.rs"}}, []string{"--files", "-g", "*.rs"}},
	} {
		loads = append(loads, workload{search.name + " in N files", 5000, func(w *world, n int) func() time.Duration {
			w.tree(n)
			return w.calling(search.call)
		}}, workload{search.name + ", by ripgrep", 5000, func(w *world, n int) func() time.Duration {
			if _, err := exec.LookPath("rg"); err != nil {
				return nil
			}
			w.tree(n)
			return func() time.Duration { return w.run("rg", append(search.ripgrep, ".")...) }
		}})
	}
	return loads
}
