package jsonl

import "pollux/internal/session"

// Path returns where [Store.Create] puts a session's log.
func (s *Store) Path(header session.Header) string {
	return logPath(s.projectDir(header.Project), header.ID)
}
