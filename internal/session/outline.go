package session

import (
	"cmp"
	"context"
	"errors"

	"pollux/internal/llm"
)

// Outline is a stored conversation of which only a few bytes a record are in memory.
type Outline struct {
	*Log     // without its records, but for a draft
	Settings Settings
	Turn     Turn

	store Reader
	ref   Ref
	trail trail
	tally tally
}

// ReadOutline reads a log once.
func ReadOutline(ctx context.Context, store Reader, ref Ref) (*Outline, error) {
	o := &Outline{store: store, ref: ref}
	log, err := Scan(ctx, store, ref, func(r *Record) error {
		before := len(o.trail.steps)
		if kept, _ := o.trail.add(r); kept < before {
			o.Turn = Turn{}
		}
		o.Turn.add(r)
		o.Settings.add(r)
		o.tally.add(r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if o.Log = log; len(log.Records) > 0 && o.trail.find(log.Records[0].ID) >= 0 {
		log.Records = nil // the draft has become a record
	}
	return o, nil
}

// Usage is [Conversation.Usage].
func (o *Outline) Usage() map[string]llm.Usage { return o.tally.byModel() }

// ErrEnough, from a visit, ends a scan early.
var ErrEnough = errors.New("no more records are wanted")

// Each reads the log again and visits the records that were not rewound, without those added since.
func (o *Outline) Each(ctx context.Context, visit func(*Record) error) error {
	if _, err := Scan(ctx, o.store, o.ref, only(o.trail.steps, visit)); err != nil {
		return err
	}
	for _, draft := range o.Records {
		if err := visit(draft); err != nil {
			return err
		}
	}
	return nil
}

// only passes on those of a log's records that steps stand for.
func only(steps []step, visit func(*Record) error) func(*Record) error {
	var position uint32
	return func(r *Record) error {
		if position++; len(steps) == 0 || steps[0].position != position-1 {
			return nil
		}
		steps = steps[1:]
		return visit(r)
	}
}

// scanEarlier visits what a recap stands for: the records that were not rewound,
// up to its compaction. If damage took that, it goes on to the end and returns false.
func (c *Conversation) scanEarlier(ctx context.Context, store Reader, visit func(*Record) error) (found bool, damage []Damage, err error) {
	ref, id := Ref{ID: c.Header.ID, Project: c.Header.Project}, c.live[len(c.base.Ending)-1].Note.Compaction.ID
	isEnd := func(r *Record) bool { return r.Note != nil && r.Note.Compaction != nil && r.Note.Compaction.ID == id }
	untilEnd := func(r *Record) error {
		if found = found || isEnd(r); found {
			return nil // the scan goes on, for its report of damage
		}
		return visit(r)
	}
	if c.rewound {
		var t trail
		var live []step
		if _, err := Scan(ctx, store, ref, func(r *Record) error {
			if t.add(r); isEnd(r) { // the last counts, as a redo appends it again
				live = t.steps
			}
			return nil
		}); err != nil {
			return false, nil, err
		}
		if live == nil {
			live = t.steps
		}
		untilEnd = only(live, untilEnd)
	}
	log, err := Scan(ctx, store, ref, untilEnd)
	if err != nil {
		return false, nil, err
	}
	return found, log.Damage, nil
}

// scanForDiffs visits records with the log's own in the place of those whose diffs
// a recap left out. It returns the rest, from the first that damage has taken.
func (c *Conversation) scanForDiffs(ctx context.Context, store Reader, records []*Record, visit func(*Record) error) (rest []*Record, damage []Damage, err error) {
	wanted := map[string]bool{}
	lacksDiffs := func(r *Record) bool { return r.Outcome != nil && r.Outcome.DiffsEarlier }
	for _, r := range records {
		if lacksDiffs(r) {
			wanted[r.ID] = true
		}
	}
	if len(wanted) == 0 {
		return records, nil, nil
	}
	found := map[string]*Record{}
	log, err := Scan(ctx, store, Ref{ID: c.Header.ID, Project: c.Header.Project}, func(original *Record) error {
		if !wanted[original.ID] {
			return nil
		}
		found[original.ID] = original
		for ; len(records) > 0 && (!lacksDiffs(records[0]) || found[records[0].ID] != nil); records = records[1:] {
			if err := visit(cmp.Or(found[records[0].ID], records[0])); err != nil {
				return err
			}
			delete(found, records[0].ID)
			delete(wanted, records[0].ID) // a redo appends it again
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	for _, r := range records {
		rest = append(rest, cmp.Or(found[r.ID], r))
	}
	return rest, log.Damage, nil
}
