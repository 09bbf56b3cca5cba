//go:build linux

package main

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"pollux/internal/llm/llmtest"
)

// appends returns commands that each add a line to one file.
func appends(n int) (calls []llmtest.Call) {
	for i := range n {
		calls = append(calls, command(fmt.Sprint("echo ", i, " >>notes")))
	}
	return calls
}

// commit leaves the project a clean repository.
func (w *world) commit() {
	// Git distrusts an index that is no older than the files.
	time.Sleep(time.Second)
	w.run("git", "add", "--all")
	w.run("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "--quiet", "--message=Start")
	w.run("git", "repack", "-adq")
	syscall.Sync()
}

func undoWorkloads() []workload {
	return []workload{
		{"A command among N files in git", 10_000, func(w *world, n int) func() time.Duration {
			w.tree(n)
			w.commit()
			return w.calling(appends(1)...)
		}},
		{"The first command among N files without git", 1000, func(w *world, n int) func() time.Duration {
			w.tree(n)
			check(os.RemoveAll(w.project + "/.git"))
			return func() time.Duration {
				check(os.RemoveAll(w.home + "/.pollux"))
				return w.calling(appends(1)...)()
			}
		}},
		{"`/undo` of a command that deleted N files", 1000, func(w *world, n int) func() time.Duration {
			w.tree(n)
			w.commit()
			return func() time.Duration {
				c := w.spawn()
				defer c.end()
				id := c.newSession()
				w.script(command("rm -r p*"))
				c.prompt(id, "Go.")
				elapsed := timed(func() { c.prompt(id, "/undo") })
				must(os.Stat(w.project + "/p0/needle.rs"))
				return elapsed
			}
		}},
	}
}
