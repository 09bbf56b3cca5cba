package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Check returns why this system cannot confine a command, or nil if it can.
func Check() error {
	// Version 1 forbids moving a file between folders, which most build tools do.
	if version, err := ll.LandlockGetABIVersion(); err != nil || version < 2 {
		return errors.New("the sandbox needs Linux 5.19 or later with Landlock enabled")
	}
	return nil
}

func start(cmd *exec.Cmd, l layout) error {
	if l.mount && os.Geteuid() != 0 {
		return startThroughHelper(cmd, l)
	}
	return onDoomedThread(func() error {
		if err := confineThread(l); err != nil {
			return err
		}
		return cmd.Start()
	})
}

// onDoomedThread runs work on a thread that runs nothing else afterwards: Go
// ends a thread whose goroutine returns while locked to it.
func onDoomedThread(work func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			result <- work()
			return
		}
		// The main thread never ends. Holding it makes the next try get another.
		defer runtime.UnlockOSThread()
		result <- onDoomedThread(work)
	}()
	return <-result
}

// confineThread confines the calling thread, and all that it starts, for good.
func confineThread(l layout) error {
	if l.mount {
		if err := mountReadOnly(l); err != nil {
			return err
		}
		l.protected = nil
	}
	rules, err := newRuleset()
	if err != nil {
		return fmt.Errorf("setting up Landlock: %w", err)
	}
	defer unix.Close(rules.fd)
	for _, path := range l.writable {
		if err := rules.grant(path, l); err != nil {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if err := ll.LandlockRestrictSelf(rules.fd, 0); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	return nil
}

// ruleset is built from system calls, because the library's own rules would
// confine every thread of Pollux.
type ruleset struct {
	fd                       int
	fileRights, folderRights uint64
}

func newRuleset() (r ruleset, err error) {
	r.fileRights = ll.AccessFSWriteFile
	if version, _ := ll.LandlockGetABIVersion(); version >= 3 {
		r.fileRights |= ll.AccessFSTruncate
	}
	r.folderRights = r.fileRights | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	r.fd, err = ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: r.folderRights | ll.AccessFSMakeChar | ll.AccessFSMakeBlock}, 0)
	return r, err
}

// grant makes path writable, all but what l protects. What cannot be opened or
// listed stays unwritable.
func (r ruleset) grant(path string, l layout) error {
	if slices.Contains(l.protected, path) {
		return nil
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // most caches do not exist
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	rights := r.folderRights
	switch err := unix.Fstat(fd, &stat); {
	case err != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		return nil
	case stat.Mode&unix.S_IFMT != unix.S_IFDIR:
		rights = r.fileRights
	case l.holdsProtected(path):
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if err := r.grant(filepath.Join(path, entry.Name()), l); err != nil {
				return err
			}
		}
		return nil
	}
	if err := ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0); err != nil {
		return fmt.Errorf("making %s writable: %w", path, err)
	}
	return nil
}
