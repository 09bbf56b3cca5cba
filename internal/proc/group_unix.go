//go:build linux || darwin

package proc

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace lets a program remove its lock files between SIGTERM and SIGKILL.
const grace = 25 * time.Millisecond

// systemGroup is a session rather than a process group, because timeout(1) and
// shells with job control put their children in process groups of their own.
type systemGroup struct{ id int }

func start(cmd *exec.Cmd) (*systemGroup, error) {
	hideEnvironment()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog.add(cmd.Process.Pid)
	return &systemGroup{cmd.Process.Pid}, nil
}

func (g *systemGroup) has(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && session == g.id && !isZombie(pid)
}

// alive looks through every process only once the leader has gone.
func (g *systemGroup) alive() bool { return g.has(g.id) || slices.ContainsFunc(processes(), g.has) }

// signal returns the members. Each gets the signal once, since many programs
// take a second SIGTERM as an order to skip their clean-up.
func (g *systemGroup) signal(sig syscall.Signal) []int {
	_ = unix.Kill(-g.id, sig) // fails only if nobody is left to signal
	members := slices.DeleteFunc(processes(), func(pid int) bool { return !g.has(pid) })
	for _, pid := range members {
		if group, err := unix.Getpgid(pid); err == nil && group != g.id {
			_ = unix.Kill(pid, sig)
		}
	}
	return members
}

func (g *systemGroup) end() {
	deadline := time.Now().Add(grace)
	members := g.signal(unix.SIGTERM)
	for time.Now().Before(deadline) && slices.ContainsFunc(members, g.has) {
		time.Sleep(grace / 5)
	}
	g.signal(unix.SIGKILL)
}

func (g *systemGroup) release() { watchdog.remove(g.id) }

// Signal returns the name of the signal that ended a process, or "" if it exited.
func Signal(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
