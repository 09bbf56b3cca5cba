package session

import (
	"maps"

	"pollux/internal/llm"
)

// Usage returns the tokens of every request by model id, rewound turns included.
func (c *Conversation) Usage() map[string]llm.Usage {
	var t tally
	for _, r := range c.all {
		t.add(r)
	}
	return t.byModel()
}

// tally adds up the tokens of a log's records.
type tally struct {
	usage   map[string]llm.Usage
	counted map[uint64]bool // a redo appends messages again
}

func (t *tally) add(r *Record) {
	if t.usage == nil {
		t.usage, t.counted = map[string]llm.Usage{}, map[uint64]bool{}
	}
	if r.Note != nil && r.Note.Spent != nil {
		t.usage[r.Note.Spent.Model] = t.usage[r.Note.Spent.Model].Plus(r.Note.Spent.Usage)
	} else if r.Usage.Total() > 0 && !t.counted[digestOf(r.ID)] {
		t.counted[digestOf(r.ID)] = true
		t.usage[r.Model] = t.usage[r.Model].Plus(r.Usage)
	}
}

func (t *tally) byModel() map[string]llm.Usage {
	usage := map[string]llm.Usage{}
	maps.Copy(usage, t.usage)
	return usage
}
