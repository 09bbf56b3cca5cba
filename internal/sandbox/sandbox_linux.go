package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// The helper's arguments are its name, then paths that each begin with a mark,
// then "--" and the command.
const (
	helperName    = "pollux-sandbox"
	writableMark  = "w"
	protectedMark = "p"
	mountMark     = "m" // alone
)

// cannotRun is the shell's exit code for a command that it found but could not start.
const cannotRun = 126

// Main must be called first in main. It returns at once, unless this process
// was started to become a confined command.
func Main() {
	if len(os.Args) == 0 || os.Args[0] != helperName {
		return
	}
	if err := become(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pollux: the sandbox could not start the command:", err)
		os.Exit(cannotRun)
	}
	os.Exit(0)
}

// Check returns why this system cannot confine a command, or nil if it can.
func Check() error {
	// Version 1 forbids moving a file between folders, which most build tools do.
	if version, err := ll.LandlockGetABIVersion(); err != nil || version < 2 {
		return errors.New("the sandbox needs Linux 5.19 or later with Landlock enabled")
	}
	return nil
}

func wrap(cmd *exec.Cmd, l layout) {
	args := []string{helperName}
	for _, path := range l.writable {
		args = append(args, writableMark+path)
	}
	for _, path := range l.protected {
		args = append(args, protectedMark+path)
	}
	if l.mount {
		args = append(args, mountMark)
		inNamespace(cmd)
	}
	if cmd.Path != "" {
		args = append(append(args, "--", cmd.Path), cmd.Args...)
	}
	// This name holds even after an upgrade has replaced the file.
	cmd.Path, cmd.Args = "/proc/self/exe", args
}

// become confines this process and replaces it with the command, if there is one.
func become(args []string) error {
	runtime.LockOSThread() // capabilities belong to the thread that calls exec
	var l layout
	for ; len(args) > 0 && args[0] != "--"; args = args[1:] {
		switch mark, path := args[0][:1], args[0][1:]; mark {
		case writableMark:
			l.writable = append(l.writable, path)
		case protectedMark:
			l.protected = append(l.protected, path)
		case mountMark:
			l.mount = true
		}
	}
	if l.mount {
		if err := mountReadOnly(l); err != nil {
			return err
		}
		l.protected = nil
	}
	if err := restrict(l); err != nil {
		return err
	}
	if len(args) == 0 {
		return nil
	}
	return syscall.Exec(args[1], args[2:], os.Environ())
}

func restrict(l layout) error {
	fileRights := landlock.AccessFSSet(ll.AccessFSWriteFile)
	if version, _ := ll.LandlockGetABIVersion(); version >= 3 {
		fileRights |= ll.AccessFSTruncate
	}
	folderRights := fileRights | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	var rules []landlock.Rule
	var grant func(path string)
	grant = func(path string) {
		info, err := os.Lstat(path)
		switch {
		case err != nil || info.Mode()&os.ModeSymlink != 0 || slices.Contains(l.protected, path):
		case !info.IsDir():
			rules = append(rules, landlock.PathAccess(fileRights, path).IgnoreIfMissing())
		case l.holdsProtected(path):
			entries, _ := os.ReadDir(path) // what cannot be listed stays unwritable
			for _, entry := range entries {
				grant(filepath.Join(path, entry.Name()))
			}
		default:
			rules = append(rules, landlock.PathAccess(folderRights, path).IgnoreIfMissing())
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(l.writable))) {
		grant(path)
	}
	config := landlock.Config{HandledAccessFS: folderRights | ll.AccessFSMakeChar | ll.AccessFSMakeBlock}
	return config.RestrictPaths(rules...)
}
