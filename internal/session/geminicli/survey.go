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

// Settled reports whether a line comes before all that its file's rewinds and compressions change.
func (*Survey) Settled(path string, line []byte) bool {
	var buffer bytes.Buffer
	if readInto(&buffer, path) != nil {
		return false
	}
	data := buffer.Bytes()
	return bytes.Contains(data[:min(beforeRewinds(data), beforeCompression(data))], line)
}

// Records returns what a line adds to the transcript, or nil if that depends on other lines.
func (*Survey) Records(line []byte) []*session.Record {
	m := new(message)
	if jsonx.Unmarshal(line, m) != nil || !wanted(m) {
		return nil
	}
	return (&transcript{messages: []*message{m}}).records()
}
