//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"pollux/internal/llm/llmtest"
)

// heat is a workload that any agent can run, as a black box. Its figure is 0 if the agent lacks the ability.
type heat struct {
	name   string
	figure func(w *world, agent contender, runs int) float64
}

func timing(prepare func(*world, contender) func() time.Duration) func(*world, contender, int) float64 {
	return func(w *world, agent contender, runs int) float64 {
		run := prepare(w, agent)
		if run == nil {
			return 0
		}
		run() // to warm the caches
		return medianMS(run, runs)
	}
}

func heats() []heat {
	return []heat{
		{"Spawn to `initialize`, ms", timing(greeting)},
		{"Spawn, load 20 turns, one turn, ms", timing(resumption(20))},
		{"The same with 500 turns, ms", timing(resumption(500))},
		{"Turn 200 in a live process, ms", timing(func(w *world, _ contender) func() time.Duration {
			c, id := w.converse(200)
			return func() time.Duration { return timed(func() { c.prompt(id, "Next.") }) }
		})},
		{"Peak memory after 200 turns, MB", func(w *world, _ contender, _ int) float64 {
			c, _ := w.converse(200)
			return float64(groupPeakKB(c.cmd.Process.Pid)) / 1024
		}},
		{"Relay 10,000 chunks, ms", timing(relaying)},
		{"List 1,000 Gemini CLI sessions, ms", timing(listing)},
		{"First undoable command among 50,000 files, ms", timing(undoable(1, true))},
		{"A later turn of five such commands, ms", timing(undoable(5, false))},
	}
}

// compare prints each agent's figures, and the leads of ours and of the floor over the best peer.
func compare(ours, floor contender, peers []contender, scratch string, pattern *regexp.Regexp, runs int) {
	agents := append([]contender{ours, floor}, peers...)
	fmt.Print("| Workload")
	for _, agent := range agents {
		fmt.Print(" | ", agent.name)
	}
	fmt.Println(" | Lead | Floor's lead |\n|---" + strings.Repeat("|--:", len(agents)+2) + "|")
	for _, h := range heats() {
		if !pattern.MatchString(h.name) {
			continue
		}
		var figures []float64
		fmt.Print("| ", h.name)
		for _, agent := range agents {
			figure, cell := h.attempt(agent, scratch, runs)
			fmt.Print(" | ", cell)
			figures = append(figures, figure)
		}
		expect(figures[0] > 0, "%s has no figure", ours.name)
		rivals := slices.DeleteFunc(figures[2:], func(figure float64) bool { return figure == 0 })
		for _, figure := range figures[:2] {
			if fmt.Print(" |"); figure > 0 && len(rivals) > 0 {
				fmt.Printf(" %.1f×", slices.Min(rivals)/figure)
			}
		}
		fmt.Println(" |")
	}
}

func (h heat) attempt(agent contender, scratch string, runs int) (figure float64, cell string) {
	w := newWorld(agent.binary, scratch)
	defer w.close()
	defer func() {
		if failure := recover(); failure != nil {
			fmt.Fprintf(os.Stderr, "\n%s failed: %v\n", agent.name, failure)
			cell = "failed"
		}
	}()
	agent.configure(w)
	switch figure = h.figure(w, agent, runs); {
	case figure == 0:
		return 0, "cannot"
	case figure < 100:
		return figure, fmt.Sprintf("%.1f", figure)
	}
	return figure, fmt.Sprintf("%.0f", figure)
}

func greeting(w *world, _ contender) func() time.Duration {
	return func() time.Duration {
		var c *client
		elapsed := timed(func() { c = w.spawn() })
		c.kill()
		return elapsed
	}
}

// converse has the agent itself build a session, since each has its own format.
func (w *world) converse(turns int) (*client, string) {
	c := w.start()
	id := c.newSession()
	for range turns {
		w.model.Canned(llmtest.Say(w.text(1000)))
		c.prompt(id, w.text(100))
	}
	return c, id
}

func resumption(turns int) func(*world, contender) func() time.Duration {
	return func(w *world, _ contender) func() time.Duration {
		c, id := w.converse(turns)
		check(c.in.Close())
		// Some agents save as they exit, and some never exit.
		overdue := time.AfterFunc(5*time.Second, c.kill)
		for c.out.Scan() {
		}
		overdue.Stop()
		c.kill()
		saved := w.home + ".saved"
		w.run("cp", "-a", w.home, saved)
		return func() time.Duration {
			check(os.RemoveAll(w.home))
			w.run("cp", "-a", saved, w.home)
			syscall.Sync()
			elapsed := timed(func() {
				c = w.start()
				c.load(id)
				c.prompt(id, "Next.")
			})
			c.kill()
			expect(c.shown > 1100*turns, "the replay had only %d bytes", c.shown)
			return elapsed
		}
	}
}

func relaying(w *world, _ contender) func() time.Duration {
	c := w.start()
	return func() time.Duration {
		chunks := make([]string, 10_000)
		for i := range chunks {
			chunks[i] = fmt.Sprintf("%08x ", w.random.Uint32())
		}
		w.model.Canned(llmtest.Say(chunks...))
		id, before := c.newSession(), c.shown
		elapsed := timed(func() { c.prompt(id, "Go.") })
		expect(c.shown-before > 9*len(chunks), "only %d bytes were shown", c.shown-before)
		return elapsed
	}
}

func listing(w *world, agent contender) func() time.Duration {
	if !agent.lists {
		return nil
	}
	var last string
	for range 1000 {
		last = w.geminiFile(w.geminiHeader(), 40)
	}
	write(w.home+"/.gemini/projects.json", fmt.Sprintf(`{"projects": {%q: "project"}}`, w.project))
	return func() time.Duration {
		// Into a pipe, Gemini CLI writes only the start of a long list.
		out := must(os.Create(w.home + ".list"))
		defer out.Close()
		list := w.command(w.binary, "--list-sessions")
		list.Stdout = out
		elapsed := timed(func() { check(list.Run()) })
		listed := string(must(os.ReadFile(out.Name())))
		expect(strings.Count(listed, "\n") >= 1000 && strings.Contains(listed, last), "sessions are missing from the list")
		return elapsed
	}
}

// undoable times a turn of commands in a large repository: the first that the agent ever runs there, or a later one.
func undoable(commands int, first bool) func(*world, contender) func() time.Duration {
	return func(w *world, agent contender) func() time.Duration {
		if agent.shell == "" {
			return nil
		}
		w.tree(50_000)
		w.commit()
		calls := appends(commands)
		for i := range calls {
			calls[i].Name = agent.shell
		}
		c := w.start()
		return func() time.Duration {
			if first {
				c.kill()
				check(os.RemoveAll(w.home))
				check(os.Mkdir(w.home, 0o755))
				c = w.start()
			}
			write(w.project+"/notes", "")
			id := c.newSession()
			w.script(calls...)
			elapsed := timed(func() { c.prompt(id, "Go.") })
			expect(strings.Count(string(must(os.ReadFile(w.project+"/notes"))), "\n") == commands, "the commands did not run")
			return elapsed
		}
	}
}
