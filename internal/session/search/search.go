// Package search finds text in the sessions of any store.
package search

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"pollux/internal/session"
)

// maxSnippets is the number of matches that are shown of one session.
const maxSnippets = 3

// Result is a session that holds the text.
type Result struct {
	session.Summary
	// Matches are the first ones. There are none if only the title matched.
	Matches []Match `json:"matches"`
}

// Match is one place in a conversation.
type Match struct {
	Source  string `json:"source"` // "user", "agent", "thought" or "tool"
	Snippet string `json:"snippet"`
}

// Searcher searches the sessions of a store.
type Searcher struct {
	Store session.Reader
	// ForeignFiles returns the files in which another program may have a session.
	ForeignFiles func(session.Summary) []string
}

// Find returns those of the sessions that hold text in any letter case, in the
// same order. Rewound turns do not count. A session that cannot be read is Damage.
func (s Searcher) Find(ctx context.Context, sessions []session.Summary, text string) ([]Result, []session.Damage, error) {
	const maxWorkers = 4 // each may hold a whole session
	pattern := newPattern(text)
	found, failures := make([][]Match, len(sessions)), make([]error, len(sessions))
	scanners := make(chan *scanner, min(runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(scanners) {
		scanners <- &scanner{pattern: pattern}
	}
	var workers sync.WaitGroup
	for i := 0; i < len(sessions) && ctx.Err() == nil; i++ {
		scanner := <-scanners
		workers.Go(func() {
			found[i], failures[i] = s.findIn(ctx, sessions[i], scanner)
			scanners <- scanner
		})
	}
	workers.Wait()
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	var results []Result
	var damage []session.Damage
	for i, summary := range sessions {
		switch err := failures[i]; {
		case errors.Is(err, session.ErrNotFound): // deleted meanwhile
		case err != nil:
			damage = append(damage, session.Damage{Location: summary.Location, Cause: err.Error()})
		case len(found[i]) > 0 || pattern.index(summary.Title) >= 0:
			results = append(results, Result{summary, found[i]})
		}
	}
	return results, damage, nil
}

func (s Searcher) findIn(ctx context.Context, summary session.Summary, scanner *scanner) ([]Match, error) {
	if isPlainFile(summary.Location) {
		files := s.ForeignFiles(summary)
		if len(files) == 0 {
			return scanner.log(summary.Location)
		}
		if !slices.Contains(files, summary.Location) {
			files = append(files, summary.Location)
		}
		if !scanner.mayMatch(files) {
			return nil, nil
		}
	}
	log, err := s.Store.Read(ctx, session.Ref{ID: summary.ID, Project: summary.Project})
	if err != nil {
		return nil, err
	}
	var matches []Match
	for _, r := range session.NewConversation(log).Records() {
		if matches = scanner.pattern.appendMatches(matches, r); len(matches) == maxSnippets {
			break
		}
	}
	return matches, nil
}
