package geminicli

import (
	"bytes"
	"sync"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// Survey lets a search go through Gemini CLI's files without decoding all of
// them. It remembers where each project's are, and so serves one search only.
type Survey struct {
	store    *Store
	projects sync.Map // by root
}

// Survey returns a new one.
func (s *Store) Survey() *Survey { return &Survey{store: s} }

// Files returns the paths of the files in which Gemini CLI may have a session.
func (s *Survey) Files(summary session.Summary) []string {
	if !summary.Imported || !session.ValidID(summary.ID) {
		return nil
	}
	p, known := s.projects.Load(summary.Project)
	if !known {
		p = s.store.projectAt(summary.Project)
		s.projects.Store(summary.Project, p)
	}
	paths, _ := s.store.files(p.(project), idMark(summary.ID), bulkTolerance)
	return paths
}

// Version returns the [session.Note.Merged] of a log that has caught up with the files.
func (*Survey) Version(paths []string) string { return versionOf(paths) }

// Tangled reports whether lines may hold a rewind or a compression, either of
// which changes what other lines mean.
func (*Survey) Tangled(lines []byte) bool {
	return bytes.Contains(lines, []byte(rewindKey)) || bytes.Contains(lines, []byte(acknowledgement))
}

// Sketch returns a session's transcript, in which only the messages of some lines are sure to have their content.
func (*Survey) Sketch(id string, paths []string, lines [][]byte) ([]*session.Record, error) {
	var picked picks
	for _, line := range lines {
		picked.add(line)
	}
	buffer := sketchBuffers.Get().(*bytes.Buffer)
	defer sketchBuffers.Put(buffer)
	var siblings []*transcript
	for _, path := range paths {
		if _, err := readInto(buffer, path); err != nil {
			return nil, err
		}
		if t := sketch(path, buffer.Bytes(), &picked); t.id == id && !t.subagent {
			siblings = append(siblings, t)
		}
	}
	if len(siblings) == 0 {
		return nil, session.ErrNotFound
	}
	return union(siblings).records(), nil
}

var sketchBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Records returns what a line adds to the transcript, or nil if that depends on other lines.
func (*Survey) Records(line []byte) []*session.Record {
	m := new(message)
	if jsonx.Unmarshal(line, m) != nil || !wanted(m) {
		return nil
	}
	return (&transcript{messages: []*message{m}}).records()
}
