//go:build unix

package config

import (
	"os"
	"syscall"
)

// protected reports whether a file belongs to the administrator or to this user,
// and is not open for everyone to write.
func protected(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return info.Mode()&0o002 == 0 && (owner == 0 || owner == os.Geteuid())
}
