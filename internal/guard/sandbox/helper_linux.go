package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// The helper's arguments are its name, then paths that each begin with a mark,
// then "--" and the command.
const (
	helperName    = "pollux-sandbox"
	writableMark  = "w"
	protectedMark = "p"
)

// cannotRun is the shell's exit code for a command that it found but could not start.
const cannotRun = 126

// startThroughHelper starts cmd as a second copy of this program, which confines
// itself and then becomes the command. An ordinary user can mount only in a user
// namespace, and only a new process can enter one.
func startThroughHelper(cmd *exec.Cmd, l layout) error {
	args := []string{helperName}
	for _, path := range l.writable {
		args = append(args, writableMark+path)
	}
	for _, path := range l.protected {
		args = append(args, protectedMark+path)
	}
	// This name holds even after an upgrade has replaced the file.
	cmd.Path, cmd.Args = "/proc/self/exe", append(append(args, "--", cmd.Path), cmd.Args...)

	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	attr, uid, gid := cmd.SysProcAttr, os.Geteuid(), os.Getegid()
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	return cmd.Start()
}

// Main must be called first in main. It returns at once, unless this process
// was started to become a confined command.
func Main() {
	if len(os.Args) > 0 && os.Args[0] == helperName {
		fmt.Fprintln(os.Stderr, "pollux: the sandbox could not start the command:", become(os.Args[1:]))
		os.Exit(cannotRun)
	}
}

// become returns only if it fails.
func become(args []string) error {
	runtime.LockOSThread()
	l := layout{mount: true}
	for ; args[0] != "--"; args = args[1:] {
		if mark, path := args[0][:1], args[0][1:]; mark == writableMark {
			l.writable = append(l.writable, path)
		} else {
			l.protected = append(l.protected, path)
		}
	}
	dir, err := unix.Getwd()
	if err != nil {
		return err
	}
	if err := confineThread(l); err != nil {
		return err
	}
	// Until it is entered again, the working folder lies beneath the new mounts.
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return syscall.Exec(args[1], args[2:], os.Environ())
}
