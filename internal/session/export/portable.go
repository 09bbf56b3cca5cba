// Package export writes a conversation for use outside its store.
package export

import "pollux/internal/session"

// Portable returns the records that make up the conversation itself. It leaves
// out rewound turns and all that belongs to one user or machine: modes, grants,
// directories, system prompts and the means to undo edits.
func Portable(c *session.Conversation) []*session.Record {
	var records []*session.Record
	for _, r := range c.Records() {
		switch note := r.Note; {
		case note == nil:
			message := *r
			message.Instructions = nil // the files of another machine
			records = append(records, &message)
		case note.Compaction != nil || note.Withheld != nil || note.Command != nil:
			kept := &session.Note{Compaction: note.Compaction, Withheld: note.Withheld, Command: note.Command}
			records = append(records, &session.Record{Time: r.Time, Note: kept})
		}
	}
	if title := session.CleanTitle(c.Settings.Title); title != "" {
		records = append(records, &session.Record{Note: &session.Note{Title: title}})
	}
	return records
}
