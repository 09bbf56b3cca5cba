package session

// ForcedRecap is [Conversation.Recap], however little it saves, with room for one small diff.
func (c *Conversation) ForcedRecap() *Record { return &Record{Recap: c.recap(200)} }
