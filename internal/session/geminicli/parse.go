package geminicli

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// parse recovers the transcript in one file of either format.
func parse(path string, data []byte) *transcript {
	f := newFolder(path)
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if isDocument(data) {
		f.document(data, false)
		return f.finish()
	}
	for line := range bytes.Lines(data) {
		f.line(line)
	}
	return f.finish()
}

// isDocument reports whether data is one indented object, as before JSONL. The
// same object on one line reads as a header that has messages.
func isDocument(data []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	rest = bytes.TrimSpace(rest)
	return string(bytes.TrimSpace(first)) == "{" && bytes.HasPrefix(rest, []byte(`"`))
}

func (f *folder) line(line []byte) {
	f.lines++
	records, err := decodeLine(line)
	if err != nil {
		f.damaged(f.lines, err)
		f.gaps = append(f.gaps, gap{len(f.messages), string(line[:min(len(line), 100)])})
		f.afterHeader = f.afterHeader && len(records) > 0
	}
	for _, r := range records {
		if err != nil && r.Type == session.TypeUser && f.seen(r.ID) {
			continue // the end of a torn checkpoint, which may not rewrite a prompt
		}
		f.add(r)
	}
}

func (f *folder) damaged(line int, err error) {
	cause := err.Error()
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok || errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "a record is incomplete or is not JSON"
	}
	f.damage = append(f.damage, session.Damage{Location: f.path, Line: line, Cause: cause})
}

// decodeLine returns the whole records in a line. There can be some beside an
// error, because Gemini CLI appends straight onto a torn line.
func decodeLine(line []byte) ([]*record, error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil, nil
	}
	r := new(record)
	damage := jsonx.Unmarshal(line, r)
	if damage == nil {
		return []*record{r}, nil
	}
	var records []*record
	// A failed attempt may read the rest of the line, so their cost is capped.
	budget := 8 * len(line)
	for start := 1; start < len(line) && budget > 0; start++ {
		if line[start] != '{' || !startsRecord(line[start:]) {
			continue
		}
		dec := jsontext.NewDecoder(bytes.NewBuffer(line[start:]), jsonx.Options())
		_, err := dec.ReadValue()
		if err != nil {
			budget -= len(line) - start
		} else if r := new(record); jsonx.Unmarshal(line[start:], r) == nil {
			if first := new(record); jsonx.Unmarshal(line[:start], first) == nil {
				records = append(records, first) // it lost only its newline
			}
			return append(records, r), damage
		}
	}
	return nil, damage
}

func startsRecord(text []byte) bool {
	starts := [...]string{`{"id":`, `{"sessionId":`, `{"$set":`, `{"$patch":`, `{"$rewindTo":`}
	return slices.ContainsFunc(starts[:], func(start string) bool { return bytes.HasPrefix(text, []byte(start)) })
}

// document folds an indented file one message at a time, so that a file cut
// short while it was rewritten still gives its start. With skim it leaves out
// the messages after the first prompt.
func (f *folder) document(data []byte, skim bool) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsonx.Options())
	var whole struct {
		metadata
		Messages messageStream `json:"messages"`
	}
	whole.Messages = func(m *message) error {
		f.unlessSeen(m)
		if !skim || !f.begun() {
			return nil
		}
		// Only the list of messages can be the next to close at this depth.
		if _, rest, ok := bytes.Cut(data[dec.InputOffset():], []byte("\n  ]")); ok && bytes.Contains(data[:dec.InputOffset()], []byte("\n  \"messages\": [")) {
			data = append([]byte(`{"":0`), rest...)
			return errSkimmed
		}
		skim = false
		return nil
	}
	err := json.UnmarshalDecode(dec, &whole)
	if errors.Is(err, errSkimmed) {
		_ = jsonx.Unmarshal(data, &whole.metadata) // damage is for a full reading to report
	} else if err != nil {
		f.damaged(1+bytes.Count(data[:dec.InputOffset()], []byte("\n")), err)
	}
	f.header(&whole.metadata)
	if t := parseTime(whole.LastUpdated); !t.IsZero() {
		f.updated = t
	}
}

var errSkimmed = errors.New("skimmed")

// messageStream receives the elements of an array as they are decoded.
type messageStream func(*message) error

func (receive *messageStream) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return dec.SkipValue()
	}
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != ']' {
		m := new(message)
		if err = json.UnmarshalDecode(dec, m); err == nil {
			err = (*receive)(m)
		}
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}
