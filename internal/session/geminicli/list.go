package geminicli

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"pollux/internal/parallel"
	"pollux/internal/session"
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
	}
	for _, p := range projects {
		paths, damage := s.files(p, "session-", 0)
		files := skimAll(ctx, paths)
		listing.Damage = append(listing.Damage, damage...)
		var ids []string
		siblings := make(map[string][]skimmed, len(files))
		for _, file := range files {
			switch cause := file.fault(); {
			case cause != "":
				listing.Damage = append(listing.Damage, session.Damage{Location: file.path, Cause: cause})
			case file.id != "" && !file.subagent:
				if siblings[file.id] == nil {
					ids = append(ids, file.id)
				}
				siblings[file.id] = append(siblings[file.id], file)
			}
		}
		for _, id := range ids {
			if t := unionOfSkimmed(siblings[id]); t.listed() || query.Everything {
				listing.Sessions = append(listing.Sessions, t.summary(p.root))
			}
		}
	}
	return listing
}

// skimmed is what a listing knows of one file.
type skimmed struct {
	*transcript
	err error
}

// skimAll leaves out files that vanish, and the rest once ctx ends.
func skimAll(ctx context.Context, paths []string) []skimmed {
	const maxWorkers = 8 // each holds a whole file
	files := make([]skimmed, len(paths))
	parallel.Each(ctx, len(paths), maxWorkers, func(buffer *bytes.Buffer, i int) {
		if err := readInto(buffer, paths[i]); err == nil {
			files[i].transcript = skim(paths[i], buffer.Bytes())
		} else if unlessAbsent(err) != nil {
			files[i] = skimmed{&transcript{path: paths[i]}, err}
		}
	})
	return slices.DeleteFunc(files, func(file skimmed) bool { return file.transcript == nil })
}

// fault returns why the file's session cannot be loaded, if there is a reason.
func (file skimmed) fault() string {
	switch {
	case file.err != nil:
		return damageOf(file.path, file.err).Cause
	case file.id == "" && file.listed():
		return "its header is missing" + wayOut
	case file.id == "":
		return "it holds no session"
	case !session.ValidID(file.id):
		return "its session id is not valid" + wayOut
	case !strings.Contains(filepath.Base(file.path), idMark(file.id)):
		return "its name does not end with the start of its session id, " + file.id + wayOut
	}
	return ""
}

// unionOfSkimmed reads the files again in full if they could change one
// another's first prompt.
func unionOfSkimmed(files []skimmed) *transcript {
	siblings := make([]*transcript, len(files))
	firstIDs, tangled := map[string]bool{}, false
	for i, file := range files {
		siblings[i], tangled = file.transcript, tangled || len(file.rewound) > 0
		if len(file.messages) > 0 {
			firstIDs[file.messages[0].ID] = true
			tangled = tangled || !file.messages[0].isPrompt()
		}
	}
	if len(files) > 1 && (len(firstIDs) > 1 || tangled) {
		var buffer bytes.Buffer
		for i, file := range files {
			if readInto(&buffer, file.path) == nil {
				siblings[i] = parse(file.path, buffer.Bytes())
			}
		}
	}
	return union(siblings)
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
