package export

import "pollux/internal/session"

// Portable returns the records that make up the conversation itself. It leaves
// out rewound turns and all that belongs to one user or machine: modes, grants,
// directories, system prompts and the means to undo edits.
func Portable(c *session.Conversation) []*session.Record {
	return append(portable(c.Records()), titleNote(c.Settings)...)
}

func portable(all []*session.Record) (records []*session.Record) {
	for _, r := range all {
		switch note := r.Note; {
		case note == nil && r.Told == nil:
			message := *r
			message.Instructions, message.Saw = nil, nil // the files of another machine
			message.Begins, message.Key = false, ""      // only the original may finish a turn
			records = append(records, &message)
		case note == nil:
		case note.Compaction != nil || note.Withheld != nil || note.Command != nil || note.Rewritten != nil || note.Ended != nil && note.Ended.Stop != session.EndTurn:
			kept := &session.Note{Compaction: note.Compaction, Withheld: note.Withheld, Command: note.Command, Rewritten: note.Rewritten, Ended: note.Ended}
			records = append(records, &session.Record{Time: r.Time, Note: kept})
		}
	}
	return records
}

func titleNote(settings session.Settings) []*session.Record {
	if title := session.CleanTitle(settings.Title); title != "" {
		return []*session.Record{{Note: &session.Note{Title: title}}}
	}
	return nil
}
