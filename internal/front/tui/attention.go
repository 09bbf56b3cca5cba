package tui

import (
	"path/filepath"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pollux/internal/session"
)

const (
	// longTurn is how long a turn must take for the user to have looked away.
	longTurn = 5 * time.Second

	saveTitle, restoreTitle = "\x1b[22;2t", "\x1b[23;2t"
	bell                    = "\a"
)

// title says in a tab's few letters whether the user is needed, and where.
func (m *model) title() string {
	state := "Pollux"
	if m.menu != nil && m.menu.urgent {
		state = "? Waiting for you"
	} else if m.turn != nil {
		state = "… Working"
	}
	return state + " · " + m.place()
}

func (m *model) place() string { return session.CleanTitle(filepath.Base(m.Dir)) }

// call rings, and has a terminal that can do so post a notification, unless it has said that it is in front.
func (m *model) call(why string) tea.Cmd {
	if m.focused {
		return nil
	}
	return tea.Raw(ansi.Notify("Pollux "+why+" in "+m.place()) + bell)
}
