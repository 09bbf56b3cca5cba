// Package proc starts programs so that they can be ended whole.
//
// Each program leads a group of its own, away from our terminal: a
// session on Unix, a job object on Windows. No group outlives Pollux, even when
// Pollux is killed. On Unix a process can still leave its group with setsid.
package proc

import (
	"context"
	"errors"
	"os/exec"
	"sync"
	"time"
)

const (
	// pipeDelay is how long Wait goes on copying output after the program has
	// exited, when something that it left running holds the pipes open.
	pipeDelay = 500 * time.Millisecond
	// leftoverPoll is short enough that the system cannot hand an empty
	// group's id to a stranger before we have forgotten it.
	leftoverPoll = time.Second
)

// Group is a program and everything that it has started.
type Group struct {
	cmd    *exec.Cmd
	detach func() bool // stops the context from ending the group

	mu     sync.Mutex
	system *systemGroup // nil once the group is empty
}

// Start starts cmd, which must come from [exec.Command] or [Shell], in a new
// group. The group is ended if ctx ends before Wait returns. The caller must
// call the group's Wait, in place of cmd's.
func Start(ctx context.Context, cmd *exec.Cmd) (*Group, error) {
	return StartWith(ctx, cmd, (*exec.Cmd).Start)
}

// StartWith is [Start] with launch in place of [exec.Cmd.Start].
func StartWith(ctx context.Context, cmd *exec.Cmd, launch func(*exec.Cmd) error) (*Group, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = pipeDelay
	}
	system, err := start(cmd, launch)
	if err != nil {
		return nil, err
	}
	g := &Group{cmd: cmd, system: system}
	g.detach = context.AfterFunc(ctx, g.End)
	return g, nil
}

// Run is Start and Wait. If ctx ended the program, it returns ctx's error.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	g, err := Start(ctx, cmd)
	if err != nil {
		return err
	}
	if err = g.Wait(); err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Wait waits for the program itself, as [exec.Cmd.Wait] does. Whatever it
// leaves running goes on until End is called or Pollux exits.
func (g *Group) Wait() error {
	err := g.cmd.Wait()
	g.detach()
	g.forgetWhenEmpty()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

func (g *Group) forgetWhenEmpty() {
	if g.Alive() {
		time.AfterFunc(leftoverPoll, g.forgetWhenEmpty)
	}
}

// Alive reports whether any process of the group is still running.
func (g *Group) Alive() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.system != nil && !g.system.alive() {
		g.system.release()
		g.system = nil
	}
	return g.system != nil
}

// End ends every process of the group, within about 30 ms. It may be called at
// any time and more than once.
func (g *Group) End() { End(g) }

// ShutDown asks the group to end, and waits until it has or ctx does. End must
// follow. On Windows, which has no way to ask, it returns at once.
func (g *Group) ShutDown(ctx context.Context) {
	g.mu.Lock()
	asked := g.system != nil && g.system.askToEnd()
	g.mu.Unlock()
	for asked && ctx.Err() == nil && g.Alive() {
		time.Sleep(10 * time.Millisecond)
	}
}

// End ends several groups in the time that one takes. Callers that share groups
// must list them in the same order.
func End(groups ...*Group) {
	var systems []*systemGroup
	for _, g := range groups {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.system != nil {
			defer g.system.release()
			systems, g.system = append(systems, g.system), nil
		}
	}
	if systems != nil {
		end(systems)
	}
}
