// Package search finds text in the sessions of any store.
package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"pollux/internal/session"
	"pollux/internal/sys/parallel"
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
	Store   session.Reader
	Foreign Foreign
}

// Foreign knows the files of another program, whose sessions the store has too.
type Foreign interface {
	// Files returns those that may hold a session.
	Files(session.Summary) []string
	// Version returns the [session.Note.Merged] of a log that has caught up with the files.
	Version(paths []string) string
	// Tangled reports whether lines may change what other lines of their file mean.
	Tangled(lines []byte) bool
	// Sketch returns a session's records, of which only those in some lines are sure to be whole.
	Sketch(id string, paths []string, lines [][]byte) ([]*session.Record, error)
	// Records returns what a line adds to a transcript, or nil if that depends on other lines.
	Records(line []byte) []*session.Record
}

// Find returns those of the sessions that hold text in any letter case, in the
// same order. Rewound turns do not count. A session that cannot be read is Damage.
func (s Searcher) Find(ctx context.Context, sessions []session.Summary, text string) ([]Result, []session.Damage, error) {
	const maxWorkers = 4 // each may hold a whole session
	pattern := newPattern(text)
	found, failures := make([][]Match, len(sessions)), make([]error, len(sessions))
	parallel.Each(ctx, len(sessions), maxWorkers, func(scan *scanner, i int) {
		scan.pattern = pattern
		found[i], failures[i] = s.findIn(ctx, sessions[i], scan)
	})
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
	if matches, sure := s.findInFiles(summary, scanner); sure {
		return matches, nil
	}
	log, err := s.Store.Read(ctx, session.Ref{ID: summary.ID, Project: summary.Project})
	if err != nil {
		return nil, err
	}
	return scanner.pattern.matchesIn(session.NewConversation(log).Records()), nil
}

// findInSketch decodes the first of the lines that may match, since a common word
// is on most of them, and the others only if those were too few.
func (s Searcher) findInSketch(id string, files []string, first [][]byte, scanner *scanner) (matches []Match, sure bool) {
	if len(first) == 0 {
		return nil, true
	}
	records, err := s.Foreign.Sketch(id, files, first)
	if matches = scanner.pattern.matchesIn(records); err != nil || len(first) < firstLines || len(matches) == maxSnippets {
		return matches, err == nil
	}
	all, err := scanner.lines(files, math.MaxInt)
	if err == nil {
		records, err = s.Foreign.Sketch(id, files, all)
	}
	return scanner.pattern.matchesIn(records), err == nil
}

// findInFiles decodes only the lines that may match. It is not sure if the
// session must be read whole, which is also how a failure gets reported.
func (s Searcher) findInFiles(summary session.Summary, scanner *scanner) (matches []Match, sure bool) {
	files := s.Foreign.Files(summary)
	switch ours := !slices.Contains(files, summary.Location); {
	case !ours && len(files) == 1:
		matches, first, sure, err := scanner.foreign(summary.Location, s.Foreign)
		if sure || err != nil {
			return matches, err == nil
		}
		return s.findInSketch(summary.ID, files, first, scanner)
	case !ours:
		first, err := scanner.lines(files, firstLines)
		if err != nil {
			return nil, false
		}
		return s.findInSketch(summary.ID, files, first, scanner)
	case !isPlainFile(summary.Location):
		return nil, false
	}
	var version string
	if len(files) > 0 {
		version = s.Foreign.Version(files)
	}
	matches, caughtUp, err := scanner.log(summary.Location, version)
	if err != nil || caughtUp || len(matches) > 0 {
		return matches, err == nil && caughtUp
	}
	theirs, err := scanner.lines(files, 1)
	return nil, err == nil && len(theirs) == 0
}
