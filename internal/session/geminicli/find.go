package geminicli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"pollux/internal/session"
)

// maxFile bounds the memory that reading one session file takes.
const maxFile = 2 << 30

// source is one session in Gemini CLI's files.
type source struct {
	*transcript
	root  string
	paths []string
	// version changes when any of the files does. It is empty if one was unreadable.
	version string
}

// find returns the session with an id. Ids are unique only within a project,
// so the one named comes first. The error is ErrNotFound only if every file that
// could hold the session was read.
func (s *Store) find(ref session.Ref, read reading, tolerance time.Duration) (*source, error) {
	if !session.ValidID(ref.ID) {
		return nil, session.ErrNotFound
	}
	defer s.saveNames()
	if ref.Project != "" {
		if found, err := s.findIn(s.projectAt(ref.Project), ref.ID, read, tolerance); !errors.Is(err, session.ErrNotFound) {
			return found, err
		}
	}
	for _, p := range s.projectsWith(idMark(ref.ID), tolerance) {
		if found, err := s.findIn(p, ref.ID, read, tolerance); !errors.Is(err, session.ErrNotFound) {
			return found, err
		}
	}
	return nil, session.ErrNotFound
}

// projectsWith returns no projects if no file's name has mark. That is the
// usual answer, and takes less than learning whose each folder is.
func (s *Store) projectsWith(mark string, tolerance time.Duration) []project {
	var everywhere project
	names, _ := s.folders() // an unreadable folder says nothing about one id
	for _, name := range names {
		everywhere.chats = append(everywhere.chats, s.chats(name))
	}
	if paths, _ := s.files(everywhere, mark, tolerance); len(paths) == 0 {
		return nil
	}
	projects, _ := s.projects()
	return projects
}

// reading is [parse], or [skim] where the messages do not matter.
type reading func(path string, data []byte) *transcript

func (s *Store) findIn(p project, id string, read reading, tolerance time.Duration) (*source, error) {
	paths, _ := s.files(p, idMark(id), tolerance)
	found := &source{root: p.root, version: versionOf(paths)}
	var siblings []*transcript
	var unreadable []session.Damage
	var buffer bytes.Buffer
	for _, path := range paths {
		if _, err := readInto(&buffer, path); unlessAbsent(err) != nil {
			unreadable, found.version = append(unreadable, damageOf(path, err)), ""
		} else if t := read(path, buffer.Bytes()); t.id == id && !t.subagent {
			siblings, found.paths = append(siblings, t), append(found.paths, path)
		}
	}
	switch {
	case len(siblings) > 0:
		found.transcript = union(siblings)
		found.damage = append(found.damage, unreadable...)
		found.date()
		return found, nil
	case len(unreadable) > 0:
		return nil, fmt.Errorf("cannot read Gemini CLI's file %s: %s", unreadable[0].Location, unreadable[0].Cause)
	}
	return nil, session.ErrNotFound
}

// versionOf must be taken before the files are read, so that it never vouches
// for more than was seen.
func versionOf(paths []string) string {
	sum := sha256.New()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// readInto replaces the content of buffer with that of a file.
func readInto(buffer *bytes.Buffer, path string) (fs.FileInfo, error) {
	buffer.Reset()
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or opening a pipe would wait
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("it is not a regular file of at most %d GiB", maxFile>>30)
	}
	buffer.Grow(int(info.Size()) + bytes.MinRead)
	_, err = buffer.ReadFrom(io.LimitReader(f, info.Size()))
	return info, err
}

func damageOf(path string, err error) session.Damage {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return session.Damage{Location: path, Cause: err.Error()}
}

// date fills in the times that a file may leave out.
func (t *transcript) date() {
	if t.updated = cmp.Or(t.updated, t.started); t.updated.IsZero() {
		if info, err := os.Stat(t.path); err == nil {
			t.updated = info.ModTime().UTC().Truncate(time.Millisecond)
		}
	}
	t.started = cmp.Or(t.started, t.updated)
}

func (src *source) log() *session.Log {
	header := session.NewHeader(src.id, src.root)
	header.Started, header.Imported, header.Recovered = src.started, true, src.erased
	return &session.Log{Header: header, Records: src.records(), Damage: src.damage, Location: src.path}
}
