package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// canMount tries it out, since containers and AppArmor each refuse at a different step.
var canMount = sync.OnceValue(func() bool {
	trial := exec.Command("/bin/sh", "-c", "")
	trial.Dir, trial.Env = "/", []string{}
	return start(trial, layout{writable: []string{"/"}, protected: []string{"/proc"}, mount: true}) == nil && trial.Wait() == nil
})

// mountReadOnly makes the protected paths that exist read-only for this thread
// and what it starts.
func mountReadOnly(l layout) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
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
