//go:build linux || darwin

package proc

import (
	"os"
	"os/exec"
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

func (g *systemGroup) members() []int {
	var members []int
	for _, pid := range processes() {
		if session, err := unix.Getsid(pid); err == nil && session == g.id && !isZombie(pid) {
			members = append(members, pid)
		}
	}
	return members
}

func (g *systemGroup) alive() bool { return len(g.members()) > 0 }

// signal sends one signal to each member, since many programs take a second
// SIGTERM as an order to skip their clean-up.
func (g *systemGroup) signal(sig syscall.Signal) {
	_ = unix.Kill(-g.id, sig) // fails only if nobody is left to signal
	for _, pid := range g.members() {
		if group, err := unix.Getpgid(pid); err == nil && group != g.id {
			_ = unix.Kill(pid, sig)
		}
	}
}

func (g *systemGroup) end() {
	g.signal(unix.SIGTERM)
	for deadline := time.Now().Add(grace); time.Now().Before(deadline) && g.alive(); {
		time.Sleep(grace / 10)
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
