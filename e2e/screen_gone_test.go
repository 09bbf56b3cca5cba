//go:build unix

package e2e

import (
	"bufio"
	"strings"
	"testing"

	"github.com/creack/pty"

	"pollux/internal/llm/llmtest"
)

func TestALostTerminalLeavesTheTurnToBeFinished(t *testing.T) {
	w := newWorld(t)
	master, tty, err := pty.Open()
	check(err)
	check(pty.Setsize(master, &pty.Winsize{Rows: 24, Cols: 80}))
	w.setenv("TERM=xterm-256color")
	w.model.Queue(llmtest.Stall("Halfway there.\n\n"), llmtest.Say("The rest."))
	cmd := w.command("--session-id", "job", "-i", "Go.")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty // but not its controlling terminal
	check(cmd.Start())
	tty.Close()
	for drawn, out := "", bufio.NewReader(master); !strings.Contains(drawn, "Halfway"); {
		drawn += must(out.ReadString('y'))
	}
	master.Close()
	_ = cmd.Wait() // the status is checked next
	equal(t, cmd.ProcessState.Exited(), true)
	contains(t, w.ok("--resume", "job", "--finish"), "The rest.")
}
