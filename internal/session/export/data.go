package export

import (
	"errors"
	"io"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/llm"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// Data is a conversation for programs to read as JSON.
type Data struct {
	ID        string               `json:"id"`
	Project   string               `json:"project"`
	Title     string               `json:"title"`
	Started   time.Time            `json:"started"`
	Imported  bool                 `json:"imported"`
	Recovered bool                 `json:"recovered"`
	Usage     map[string]llm.Usage `json:"usage"` // by model
	Entries   entryList            `json:"entries"`
}

// Entry is one step of a transcript.
type Entry struct {
	Source string       `json:"source"` // "user", "agent", "thought", "tool", "compaction" or "ending"
	Turn   int          `json:"turn"`
	Time   time.Time    `json:"time,omitzero"`   // of a prompt
	Text   string       `json:"text"`            // for a tool, the output that was shown
	Steers bool         `json:"steers,omitzero"` // a prompt joined a running turn
	Stop   session.Stop `json:"stop,omitzero"`

	Subagent  string         `json:"subagent,omitzero"`
	Tool      string         `json:"tool,omitzero"`
	Title     string         `json:"title,omitzero"`
	Arguments jsonx.Raw      `json:"arguments,omitzero"`
	Status    session.Status `json:"status,omitzero"`
	Diffs     []session.Diff `json:"diffs,omitempty"`
}

// JSON writes what the other formats show, as [Data].
func (s *Source) JSON(w io.Writer) error {
	h := s.Header
	data := Data{h.ID, h.Project, s.title(), h.Started, h.Imported, h.Recovered, s.Usage(), s.dataEntries}
	if err := json.MarshalWrite(w, data, jsonx.Options(), json.Deterministic(true), jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return errors.Join(s.err, err)
}

// entryList is encoded as it is read.
type entryList iter.Seq[Entry]

func (list entryList) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for entry := range list {
		if err := json.MarshalEncode(out, entry); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndArray)
}

func (s *Source) dataEntries(yield func(Entry) bool) {
	turn := 0
	for step := range s.entries() {
		var entry Entry
		switch e := step.(type) {
		case prompt:
			entry, turn = Entry{Source: "user", Time: e.Time, Text: e.text(), Steers: e.Steers}, max(turn, e.turn)
		case continuation:
			continue
		case session.Text:
			if entry = (Entry{Source: "agent", Text: e.Text}); e.Thought {
				entry.Source = "thought"
			}
		case *call:
			entry = Entry{Source: "tool", Text: e.Output, Tool: e.CallStarted.Name, Title: e.Title, Arguments: e.Args, Status: e.Status, Diffs: e.Diffs, Subagent: e.subagent}
		case session.Compacted:
			entry = Entry{Source: "compaction", Text: e.Summary}
		case session.Ended:
			entry = Entry{Source: "ending", Text: e.Reason, Stop: e.Stop}
		}
		if entry.Turn = turn; !yield(entry) {
			return
		}
	}
}
