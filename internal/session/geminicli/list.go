package geminicli

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"pollux/internal/session"
	"pollux/internal/sys/parallel"
)

// List returns the sessions of both programs. One that is in both is listed
// once, as of its latest turn in either.
func (s *Store) List(ctx context.Context, query session.Query) (session.Listing, error) {
	defer s.saveNames()
	theirs := s.listTheirs(ctx, query)
	if err := ctx.Err(); err != nil {
		return session.Listing{}, err
	}
	ownQuery := query
	if len(theirs.Sessions) > 0 {
		ownQuery.Limit, ownQuery.After = 0, nil
	}
	listing, err := s.listOwn(ctx, ownQuery)
	if err != nil {
		return session.Listing{}, err
	}
	index := make(map[string]int, len(listing.Sessions)+len(theirs.Sessions))
	for i, summary := range listing.Sessions {
		index[summary.ID] = i
	}
	for _, summary := range theirs.Sessions {
		switch i, seen := index[summary.ID]; {
		case seen && s.isCopy(listing.Sessions[i], summary):
			ours := &listing.Sessions[i]
			ours.Recovered = ours.Recovered || summary.Recovered
			if summary.Updated.After(ours.Updated) {
				ours.Updated = summary.Updated
			}
		case seen && listing.Sessions[i].Started.Equal(summary.Started): // its folder was copied
		case seen || query.Project != "" && s.isTaken(ctx, summary):
			theirs.Damage = append(theirs.Damage, session.Damage{Location: summary.Location, Cause: "another session has its id" + wayOut})
		default:
			index[summary.ID], listing.Sessions = len(listing.Sessions), append(listing.Sessions, summary)
		}
	}
	listing.Sessions = query.Page(listing.Sessions)
	listing.Damage = append(listing.Damage, theirs.Damage...)
	return listing, nil
}

const wayOut = "; open it with --session-file"

// listOwn includes the sessions that were imported before their project was known.
func (s *Store) listOwn(ctx context.Context, query session.Query) (session.Listing, error) {
	listing, err := s.own.List(ctx, query)
	if err != nil || query.Project == "" {
		return listing, err
	}
	project := query.Project
	query.Project = s.standIn(project)
	more, err := s.own.List(ctx, query)
	for _, summary := range more.Sessions {
		summary.Project = project
		listing.Sessions = append(listing.Sessions, summary)
	}
	listing.Damage = append(listing.Damage, more.Damage...)
	return listing, err
}

func (s *Store) isCopy(ours, theirs session.Summary) bool {
	return ours.Imported &&
		(ours.Project == theirs.Project || ours.Project == s.standIn(theirs.Project) || theirs.Project == s.standIn(ours.Project))
}

// isTaken reports whether the id of one of their sessions would load another.
// Gemini CLI lets each project use an id that a person chose.
func (s *Store) isTaken(ctx context.Context, theirs session.Summary) bool {
	if uuid.Validate(theirs.ID) == nil {
		return false
	}
	log, err := s.own.Read(ctx, session.Ref{ID: theirs.ID})
	return err == nil && !s.isCopy(log.Summary(), theirs)
}

func (s *Store) listTheirs(ctx context.Context, query session.Query) session.Listing {
	var listing session.Listing
	var projects []project
	var err error
	if query.Project != "" {
		projects = []project{s.projectAt(query.Project)}
	} else if projects, err = s.projects(); err != nil {
		listing.Damage = append(listing.Damage, damageOf(filepath.Join(s.home, "tmp"), err))
	} else {
		s.dropEntriesBut(projects)
	}
	for _, p := range projects {
		paths, damage := s.files(p, "session-", 0)
		listing.Damage = append(listing.Damage, damage...)
		var sessions [][]entry
		index := make(map[string]int, len(paths))
		for _, file := range s.entriesOf(ctx, paths, p.root) {
			switch i, seen := index[file.ID]; {
			case file.Fault != "":
				listing.Damage = append(listing.Damage, session.Damage{Location: file.Location, Cause: file.Fault})
			case file.ID == "":
			case seen:
				sessions[i] = append(sessions[i], file)
			default:
				index[file.ID], sessions = len(sessions), append(sessions, []entry{file})
			}
		}
		parallel.Each(ctx, len(sessions), maxReaders, func(buffer *bytes.Buffer, i int) {
			if files := sessions[i]; len(files) > 1 {
				files[0] = unionOfFiles(buffer, files).entry(p.root)
			}
		})
		for _, files := range sessions {
			if files[0].Listed || query.Everything {
				listing.Sessions = append(listing.Sessions, files[0].Summary)
			}
		}
	}
	return listing
}

// fault returns why the session in a file cannot be loaded, if there is a reason.
func (t *transcript) fault() string {
	switch {
	case t.id == "" && t.listed():
		return "its header is missing" + wayOut
	case t.id == "":
		return "it holds no session"
	case !session.ValidID(t.id):
		return "its session id is not valid" + wayOut
	case !strings.Contains(filepath.Base(t.path), idMark(t.id)):
		return "its name does not end with the start of its session id, " + t.id + wayOut
	}
	return ""
}

// unionOfFiles reads them in full only if they could change one another's first prompt.
func unionOfFiles(buffer *bytes.Buffer, files []entry) *transcript {
	siblings := make([]*transcript, len(files))
	readAll := func(read reading) {
		for i, file := range files {
			if _, err := readInto(buffer, file.Location); err == nil {
				siblings[i] = read(file.Location, buffer.Bytes())
			} else { // it has just gone
				siblings[i] = &transcript{path: file.Location, id: file.ID}
			}
		}
	}
	readAll(skim)
	firstIDs, tangled := map[string]bool{}, false
	for _, t := range siblings {
		if len(t.messages) > 0 {
			firstIDs[t.messages[0].ID] = true
		}
		tangled = tangled || len(t.rewound) > 0 || len(t.messages) > 0 && !t.messages[0].isPrompt()
	}
	if len(firstIDs) > 1 || tangled {
		readAll(parse)
	}
	return union(siblings)
}

func (t *transcript) entry(root string) entry {
	return entry{Summary: t.summary(root), Listed: t.listed(), Fault: t.fault()}
}

func (t *transcript) summary(root string) session.Summary {
	t.date()
	title := t.givenTitle()
	if first := t.firstPrompt(); title == "" && first != nil {
		title = session.TitleOf(first.input())
	}
	return session.Summary{
		ID: t.id, Project: root, Title: title, Started: t.started, Updated: t.updated,
		Imported: true, Recovered: t.erased, Location: t.path,
	}
}
