package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
)

func processes() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// statField returns a field of /proc/PID/stat that follows the program's name,
// by its number in proc(5).
func statField(pid string, number int) string {
	const firstAfterName = 3
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if number-firstAfterName >= len(fields) {
		return ""
	}
	return fields[number-firstAfterName]
}

// isZombie matters in containers, whose first process may never reap orphans.
func isZombie(pid int) bool {
	const state, threads = 3, 20
	name := strconv.Itoa(pid)
	return statField(name, state) == "Z" && statField(name, threads) == "1"
}

// hideEnvironment blanks the environment that Pollux was started with, where a
// child would find the model's key through /proc/$PPID/environ or `ps e`. Go
// works from a copy.
var hideEnvironment = sync.OnceFunc(func() {
	const envStart, envEnd = 50, 51
	start, _ := strconv.ParseInt(statField("self", envStart), 10, 64)
	end, _ := strconv.ParseInt(statField("self", envEnd), 10, 64)
	if start <= 0 || end <= start {
		return
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	_, _ = memory.WriteAt(make([]byte, end-start), start) // a hardened kernel may refuse
})
