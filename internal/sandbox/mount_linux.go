package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// canMount tries it out, since containers and AppArmor each refuse at a different step.
var canMount = sync.OnceValue(func() bool {
	var trial exec.Cmd
	wrap(&trial, layout{writable: []string{"/"}, protected: []string{"/proc"}, mount: true})
	return trial.Run() == nil
})

// inNamespace gives cmd its own mounts, and the right to change them.
func inNamespace(cmd *exec.Cmd) {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	cmd.SysProcAttr = attr
}

// mountReadOnly makes the protected paths that exist read-only for this process
// and its children.
func mountReadOnly(l layout) error {
	workDir, err := unix.Getwd()
	if err != nil {
		return err
	}
	// Our mounts must not spread to the rest of the system.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("separating the mounts: %w", err)
	}
	// A mount point cannot be renamed, so mounting the folders on the way to a
	// protected one keeps it in its place.
	var points []string
	for _, path := range l.protected {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		for ; path != "/" && within(filepath.Dir(path), l.writable...); path = filepath.Dir(path) {
			points = append(points, path)
		}
	}
	slices.Sort(points)
	for _, path := range slices.Compact(points) {
		err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
		if err == nil && slices.Contains(l.protected, path) {
			err = unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
		if err != nil {
			return fmt.Errorf("protecting %s: %w", path, err)
		}
	}
	// The working folder still lies beneath the new mounts.
	if err := os.Chdir(workDir); err != nil {
		return err
	}
	return dropMountRight()
}

// dropMountRight lasts across exec, even for root, because Landlock sets no_new_privs.
func dropMountRight() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return fmt.Errorf("reading capabilities: %w", err)
	}
	const right = 1 << unix.CAP_SYS_ADMIN
	sets[0].Effective &^= right
	sets[0].Permitted &^= right
	sets[0].Inheritable &^= right
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	return nil
}
