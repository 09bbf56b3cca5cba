package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A launcher is a second copy of this program, which starts commands in its own
// namespaces as children of ours. An ordinary user can mount only in a user
// namespace, a Go program can enter one only as it starts, and the commands of
// a session must share one network.
//
// It is sent a byte that carries the command's output file, and a [request]. It
// answers with a line: the command's pid, or an error.
type launcher struct {
	socket  *os.File
	answers *bufio.Reader
	process *exec.Cmd
}

const (
	launcherName = "pollux-sandbox"
	ownNetwork   = "--own-network"
)

// launchers are started when first needed.
type launchers struct{ online, offline *launcher }

func (all *launchers) start(cmd *exec.Cmd, l layout) error {
	if l.level == Confined && (!l.mount || os.Geteuid() == 0) {
		return confined(l, cmd.Start)
	}
	slot := &all.online
	if l.level == Isolated {
		slot = &all.offline
	}
	if *slot != nil && !(*slot).alive() {
		(*slot).close()
		*slot = nil
	}
	if *slot == nil {
		fresh, err := newLauncher(l.level == Isolated)
		if err != nil {
			return fmt.Errorf("making the sandbox's namespaces: %w", err)
		}
		*slot = fresh
	}
	return (*slot).start(cmd, l)
}

func (all *launchers) close() {
	for _, one := range []*launcher{all.online, all.offline} {
		if one != nil {
			one.close()
		}
	}
	*all = launchers{}
}

func newLauncher(offline bool) (*launcher, error) {
	if !mainCalled {
		return nil, errors.New("this program does not call sandbox.Main")
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), launcherName), os.NewFile(uintptr(ends[1]), launcherName)
	defer theirs.Close()
	// This name holds even after an upgrade has replaced the file.
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{launcherName}, Dir: "/", Env: []string{}, Stdin: theirs}
	attr := &syscall.SysProcAttr{Setsid: true}
	if offline {
		attr.Cloneflags, cmd.Args = unix.CLONE_NEWNET, append(cmd.Args, ownNetwork)
	}
	// Root does better without a user namespace, in which it has no rights over other users' files.
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 || !hasNamespaceRights() {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
		if offline {
			attr.AmbientCaps = append(attr.AmbientCaps, unix.CAP_NET_ADMIN)
		}
	}
	cmd.SysProcAttr = attr
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return &launcher{ours, bufio.NewReader(ours), cmd}, nil
}

// alive relies on a launcher speaking only when it is asked.
func (r *launcher) alive() bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(r.socket.Fd()), Events: unix.POLLIN}}, 0)
	return ready <= 0
}

func (r *launcher) close() {
	r.socket.Close()
	go func() { _ = r.process.Wait() }()
}

func (r *launcher) start(cmd *exec.Cmd, l layout) error {
	output, ok := cmd.Stdout.(*os.File)
	if !ok || cmd.Err != nil {
		return errors.Join(cmd.Err, errors.New("the command cannot be handed to the sandbox"))
	}
	message, err := (&request{layout: l, path: cmd.Path, dir: cmd.Dir, args: cmd.Args, env: cmd.Environ(), terminal: cmd.Stdin != nil}).encode()
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(int(r.socket.Fd()), []byte{0}, unix.UnixRights(int(output.Fd())), nil, unix.MSG_NOSIGNAL); err != nil {
		return fmt.Errorf("reaching the sandbox's launcher: %w", err)
	}
	_, _ = r.socket.Write(message) // if this fails, so does the read
	answer, err := r.answers.ReadString('\n')
	if err != nil {
		return fmt.Errorf("the sandbox's launcher has ended: %w", err)
	}
	answer = strings.TrimSpace(answer)
	pid, err := strconv.Atoi(answer)
	if err != nil {
		return errors.New(answer)
	}
	cmd.Process, err = os.FindProcess(pid)
	return err
}

var mainCalled bool

// Main must be called first in main. It returns at once, unless this process
// was started to be a launcher.
func Main() {
	if mainCalled = true; len(os.Args) == 0 || os.Args[0] != launcherName {
		return
	}
	// No command may look into this process, which is not confined.
	problem := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	if problem == nil && len(os.Args) > 1 {
		problem = raiseLoopback()
	}
	for {
		req, output, err := receive()
		if err != nil {
			os.Exit(0)
		}
		pid, err := 0, problem
		if err == nil {
			pid, err = req.launch(output)
		}
		unix.Close(output)
		if err != nil {
			fmt.Fprintln(os.Stdin, strings.ReplaceAll(err.Error(), "\n", " "))
		} else {
			fmt.Fprintln(os.Stdin, pid)
		}
	}
}

func receive() (req *request, output int, err error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(unix.Stdin, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, 0, errors.New("the session is over")
	}
	files, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, 0, err
	}
	req, err = readRequest(bufio.NewReader(os.Stdin))
	return req, files[0], err
}

func (req *request) launch(output int) (pid int, err error) {
	input := output
	if !req.terminal {
		if input, err = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return 0, err
		}
		defer unix.Close(input)
	}
	err = confined(req.layout, func() (err error) {
		pid, err = syscall.ForkExec(req.path, req.args, &syscall.ProcAttr{
			Dir: req.dir, Env: req.env, Files: []uintptr{uintptr(input), uintptr(output), uintptr(output)},
			Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_PARENT, Setsid: true, Setctty: req.terminal},
		})
		return err
	})
	return pid, err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("bringing up the loopback: %w", err)
	}
	return nil
}

// hasNamespaceRights is false for root in most containers.
func hasNamespaceRights() bool {
	const rights = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	var sets [2]unix.CapUserData
	return unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) == nil && sets[0].Effective&rights == rights
}
