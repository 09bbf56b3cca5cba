package geminicli

import "pollux/internal/session"

// Blobs implements [session.Store].
func (s *Store) Blobs() session.Blobs { return s.own.Blobs() }

// Secrets implements [session.Store].
func (s *Store) Secrets() session.Blobs { return s.own.Secrets() }
