package session

import (
	"cmp"
	"maps"
	"slices"
)

// Conversation is the state that a log's records add up to. If the log was read
// from a [Recap] on, it has only what turns need; see [Conversation.Whole]. It is
// not safe for concurrent use.
type Conversation struct {
	Header Header
	// Settings are the latest of each kind. A rewind does not take them back.
	Settings Settings

	// Turn is the state of the latest turn.
	Turn Turn

	base    *Recap // empty for a whole log
	all     []*Record
	live    []*Record // all but those rewound
	trail   trail     // of live
	history *history  // built when first needed
	size    int       // of all that was read, about
	room    int       // see [Recap.Room]
	// diffsSize is how much of what was added to base is diffs.
	diffsSize int

	partial, rewound, outrun bool
}

// Settings are the user's choices for a session. Empty means the default.
type Settings struct {
	Title    string            `json:"title,omitzero"`
	Mode     string            `json:"mode,omitzero"`
	Model    string            `json:"model,omitzero"`
	Thinking string            `json:"thinking,omitzero"`
	Scope    Scope             `json:"scope,omitzero"`
	Grants   []string          `json:"grants,omitempty"`
	Servers  map[string]Server `json:"servers,omitempty"` // by the model's name
	Merged   string            `json:"merged,omitzero"`   // see [Note]
}

// NewConversation folds a log.
func NewConversation(log *Log) *Conversation {
	c := &Conversation{Header: log.Header, base: new(Recap), room: -log.RecapBytes}
	if recap := log.Recap; recap != nil {
		c.base, c.partial, c.rewound, c.size, c.room = recap, true, recap.Rewound, recap.size(), recap.Room
		c.Settings, c.Turn = recap.Settings, recap.Turn
		c.all, c.live = slices.Clip(recap.Files), slices.Concat(recap.Ending, recap.Records)
		for _, r := range c.live {
			c.trail.add(r)
		}
	}
	c.live, c.trail.steps = slices.Grow(c.live, len(log.Records)), slices.Grow(c.trail.steps, len(log.Records))
	c.Add(log.Records...)
	return c
}

// Whole reports whether the conversation has all of its log. Only then does it
// answer for the past: its usage, every prompt, all changes to files, a fork.
func (c *Conversation) Whole() bool { return !c.partial }

// Outrun reports whether a rewind went back further than the conversation's
// recap can follow. It is then of no use, and the whole log has to be read.
func (c *Conversation) Outrun() bool { return c.outrun }

// Snapshot returns a copy that shares no later change with the conversation.
func (c *Conversation) Snapshot() *Conversation {
	copied := *c
	copied.all, copied.live, copied.trail.steps = slices.Clip(c.all), slices.Clip(c.live), slices.Clip(c.trail.steps)
	copied.history = nil
	return &copied
}

// Add takes in records that were appended to the log.
func (c *Conversation) Add(records ...*Record) {
	c.all = append(c.all, records...)
	for _, r := range records {
		size := r.size()
		c.size, c.room, c.diffsSize = c.size+size, c.room+size, c.diffsSize+r.diffsSize()
		kept, found := c.trail.add(r)
		if c.outrun = c.outrun || c.partial && (!found || kept < len(c.base.Ending)); c.outrun {
			return
		}
		if kept < len(c.live) {
			c.live, c.history, c.Turn, c.rewound = slices.Clip(c.live[:kept]), nil, Turn{}, true
		}
		if r.RewindTo != "" {
			continue
		}
		c.live = append(c.live, r)
		c.Turn.add(r)
		c.Settings.add(r)
		if note := r.Note; note != nil && (note.Compaction != nil || note.Withheld != nil || note.Prefix != nil) {
			c.history = nil
		} else if r.isMessage() && c.history != nil {
			c.history.add(r)
		}
	}
}

