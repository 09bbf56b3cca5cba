//go:build unix

package e2e

import (
	"bufio"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestScreenEndsWithATerminalThatSendsNoSignal(t *testing.T) {
	w := newWorld(t)
	master, tty, err := pty.Open()
	check(err)
	check(pty.Setsize(master, &pty.Winsize{Rows: 24, Cols: 80}))
	w.setenv("TERM=xterm-256color")
	cmd := w.command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty // but not its controlling terminal
	check(cmd.Start())
	tty.Close()
	for drawn, out := "", bufio.NewReader(master); !strings.Contains(drawn, "of context"); {
		drawn += must(out.ReadString('t'))
	}
	master.Close()
	_ = cmd.Wait() // the status is checked next
	equal(t, cmd.ProcessState.Exited(), true)
}
