package session

import (
	"cmp"
	"slices"

	"pollux/internal/llm"
)

// Conversation is the state that a log's records add up to. It is not safe
// for concurrent use.
type Conversation struct {
	Header Header
	// Settings are the latest of each kind. A rewind does not take them back.
	Settings Settings

	// Turn is the state of the latest turn.
	Turn Turn

	all     []*Record
	live    []*Record // all but those rewound
	history *history  // built when first needed
}

// Settings are the user's choices for a session. Empty means the default.
type Settings struct {
	Title, Mode, Model, Thinking string
	Scope                        Scope
	Grants                       []string
	Servers                      map[string]Server // by the model's name
}

// NewConversation folds a log.
func NewConversation(log *Log) *Conversation {
	c := &Conversation{Header: log.Header}
	c.Add(log.Records...)
	return c
}

// Add takes in records that were appended to the log.
func (c *Conversation) Add(records ...*Record) {
	c.all = append(c.all, records...)
	for _, r := range records {
		if r.RewindTo != "" {
			if i := indexOf(c.live, r.RewindTo); i >= 0 {
				c.live, c.history = slices.Clone(c.live[:i]), nil
				c.Turn = Turn{}
			}
			continue
		}
		c.live = append(c.live, r)
		c.Turn.add(r)
		c.Settings.Title = cmp.Or(r.Title, c.Settings.Title)
		switch {
		case r.isMessage() && c.history != nil:
			c.history.add(r)
		case r.Note != nil:
			c.Settings.apply(r.Note)
			if r.Note.Compaction != nil || r.Note.Withheld != nil || r.Note.Prefix != nil {
				c.history = nil
			}
		}
	}
}

func (s *Settings) apply(note *Note) {
	s.Title = cmp.Or(note.Title, s.Title)
	s.Mode = cmp.Or(note.Mode, s.Mode)
	s.Model = cmp.Or(note.Model, s.Model)
	s.Thinking = cmp.Or(note.Thinking, s.Thinking)
	s.Grants = append(s.Grants, note.Grants...)
	if note.Revoked != nil {
		s.Grants = slices.DeleteFunc(slices.Clone(s.Grants), func(grant string) bool { return slices.Contains(note.Revoked, grant) })
	}
	if note.Server != nil {
		if s.Servers == nil {
			s.Servers = map[string]Server{}
		}
		s.Servers[note.Server.Model] = *note.Server
	}
	if note.Scope != nil {
		s.Scope = *note.Scope
	}
}

// Records returns the records that were not rewound.
func (c *Conversation) Records() []*Record { return slices.Clip(c.live) }

// Prompts returns the prompts that were not rewound. The nth starts turn n+1.
func (c *Conversation) Prompts() []*Record {
	var prompts []*Record
	for _, r := range c.live {
		if r.StartsTurn() {
			prompts = append(prompts, r)
		}
	}
	return prompts
}

// Title returns the title that a listing gives, or "" before the first prompt.
func (c *Conversation) Title() string {
	if i := slices.IndexFunc(c.all, (*Record).IsPrompt); i >= 0 && c.Settings.Title == "" {
		return TitleOf(c.all[i])
	}
	return c.Settings.Title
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

// Usage returns the tokens of every request by model id, rewound turns included.
func (c *Conversation) Usage() map[string]llm.Usage {
	usage, counted := map[string]llm.Usage{}, map[string]bool{}
	for _, r := range c.all {
		if r.Note != nil && r.Note.Spent != nil {
			usage[r.Note.Spent.Model] = usage[r.Note.Spent.Model].Plus(r.Note.Spent.Usage)
		} else if r.Usage.Total() > 0 && !counted[r.ID] { // a redo appends messages again
			counted[r.ID] = true
			usage[r.Model] = usage[r.Model].Plus(r.Usage)
		}
	}
	return usage
}

// Keyed returns the id of the input that a client gave this key, or "".
func (c *Conversation) Keyed(key string) string {
	for _, r := range slices.Backward(c.all) {
		if r.Key == key {
			return r.ID
		} else if r.Note != nil && r.Note.Accepted != nil && r.Note.Accepted.Key == key {
			return r.Note.Accepted.ID
		}
	}
	return ""
}

func (n *Note) inputID() string {
	switch {
	case n.Accepted != nil:
		return n.Accepted.ID
	case n.Command != nil:
		return n.Command.ID
	}
	return ""
}

// indexOf finds a message, or the input that it came from.
func indexOf(records []*Record, id string) int {
	return slices.IndexFunc(records, func(r *Record) bool {
		return r.ID == id || r.Note != nil && r.Note.inputID() == id
	})
}
