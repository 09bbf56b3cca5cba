package agent

import "pollux/internal/session"

// IsCommand reports whether a prompt of these blocks would run a slash command.
func (s *Session) IsCommand(blocks []session.Block) bool {
	if len(blocks) == 0 || !looksLikeCommand(blocks) {
		return false
	}
	command, _ := s.findCommand(blocks)
	return command != nil
}
