//go:build linux || darwin

package proc

import (
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// watchdogScript keeps the latest list of sessions that it was sent and kills
// them when its input closes, which the kernel sees to however Pollux ends.
// Linux's parent-death signal would reach only each session's leader.
const watchdogScript = `while read -r line; do ids=$line; done
[ -n "$ids" ] || exit
for id in $ids; do kill -s KILL -- "-$id"; done
for file in /proc/[0-9]*/stat; do
	read -r stat <"$file" || continue
	set -- ${stat##*) }
	case " $ids " in *" $4 "*) kill -s KILL "${stat%% *}" ;; esac
done`

// watchdog is started with the first group.
var watchdog sessionWatchdog

type sessionWatchdog struct {
	mu       sync.Mutex
	sessions []int
	input    io.Writer
}

func (w *sessionWatchdog) add(id int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions = append(w.sessions, id)
	w.send()
}

func (w *sessionWatchdog) remove(id int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions = slices.DeleteFunc(w.sessions, func(s int) bool { return s == id })
	w.send()
}

// send starts a watchdog if there is none or it has been killed. Where there is
// no /bin/sh, groups still end on every exit that Pollux lives to see.
func (w *sessionWatchdog) send() {
	var line []byte
	for _, id := range w.sessions {
		line = append(strconv.AppendInt(line, int64(id), 10), ' ')
	}
	line = append(line, '\n')
	if w.input != nil {
		if _, err := w.input.Write(line); err == nil {
			return
		}
	}
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	go func() { _ = cmd.Wait() }()
	w.input = input
	_, _ = input.Write(line) // the next send tries again
}
