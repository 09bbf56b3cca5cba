package postgres

import (
	"cmp"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

func setUserTimeout(dialer *net.Dialer, milliseconds int) {
	dialer.Control = func(network, _ string, socket syscall.RawConn) (err error) {
		if network == "unix" {
			return nil
		}
		failed := socket.Control(func(fd uintptr) {
			err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, milliseconds)
		})
		return cmp.Or(failed, err)
	}
}