// add replaces the slices and maps that it changes, since copies share them.
func (s *Settings) add(r *Record) {
	note := r.Note
	if s.Title = cmp.Or(r.GivenTitle(), s.Title); note == nil {
		return
	}
	s.Mode = cmp.Or(note.Mode, s.Mode)
	s.Model = cmp.Or(note.Model, s.Model)
	s.Thinking = cmp.Or(note.Thinking, s.Thinking)
	s.Merged = cmp.Or(note.Merged, s.Merged)
	s.Grants = append(slices.Clip(s.Grants), note.Grants...)
	if note.Revoked != nil {
		s.Grants = slices.DeleteFunc(slices.Clone(s.Grants), func(grant string) bool { return slices.Contains(note.Revoked, grant) })
	}
	if note.Server != nil {
		servers := map[string]Server{}
		maps.Copy(servers, s.Servers)
		servers[note.Server.Model], s.Servers = *note.Server, servers
	}
	if note.Scope != nil {
		s.Scope = *note.Scope
	}
}

// Records returns the records that were not rewound. Of those before the latest
// compaction, a conversation that is not whole has only [Recap.Ending].
func (c *Conversation) Records() []*Record { return slices.Clip(c.live) }

// Prompts returns the prompts among the records. In a whole conversation, the nth starts turn n+1.
func (c *Conversation) Prompts() []*Record { return promptsOf(c.live) }

// EarlierPrompts returns how many prompts come before the records.
func (c *Conversation) EarlierPrompts() int { return c.base.Prompts }

func promptsOf(records []*Record) (prompts []*Record) {
	for _, r := range records {
		if r.StartsTurn() {
			prompts = append(prompts, r)
		}
	}
	return prompts
}

// Title returns the title that a listing gives, or "" before the first prompt.
func (c *Conversation) Title() string { return cmp.Or(c.Settings.Title, c.firstTitle()) }

func (c *Conversation) firstTitle() string {
	if i := slices.IndexFunc(c.all, (*Record).IsPrompt); i >= 0 && c.base.Title == "" {
		return TitleOf(c.all[i])
	}
	return c.base.Title
}

// Fork returns a new session that holds the first turns of this one, or all of
// them if turns is 0. Its mode and approvals start afresh.
func (c *Conversation) Fork(project string, turns int) *Log {
	fork := &Log{Header: NewHeader("", project)}
	fork.Header.ForkedFrom = c.Header.ID
	end := len(c.all)
	if prompts := c.Prompts(); turns > 0 && turns < len(prompts) {
		end = indexOf(c.all, prompts[turns].ID)
	}
	// Rewound records come too: their changes to files may still stand.
	for _, r := range c.all[:end] {
		if r.Note != nil && r.Note.Scope != nil && r.Note.Scope.Dir != "" {
			moved := NewNote(*r.Note) // a fork works where it was made
			moved.Note.Scope = new(*r.Note.Scope)
			moved.Note.Scope.Dir, r = "", moved
		}
		if r.Note == nil || r.Note.Mode == "" && r.Note.Grants == nil {
			fork.Records = append(fork.Records, r)
		}
	}
	if NewConversation(fork).Turn.Open {
		// Only the original may finish it, or its commands would run twice.
		fork.Records = append(fork.Records, NewNote(Note{Ended: &Ended{Stop: Cancelled}}))
	}
	return fork
}

// Keyed returns the id of the input that a client gave this key, or "".
func (c *Conversation) Keyed(key string) string {
	for _, r := range slices.Backward(c.all) {
		if r.InputKey() == key {
			return r.InputID()
		}
	}
	return c.base.keyed(key)
}

// InputKey returns the key that a client gave a prompt, or the input that a note is about.
func (r *Record) InputKey() string {
	switch {
	case r.Note != nil && r.Note.Accepted != nil:
		return r.Note.Accepted.Key
	case r.Note != nil && r.Note.Command != nil:
		return r.Note.Command.Key
	}
	return r.Key
}

// InputID returns the id of a message, or of the input that a note is about.
func (r *Record) InputID() string {
	switch {
	case r.Note != nil && r.Note.Accepted != nil:
		return r.Note.Accepted.ID
	case r.Note != nil && r.Note.Command != nil:
		return r.Note.Command.ID
	}
	return r.ID
}

// indexOf finds a message, or the input that it came from.
func indexOf(records []*Record, id string) int {
	return slices.IndexFunc(records, func(r *Record) bool { return r.InputID() == id })
}
