//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pollux/internal/llm/llmtest"
)

// world is a home, a project and a model.
type world struct {
	binary, home, project string
	acp                   []string // the arguments that make the binary an editor's agent
	login                 string   // the method to authenticate with, if it needs that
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
	w.acp = []string{"--acp", "--yolo"}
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
func (w *world) notePeak(process *os.Process) { w.peakKB = max(w.peakKB, status(process.Pid, "VmHWM")) }

// groupPeakKB adds up the peak memory of a process group, since some agents run in a child.
func groupPeakKB(leader int) (kB int) {
	for _, entry := range must(os.ReadDir("/proc")) {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && status(pid, "NSpgid") == leader {
			kB += status(pid, "VmHWM")
		}
	}
	return kB
}

// status returns a number from a process's status, or 0 if it has ended.
func status(pid int, field string) (n int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, rest, ok := strings.Cut(string(text), "\n"+field+":"); ok {
		must(fmt.Sscan(rest, &n))
	}
	return n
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
