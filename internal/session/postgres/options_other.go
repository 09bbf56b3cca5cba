//go:build !linux

package postgres

import "net"

// setUserTimeout has no effect where the system lacks the option, as in libpq.
func setUserTimeout(*net.Dialer, int) {}
