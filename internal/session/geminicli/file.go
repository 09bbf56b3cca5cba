package geminicli

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pollux/internal/session"
	"pollux/internal/session/export"
	"pollux/internal/wire/jsonx"
)

// ReadFile returns the conversation in a session file of Gemini CLI's, or in a
// log or export of ours, as the records of a new session. The file may come from
// anyone, so they hold nothing that gives the agent rights or changes files.
func ReadFile(path string) ([]*session.Record, []session.Damage, error) {
	var buffer bytes.Buffer
	if _, err := readInto(&buffer, path); err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %s", path, damageOf(path, err).Cause)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), buffer.Bytes())
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil, fmt.Errorf("%s is empty", path)
	}
	var log *session.Log
	if isOurs(data) {
		if log, err = session.DecodeLog(bytes.NewReader(data), int64(len(data)), path); err != nil {
			return nil, nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		if log.Header.Version > session.Version {
			return nil, nil, session.ErrNewer
		}
	} else {
		t := parse(path, data)
		log = &session.Log{Records: t.records(), Damage: t.damage}
	}
	records := export.Portable(session.NewConversation(log))
	if !slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID != "" }) {
		return nil, nil, fmt.Errorf("%s holds no conversation; a session file of Pollux or Gemini CLI has one JSON record a line, "+
			"or is one object with a list of messages", path)
	}
	return records, log.Damage, nil
}

// isOurs tells a log from the file that Gemini CLI makes of one, which keeps the
// fields of our header and adds its own.
func isOurs(data []byte) bool {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	header, ok := session.DecodeHeader(first)
	var theirs metadata
	return ok && header.Version > 0 && jsonx.Unmarshal(first, &theirs) == nil && theirs.LastUpdated == ""
}
