// Package jsonl keeps each session in an append-only file of JSON lines.
//
//	projects/<name>-<hash>/session-<id>.jsonl   the log, which its writer locks
//	projects/<name>-<hash>/session-<id>.draft   the message in flight, if any
//	subagents/<parent id>/<id>                  empty; says what to delete with a parent
//	turns/...                                   the way to running turns; see [relay]
//	contents/all/<key>                          a blob
//	contents/sessions/<id>/<key>                a hard link to it, for each session that holds it
//	secrets/...                                 the same, for blobs that stay on this machine
//
// Readers take no lock. docs/sessions.md describes the format and its promises.
package jsonl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"

	"pollux/internal/session"
)

const (
	logPrefix = "session-"
	logSuffix = ".jsonl"
)

// Store is a [session.Store] in a folder.
type Store struct {
	home string
	disk disk
}

// New returns the store under home, which need not exist yet. It does no I/O.
func New(home string) *Store { return &Store{home: home, disk: osDisk{}} }

// String returns the store's folder.
func (s *Store) String() string { return s.home }

// Path returns where [Store.Create] puts a session's log.
func (s *Store) Path(header session.Header) string {
	return logPath(s.projectDir(header.Project), header.ID)
}

// Read implements [session.Reader].
func (s *Store) Read(_ context.Context, ref session.Ref) (*session.Log, error) {
	return s.read(ref, false)
}

// Recent implements [session.Reader].
func (s *Store) Recent(_ context.Context, ref session.Ref) (*session.Log, error) {
	return s.read(ref, true)
}

func (s *Store) read(ref session.Ref, recent bool) (*session.Log, error) {
	path, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	// The journal comes first: a draft that ends meanwhile is then in the log.
	pieces, damage, journalErr := readJournal(journalOf(path))
	f, size, err := openLog(path)
	if err != nil {
		return nil, openFailure(err)
	}
	defer f.Close()
	log, err := s.decode(f, size, path, ref, recent, pieces)
	if err = cmp.Or(err, journalErr); err != nil {
		return nil, fmt.Errorf("read the session: %w", err)
	}
	log.Damage = append(log.Damage, damage...)
	log.AddDraft(pieces)
	return log, nil
}

func (s *Store) decode(f file, size int64, path string, ref session.Ref, recent bool, pieces []*session.Record) (log *session.Log, err error) {
	if recent {
		log, err = decodeRecent(f, size, path)
	}
	if err == nil && (log == nil || !log.Suffices(pieces)) {
		log, err = session.DecodeLog(f, size, path)
	}
	if err != nil {
		return nil, err
	}
	log.End = session.Position(size)
	s.mendHeader(log, ref)
	return log, nil
}

// decodeRecent returns a log from its last recap on, or nil if that or the header is not sound.
func decodeRecent(f file, size int64, path string) (*session.Log, error) {
	start, err := session.LastRecap(f, size)
	if err != nil || start == 0 {
		return nil, err
	}
	header, headerErr := readHeader(f, size)
	line, err := session.NewLineReader(f, start, size).Next()
	recap := session.DecodeRecap(line)
	if err = cmp.Or(headerErr, err); err != nil || header.ID == "" || recap == nil {
		return nil, err
	}
	log, err := session.DecodeLines(f, start+int64(len(line)), size, path)
	if err == nil {
		log.Header, log.Recap = header, recap
	}
	return log, err
}

// mendHeader supplies what is known of a header that damage took. The id is
// always the file's, so that a copy under another name is another session.
func (s *Store) mendHeader(log *session.Log, ref session.Ref) {
	header := &log.Header
	if header.ID == "" {
		header.Version = session.Version
		if filepath.Dir(log.Location) == s.projectDir(ref.Project) {
			header.Project = ref.Project
		}
		header.ProjectHash = session.ProjectHash(header.Project)
		if len(log.Records) > 0 {
			header.Started = log.Records[0].Time
		}
	}
	header.ID = ref.ID
}

func (s *Store) projectsDir() string { return filepath.Join(s.home, "projects") }

func (s *Store) subagentsDir(parent string) string { return filepath.Join(s.home, "subagents", parent) }

// projectDir is named for people by its first half and told apart by its second.
func (s *Store) projectDir(project string) string {
	name := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') {
			return r
		}
		return '-'
	}, filepath.Base(project))
	name = cmp.Or(strings.Trim(name[:min(len(name), 40)], "-"), "project")
	return filepath.Join(s.projectsDir(), name+"-"+session.ProjectHash(project)[:12])
}

func (s *Store) projectDirs() ([]string, error) {
	entries, err := readDir(s.projectsDir())
	var dirs []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			dirs = append(dirs, filepath.Join(s.projectsDir(), entry.Name()))
		}
	}
	return dirs, err
}

func logPath(dir, id string) string { return filepath.Join(dir, logPrefix+id+logSuffix) }

// openFailure explains why a log that was there a moment ago did not open.
func openFailure(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return session.ErrNotFound
	case errors.Is(err, session.ErrBusy):
		return err
	}
	return fmt.Errorf("open the session: %w", err)
}
