package export

import (
	"time"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// Data is a conversation for programs to read as JSON.
type Data struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Title     string    `json:"title"`
	Started   time.Time `json:"started"`
	Imported  bool      `json:"imported"`
	Recovered bool      `json:"recovered"`
	Entries   []Entry   `json:"entries"`
}

// Entry is one step of a transcript.
type Entry struct {
	Source string    `json:"source"` // "user", "agent", "thought", "tool" or "compaction"
	Turn   int       `json:"turn"`
	Time   time.Time `json:"time,omitzero"` // of a prompt
	Text   string    `json:"text"`          // for a tool, the output that was shown

	Tool      string         `json:"tool,omitzero"`
	Title     string         `json:"title,omitzero"`
	Arguments jsonx.Raw      `json:"arguments,omitzero"`
	Status    session.Status `json:"status,omitzero"`
	Diffs     []session.Diff `json:"diffs,omitempty"`
}

// DataOf returns what the other formats show.
func DataOf(c *session.Conversation) Data {
	h := c.Header
	data := Data{ID: h.ID, Project: h.Project, Title: title(c), Started: h.Started, Imported: h.Imported, Recovered: h.Recovered}
	numbers, turn := turns(c), 0
	for _, step := range entries(c) {
		var entry Entry
		switch e := step.(type) {
		case session.Prompt:
			entry, turn = Entry{Source: "user", Time: e.Time, Text: promptText(e)}, max(turn, numbers[e.ID])
		case session.Text:
			if entry = (Entry{Source: "agent", Text: e.Text}); e.Thought {
				entry.Source = "thought"
			}
		case *call:
			entry = Entry{Source: "tool", Text: e.Output, Tool: e.CallStarted.Name, Title: e.Title, Arguments: e.Args, Status: e.Status, Diffs: e.Diffs}
		case session.Compacted:
			entry = Entry{Source: "compaction", Text: e.Summary}
		}
		entry.Turn = turn
		data.Entries = append(data.Entries, entry)
	}
	return data
}
