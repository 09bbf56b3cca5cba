//go:build linux

package main

import (
	"bufio"
	"regexp"
	"strings"
	"time"

	"pollux/internal/llm/llmtest"
)

func remoteWorkloads() []workload {
	return []workload{
		{"Spawn a bridge to `serve`, load N turns, one turn", 200, func(w *world, n int) func() time.Duration {
			w.serve()
			return w.coldTurn(w.store(w.talk(n)))
		}},
		{"N chunks through `serve` and a bridge", 1000, func(w *world, n int) func() time.Duration {
			w.serve()
			w.model.Canned(llmtest.Say(strings.SplitAfterN(w.text(10*n), " ", n)...))
			return w.session(func(c *client) { c.prompt(c.newSession(), "Go.") })
		}},
		{"`attach` to turn N, until it shows the answer", 200, attaching},
	}
}

// serve starts a server, and makes the world's agent a bridge to it.
func (w *world) serve() {
	server := w.command(w.binary, "serve", "--yolo", "--listen", "127.0.0.1:0")
	said := bufio.NewReader(must(server.StderrPipe()))
	check(server.Start())
	w.closers = append(w.closers, func() { _, _ = server.Process.Kill(), server.Wait() })
	w.acp = []string{"--acp", "--connect", regexp.MustCompile(`ws://\S+`).FindString(must(said.ReadString('\n')))}
}

func attaching(w *world, n int) func() time.Duration {
	id, c := w.store(w.talk(n)), w.spawn()
	c.load(id)
	w.model.Canned(llmtest.Stall("Working.\n"))
	c.send("session/prompt", promptOf(id, "Go."))
	c.until("Working.")
	return func() time.Duration {
		attach := w.command(w.binary, "attach", id)
		shown := bufio.NewReader(must(attach.StdoutPipe()))
		elapsed := timed(func() {
			check(attach.Start())
			must(shown.ReadString('.'))
		})
		w.notePeak(attach.Process)
		_, _ = attach.Process.Kill(), attach.Wait() // it reports the kill
		return elapsed
	}
}
