package geminicli

import "pollux/internal/session"

// Relay returns a new relay of our own store, or nil if it has none. Gemini CLI's turns cannot be followed.
func (s *Store) Relay() session.Relay {
	if own, ok := s.own.(interface{ Relay() session.Relay }); ok {
		return own.Relay()
	}
	return nil
}
