//go:build unix

package e2e

import (
	"os"
	"testing"
	"time"

	"pollux/internal/session/postgres/pgtest"
)

func TestSessionsInPostgres(t *testing.T) {
	w := newPostgresWorld(t)
	chat := w.geminiChat(geminiID, time.Hour).turn("Q1", "A1").start()
	contains(t, w.ok("sessions", "import"), "Recovered 1 session")
	chat.turn("Q2", "A needle")
	w.ok("sessions", "rename", "1", "Kept")
	check(os.RemoveAll(w.path("~/.gemini")))

	w.ok("sessions", "fork", "1", "--turn", "1")
	equal(t, w.historyTitles("search", "needle"), []string{"Kept"})
	contains(t, w.ok("sessions", "export", "1"), "A1", "A needle")
	lacks(t, w.ok("sessions", "path", "1")+w.ok("sessions", "list", "--json"), pgtest.Password)
	contains(t, w.ok("sessions", "verify"), "Checked 2 sessions")
	w.ok("sessions", "delete", "1")
	equal(t, w.historyTitles("list"), []string{"Fork of Kept"})
}
