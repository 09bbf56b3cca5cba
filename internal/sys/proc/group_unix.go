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

func start(cmd *exec.Cmd, launch func(*exec.Cmd) error) (*systemGroup, error) {
	hideEnvironment()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	if err := launch(cmd); err != nil {
		return nil, err
	}
	watchdog.add(cmd.Process.Pid)
	return &systemGroup{cmd.Process.Pid}, nil
}

// sessions are the ids of some groups.
type sessions []int

func (s sessions) has(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && slices.Contains(s, session) && !isZombie(pid)
}

// alive looks through every process only once the leader has gone.
func (g *systemGroup) alive() bool {
	s := sessions{g.id}
	return s.has(g.id) || slices.ContainsFunc(processes(), s.has)
}

// signal returns the members. Each gets the signal once, since many programs
// take a second SIGTERM as an order to skip their clean-up.
func (s sessions) signal(sig syscall.Signal) []int {
	for _, id := range s {
		_ = unix.Kill(-id, sig) // fails only if nobody is left to signal
	}
	members := slices.DeleteFunc(processes(), func(pid int) bool { return !s.has(pid) })
	for _, pid := range members {
		if group, err := unix.Getpgid(pid); err == nil && !slices.Contains(s, group) {
			_ = unix.Kill(pid, sig)
		}
	}
	return members
}

func (g *systemGroup) askToEnd() bool { return len(sessions{g.id}.signal(unix.SIGTERM)) > 0 }

func end(groups []*systemGroup) {
	var s sessions
	for _, g := range groups {
		s = append(s, g.id)
	}
	deadline := time.Now().Add(grace)
	members := s.signal(unix.SIGTERM)
	for time.Now().Before(deadline) && slices.ContainsFunc(members, s.has) {
		time.Sleep(time.Millisecond)
	}
	s.signal(unix.SIGKILL)
}

func (g *systemGroup) release() { watchdog.remove(g.id) }

// Signal returns the name of the signal that ended a process, or "" if it exited.
func Signal(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
