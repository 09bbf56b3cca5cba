package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pollux/internal/sys/realpath"

	"golang.org/x/sys/unix"
)

// mountAll gives this thread, and what it starts, the mounts that l asks for.
func mountAll(l layout) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
	}
	// Our mounts must not spread to the rest of the system.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("separating the mounts: %w", err)
	}
	if l.level >= Guarded && !slices.Contains(l.writable, "/") {
		if err := mountRestReadOnly(l); err != nil {
			return err
		}
	} else if err := pinFolders(l); err != nil {
		return err
	}
	if err := mountProtected(l); err != nil {
		return err
	}
	if err := mountHidden(l.hidden); err != nil {
		return err
	}
	return dropCapabilities(l.level)
}

// bind passes over a path that has gone since it was listed.
func bind(source, target string, attr unix.MountAttr) error {
	err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
	if err == nil && attr != (unix.MountAttr{}) {
		err = unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &attr)
	}
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}

// mountRestReadOnly stops what Landlock does not: changes of mode, owner and time.
func mountRestReadOnly(l layout) error {
	var paths []string
	var copies []int
	for _, path := range slices.Sorted(slices.Values(l.writable)) {
		// Devices and sockets work on a read-only mount.
		if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() || realpath.Within(path, paths...) || path == "/dev/pts" {
			continue
		}
		tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			return fmt.Errorf("copying the mount of %s: %w", path, err)
		}
		defer unix.Close(tree)
		paths, copies = append(paths, path), append(copies, tree)
	}
	// Pins hold even when the copies cover them, and files can then be renamed and linked across them.
	if err := pinFolders(l); err != nil {
		return err
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("making the mounts read-only: %w", err)
	}
	for i, path := range paths {
		if err := unix.MoveMount(copies[i], "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
	}
	return nil
}

// pinFolders keeps protected and hidden paths in their places, by mounting the
// folders on the way to them: a mount point cannot be renamed.
func pinFolders(l layout) error {
	pins := map[string]bool{}
	for _, path := range slices.Concat(existing(slices.Clone(l.protected)), l.hidden) {
		for dir := filepath.Dir(path); dir != "/" && !pins[dir] && realpath.Within(filepath.Dir(dir), l.writable...); dir = filepath.Dir(dir) {
			pins[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(pins)) {
		if err := bind(dir, dir, unix.MountAttr{}); err != nil {
			return err
		}
	}
	return nil
}

func mountProtected(l layout) error {
	var readOnly []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(l.protected))) {
		if exists(path) && realpath.Within(filepath.Dir(path), l.writable...) {
			readOnly = append(readOnly, path)
			if err := bind(path, path, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
				return err
			}
		}
	}
	for _, path := range l.writable {
		if realpath.Within(path, readOnly...) {
			if err := bind(path, path, unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}); err != nil {
				return err
			}
		}
	}
	return nil
}

// mountHidden covers each path with an empty file or folder. Programs take that
// better than a refusal: to npm, an empty .npmrc is no error.
func mountHidden(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	const workshop = "/sys" // borrowed for a moment, as nothing is hidden there
	const file, folder = workshop + "/file", workshop + "/folder"
	if err := unix.Mount("tmpfs", workshop, "tmpfs", 0, ""); err != nil {
		return fmt.Errorf("mounting a temporary file system: %w", err)
	}
	if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Mkdir(folder, 0o700)); err != nil {
		return err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		cover := file
		if info.IsDir() {
			cover = folder
		}
		if err := bind(cover, path, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return err
		}
	}
	return unix.Unmount(workshop, unix.MNT_DETACH)
}

// dropCapabilities lasts across exec, even for root, because Landlock sets no_new_privs.
func dropCapabilities(level Level) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return fmt.Errorf("reading capabilities: %w", err)
	}
	kept := ^uint64(1 << unix.CAP_SYS_ADMIN)
	if level >= Guarded {
		// Root keeps what builds and tests use.
		kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID | 1<<unix.CAP_KILL |
			1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_SYS_CHROOT | 1<<unix.CAP_SETFCAP
	}
	for i := range sets {
		mask := uint32(kept >> (32 * i))
		sets[i].Effective &= mask
		sets[i].Permitted &= mask
		sets[i].Inheritable &= mask
	}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	return nil
}
