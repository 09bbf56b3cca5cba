// Package geminicli makes Gemini CLI's sessions part of a session store.
//
// Their files are read in place. What Gemini CLI itself makes of a file is the
// model's context, which forgets; this package recovers the transcript from the
// same records. The first writer copies it into the store, and later writers
// add what Gemini CLI has recorded since. Only Delete changes their files.
package geminicli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"pollux/internal/session"
)

// Store is a [session.Store] that also holds Gemini CLI's sessions.
type Store struct {
	// CacheDir, if set before use, is where the names and titles of their files are
	// kept between runs, so that finding an id or listing does not take reading them all.
	CacheDir string

	own  session.Store
	home string

	mu        sync.Mutex
	nameLists map[string]*nameList // by folder; nil until the cache is loaded
	unsaved   int                  // names read that the cache lacks
	copies    map[string]copyState // of the imported sessions that were read or locked
}

// Wrap adds the sessions under geminiHome, normally ~/.gemini, to those of own.
func Wrap(own session.Store, geminiHome string) *Store {
	return &Store{own: own, home: geminiHome, copies: map[string]copyState{}}
}

// Blobs implements [session.Store].
func (s *Store) Blobs() session.Blobs { return s.own.Blobs() }

// Secrets implements [session.Store].
func (s *Store) Secrets() session.Blobs { return s.own.Secrets() }

// Relay returns a new relay of our own store, or nil if it has none. Gemini CLI's turns cannot be followed.
func (s *Store) Relay() session.Relay { return session.RelayOf(s.own) }

// Read returns a session with the turns that either program added to it.
func (s *Store) Read(ctx context.Context, ref session.Ref) (*session.Log, error) {
	return s.read(ctx, ref, s.own.Read)
}

// Recent is Read from the last recap on, unless Gemini CLI has news.
func (s *Store) Recent(ctx context.Context, ref session.Ref) (*session.Log, error) {
	return s.read(ctx, ref, s.own.Recent)
}

func (s *Store) read(ctx context.Context, ref session.Ref, own func(context.Context, session.Ref) (*session.Log, error)) (*session.Log, error) {
	log, err := own(ctx, ref)
	if errors.Is(err, session.ErrNotFound) {
		src, err := s.find(ref, parse, 0)
		if err != nil {
			return nil, err
		}
		return src.log(), nil
	}
	if err != nil || !log.Header.Imported {
		return log, err
	}
	if src := s.changed(s.remember(log)); src != nil {
		if log.Recap != nil {
			if log, err = s.own.Read(ctx, ref); err != nil {
				return nil, err
			}
		}
		log.Damage = append(log.Damage, src.damage...)
		if added := src.additions(log); len(added) > 0 {
			log.Records, log.End = append(log.Records, added...), session.Unknown
		}
	}
	return log, nil
}

// Create refuses an id that Gemini CLI has used, except for a copy of that session.
func (s *Store) Create(ctx context.Context, header session.Header, records ...*session.Record) (session.Position, error) {
	if !header.Imported && header.Parent == "" {
		switch _, err := s.find(session.Ref{ID: header.ID}, skim, 0); {
		case err == nil:
			return session.Unknown, session.ErrExists
		case !errors.Is(err, session.ErrNotFound):
			return session.Unknown, err
		}
	}
	return s.own.Create(ctx, header, records...)
}

// Lock first copies into the store whatever only Gemini CLI has of the session.
func (s *Store) Lock(ctx context.Context, ref session.Ref, seen session.Position) (session.Writer, *session.Log, error) {
	w, log, err := s.own.Lock(ctx, ref, seen)
	if errors.Is(err, session.ErrNotFound) {
		if _, err := s.copyIn(ctx, ref); err != nil && !errors.Is(err, session.ErrExists) {
			return nil, nil, err
		}
		w, log, err = s.own.Lock(ctx, ref, session.Unknown)
	}
	if err != nil {
		return nil, nil, err
	}
	if log, _, err = s.catchUp(ctx, ref, w, log); err != nil {
		return nil, nil, errors.Join(err, w.Close())
	}
	return w, log, nil
}

// copyIn creates our log of one of their sessions.
func (s *Store) copyIn(ctx context.Context, ref session.Ref) (*session.Log, error) {
	src, err := s.find(ref, parse, 0)
	if err != nil {
		return nil, err
	}
	log := src.log()
	if _, err := s.own.Create(ctx, log.Header, append(log.Records, src.versionNote()...)...); err != nil {
		return nil, fmt.Errorf("copy the session from Gemini CLI: %w", err)
	}
	return log, nil
}

// Delete also removes Gemini CLI's files of the session, from which it would return.
func (s *Store) Delete(ctx context.Context, ref session.Ref) error {
	log, err := s.own.Recent(ctx, ref)
	if errors.Is(err, session.ErrNotFound) {
		src, err := s.find(ref, skim, bulkTolerance)
		if errors.Is(err, session.ErrNotFound) {
			src, err = s.find(ref, skim, 0)
		}
		if err != nil {
			return err
		}
		return s.remove(src)
	}
	if err := s.own.Delete(ctx, ref); err != nil || log == nil || !log.Header.Imported {
		return err
	}
	src, err := s.findIn(s.projectAt(log.Header.Project), ref.ID, skim, bulkTolerance)
	if errors.Is(err, session.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return s.remove(src)
}

// Imported is what [Store.Import] did.
type Imported struct {
	Copied  bool // the store did not have the session
	Updated bool // the store had it, but not all of its turns
	Damage  []session.Damage
}

// Import puts a session out of reach of Gemini CLI's clean-up.
func (s *Store) Import(ctx context.Context, ref session.Ref) (Imported, error) {
	w, log, err := s.own.Lock(ctx, ref, session.Unknown)
	if errors.Is(err, session.ErrNotFound) {
		if log, err = s.copyIn(ctx, ref); err == nil {
			return Imported{Copied: true, Damage: log.Damage}, nil
		} else if errors.Is(err, session.ErrExists) {
			return Imported{}, nil // another process was first
		}
	}
	if err != nil {
		return Imported{}, err
	}
	_, added, err := s.catchUp(ctx, ref, w, log)
	return Imported{Updated: added}, errors.Join(err, w.Close())
}
