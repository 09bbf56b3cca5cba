package session

import (
	"hash/maphash"
	"slices"
)

// trail follows which of a log's records are not rewound, in 16 bytes for each.
type trail struct {
	steps []step
	added uint32
	// awaiting says that the model may speak next without a new prompt.
	awaiting bool
}

type step struct {
	id       uint64 // a digest of the message's or the input's
	position uint32 // among all the records that were added
	awaiting bool   // as it was before this record
	headless bool   // an answer whose prompt is missing
}

var digestSeed = maphash.MakeSeed()

func digestOf(id string) uint64 { return maphash.String(digestSeed, id) }

// Rewinds returns the id that r goes back to, if any. The note after a rewind
// repeats it, which has an effect only if damage took the rewind.
func (r *Record) Rewinds() string {
	if r.Note != nil && r.Note.Rewind != nil {
		return r.Note.Rewind.To
	}
	return r.RewindTo
}

// add takes the next record. It returns how many of the earlier steps remain,
// and false if the record is a rewind whose target it does not have.
func (t *trail) add(r *Record) (kept int, found bool) {
	kept, found = len(t.steps), true
	if target := r.Rewinds(); target != "" {
		if i := t.find(target); i >= 0 {
			kept = i
		} else if r.RewindTo != "" {
			kept, found = t.guess(r.Abandons), false
		}
	}
	if kept < len(t.steps) {
		t.steps, t.awaiting = slices.Clip(t.steps[:kept]), t.steps[kept].awaiting
	}
	if r.RewindTo == "" {
		t.steps = append(t.steps, step{digestOf(r.InputID()), t.added, t.awaiting, r.Type == TypeModel && !t.awaiting})
		if r.isMessage() {
			t.awaiting = r.Type == TypeUser || r.Usage.Total() == 0 || len(r.Calls) > 0
		}
	}
	t.added++
	return kept, found
}

func (t *trail) find(id string) int {
	digest := digestOf(id)
	return slices.IndexFunc(t.steps, func(s step) bool { return s.id == digest })
}

// guess returns where a rewind went back to, when damage took its target.
func (t *trail) guess(abandons []string) int {
	for _, id := range abandons {
		if i := t.find(id); i >= 0 {
			return i
		}
	}
	if abandons == nil { // as in the logs of Pollux 0.1
		for i, s := range slices.Backward(t.steps) {
			if s.headless {
				return i
			}
		}
	}
	return len(t.steps)
}

// witnesses is how many messages a rewind names. Any one of them shows where it went.
const witnesses = 8

// NewRewind returns the record that abandons a prompt and all that follows it.
func (c *Conversation) NewRewind(prompt string) *Record {
	rewind := &Record{RewindTo: prompt}
	if i := c.trail.find(prompt); i >= 0 {
		for _, r := range c.live[i:] {
			if id := r.InputID(); id != "" && len(rewind.Abandons) < witnesses && c.trail.find(id) >= i && !slices.Contains(rewind.Abandons, id) {
				rewind.Abandons = append(rewind.Abandons, id)
			}
		}
	}
	return rewind
}
