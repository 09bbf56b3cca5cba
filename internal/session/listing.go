package session

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Summary returns the log's entry in a listing. Its Title is empty if the log
// has neither a prompt nor a title.
func (l *Log) Summary() Summary {
	h := l.Header
	s := Summary{
		ID: h.ID, Project: h.Project, Started: h.Started, Updated: h.Started,
		Parent: h.Parent, Imported: h.Imported, Recovered: h.Recovered, Script: h.Script, Location: l.Location,
	}
	for _, r := range l.Records {
		if !r.Time.IsZero() {
			s.Updated = r.Time
		}
		s.Title = cmp.Or(r.GivenTitle(), s.Title)
		if s.Title == "" && r.IsPrompt() {
			s.Title = TitleOf(r)
		}
	}
	return s
}

// GivenTitle returns the title that r gives to its session or repeats, if any.
func (r *Record) GivenTitle() string {
	if r.Note != nil {
		return r.Note.Title
	}
	return r.Title
}

// Page orders sessions and returns those that After and Limit select. Choosing
// by Project and Everything is left to the caller.
func (q Query) Page(sessions []Summary) []Summary {
	slices.SortFunc(sessions, listOrder)
	if q.After != nil {
		sessions = slices.DeleteFunc(sessions, func(s Summary) bool { return listOrder(s, *q.After) <= 0 })
	}
	if q.Limit > 0 && len(sessions) > q.Limit {
		return sessions[:q.Limit]
	}
	return sessions
}

func listOrder(a, b Summary) int {
	return cmp.Or(b.Updated.Compare(a.Updated), strings.Compare(a.ID, b.ID))
}

// AddDraft ends the log with the message that a draft's pieces amount to and
// returns it, unless there are no pieces or the log has that message already.
func (l *Log) AddDraft(pieces []*Record) *Record {
	draft := FoldDraft(pieces)
	if draft == nil || indexOf(l.Records, draft.ID) >= 0 {
		return nil
	}
	l.Records, l.End = append(l.Records, draft), Unknown
	return draft
}

// Check returns why a store must not create a log with this header, if anything.
func (h Header) Check() error {
	switch {
	case !ValidID(h.ID) || h.Parent != "" && (!ValidID(h.Parent) || h.Parent == h.ID):
		return errors.New("a session id is 1 to 128 letters, digits, hyphens and underscores")
	case h.Version > Version:
		return ErrNewer
	}
	return nil
}
