package proc

import "golang.org/x/sys/unix"

func processes() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range all {
		if pid := int(all[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

func isZombie(pid int) bool {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || info.Proc.P_stat == zombie
}

// hideEnvironment does nothing: macOS does not say where the first environment lies.
func hideEnvironment() {}
