package session

// ForcedRecap is [Conversation.Recap], however little it saves.
func (c *Conversation) ForcedRecap() *Record { return &Record{Recap: c.recap()} }
