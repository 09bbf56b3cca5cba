package geminicli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// copyState says which files an imported session comes from, and which version
// of them it holds.
type copyState struct {
	header  session.Header
	version string
}

func (s *Store) remember(log *session.Log) copyState {
	state := copyState{header: log.Header, version: session.NewConversation(log).Settings.Merged}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.copies[log.Header.ID] = state
	return state
}

// changed returns Gemini CLI's side of a session if that may have news. Trouble
// with its files must not keep our copy from loading.
func (s *Store) changed(state copyState) *source {
	defer s.saveNames()
	p := s.projectAt(state.header.Project)
	if paths, _ := s.files(p, idMark(state.header.ID), 0); len(paths) == 0 || versionOf(paths) == state.version {
		return nil
	}
	src, _ := s.findIn(p, state.header.ID, parse, 0)
	return src
}

// catchUp appends what Gemini CLI added to a locked session. Like Lock, it
// returns no log if the caller has it all.
func (s *Store) catchUp(ctx context.Context, ref session.Ref, w session.Writer, log *session.Log) (_ *session.Log, added bool, err error) {
	if log != nil && log.Header.Imported {
		s.remember(log)
	}
	s.mu.Lock()
	state, imported := s.copies[ref.ID]
	s.mu.Unlock()
	if !imported || log != nil && !log.Header.Imported {
		return log, false, nil
	}
	src := s.changed(state)
	if src == nil {
		return log, false, nil
	}
	if log == nil || log.Recap != nil {
		if log, err = s.own.Read(ctx, ref); err != nil {
			return nil, false, err
		}
	}
	additions := src.additions(log)
	// The note comes last: if a crash cuts this short, the next writer adds the rest.
	records := append(additions, src.versionNote()...)
	if err = w.Append(records...); err == nil {
		err = w.Sync()
	}
	if err != nil {
		return nil, false, fmt.Errorf("add the turns from Gemini CLI: %w", err)
	}
	log.Records, log.End = append(log.Records, records...), w.End()
	s.remember(log)
	return log, len(additions) > 0, nil
}

func (src *source) versionNote() []*session.Record {
	if src.version == "" {
		return nil
	}
	return []*session.Record{{Note: &session.Note{Merged: src.version}}}
}

// additions returns the records that bring log up to date with the source.
// Gemini CLI has not seen our turns, so its rewinds and summaries apply only
// where they take none of those away.
func (src *source) additions(log *session.Log) []*session.Record {
	theirs := src.records()
	rewind, ownTurns := src.rewindOf(log, theirs)
	var added []*session.Record
	if rewind != "" {
		added = append(added, session.NewConversation(log).NewRewind(rewind))
	}
	known := map[string]*session.Record{}
	calls := map[string]bool{}
	for _, r := range log.Records {
		known[keyOf(r)] = r
		for _, call := range r.ToolCalls() {
			calls[call.ID] = true
		}
	}
	for i, r := range theirs {
		switch {
		case keyOf(r) == "": // a title, and ours stands
		case known[keyOf(r)] != nil:
			if late := lateCalls(r, calls); late != nil {
				added = append(added, late)
			}
		case r.Note == nil:
			added = append(added, r)
		case !ownTurns:
			if next := i + 1; next < len(theirs) && theirs[next].ID != "" && known[theirs[next].ID] != nil {
				// Its time is that of an old turn, and would make the session look as old.
				r.Note.Compaction.KeepFrom, r.Time = theirs[next].ID, time.Time{}
			}
			added = append(added, r)
		}
	}
	return added
}

func keyOf(r *session.Record) string {
	if r.Note != nil && r.Note.Compaction != nil {
		return r.Note.Compaction.ID
	}
	return r.ID
}

// rewindOf returns the first prompt of log to take back because the user did so
// in Gemini CLI, and whether log has prompts that Gemini CLI has not.
func (src *source) rewindOf(log *session.Log, theirs []*session.Record) (target string, ownTurns bool) {
	rewound := byID(src.rewound)
	kept := map[string]bool{}
	for _, r := range theirs {
		kept[r.ID] = true
	}
	for _, r := range session.NewConversation(log).Records() {
		switch {
		case r.Type == session.TypeAside || r.Note != nil && r.Note.Command != nil:
			target = "" // a command is the user's too, though no model saw it
		case !r.IsPrompt():
		case rewound[r.ID] == nil:
			target, ownTurns = "", ownTurns || !kept[r.ID]
		case target == "":
			target = r.ID
		}
	}
	return target, ownTurns
}

// lateCalls returns the calls that a message gained after it was copied, as a
// message of their own, or nil.
func lateCalls(r *session.Record, known map[string]bool) *session.Record {
	calls := r.ToolCalls()
	first := slices.IndexFunc(calls, func(call *llm.Call) bool { return !known[call.ID] })
	if first < 0 {
		return nil
	}
	late := &session.Record{ID: session.CallID(r, first) + "-late", Time: r.Time, Type: r.Type, Model: r.Model}
	late.Content, late.Calls = r.Content[len(r.Content)-len(calls)+first:], r.Calls[first:]
	return late
}
