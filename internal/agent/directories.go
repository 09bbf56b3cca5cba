package agent

import (
	"errors"
	"slices"

	"pollux/internal/session"
)

// AddDirectories widens the workspace from the next turn on. Tools, rules and
// servers are all bound to its folders, so the session is set up afresh.
func (t *Turn) AddDirectories(dirs []string) error {
	if slices.ContainsFunc(t.Jobs(), func(job Job) bool { return job.Running }) {
		return errors.New("adding a folder would end the commands that run in the background; stop them first with /jobs")
	}
	options := t.options
	options.Directories = slices.Compact(slices.Sorted(slices.Values(slices.Concat(options.Directories, dirs))))
	log := view(t.ledger, func(c *session.Conversation) *session.Log {
		return &session.Log{Header: c.Header, Records: c.Records()}
	})
	setup, err := t.agent.Configure(log, options)
	if err != nil {
		return err
	}
	t.mu.Lock()
	t.options.Directories = options.Directories
	t.mu.Unlock()
	t.configured.Swap(setup).Close()
	return t.append(t.optionNotes()...)
}

// Workspace returns the folders that the session works in, its own first.
func (s *Session) Workspace() []string { return s.configured.Load().Files().Dirs() }
