package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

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

// CheckIsolation returns why this system cannot guard or isolate a command, or
// nil if it can. The first call takes some milliseconds.
func CheckIsolation() error { return isolationProblem() }

var isolationProblem = sync.OnceValue(func() error {
	if err := Check(); err != nil {
		return err
	}
	if err := try(Isolated); err != nil {
		return fmt.Errorf("this system gives out no user and network namespaces, as under Docker's default profile or Ubuntu's AppArmor restriction (%w)", err)
	}
	return nil
})

var canMount = sync.OnceValue(func() bool { return try(Confined) == nil })

// try runs a command with mounts, since containers and AppArmor each refuse at a different step.
func try(level Level) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	trial := exec.Command("/bin/sh", "-c", "")
	trial.Dir, trial.Env, trial.Stdout, trial.Stderr = "/", []string{}, null, null
	l := layout{level: level, writable: []string{"/"}, protected: []string{"/proc"}, mount: true}
	if level >= Guarded {
		l.writable, l.hidden = []string{"/dev"}, []string{"/var"}
	}
	var once launchers
	defer once.close()
	if err := once.start(trial, l); err != nil {
		return err
	}
	return trial.Wait()
}

// confined runs work on a thread that is confined to l.
func confined(l layout, work func() error) error {
	return onDoomedThread(func() error {
		if err := confineThread(l); err != nil {
			return err
		}
		return work()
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
		if err := mountAll(l); err != nil {
			return err
		}
		l.protected = nil
	}
	rules, err := newRuleset(l.level)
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

func newRuleset(level Level) (r ruleset, err error) {
	const truncation, scopes, socketPaths = 3, 6, 9 // the versions of Landlock that brought them
	version, _ := ll.LandlockGetABIVersion()
	var attr ll.RulesetAttr
	r.fileRights = ll.AccessFSWriteFile
	if version >= truncation {
		r.fileRights |= ll.AccessFSTruncate
	}
	if version >= socketPaths && level >= Guarded {
		r.fileRights |= ll.AccessFSResolveUnix
	}
	// An isolated command's network has abstract sockets of its own.
	if version >= scopes && level == Guarded {
		attr.Scoped = ll.ScopeAbstractUnixSocket
	}
	r.folderRights = r.fileRights | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	attr.HandledAccessFS = r.folderRights | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
	r.fd, err = ll.LandlockCreateRuleset(&attr, 0)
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
