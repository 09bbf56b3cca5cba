package session

import (
	"cmp"
	"context"
)

// scanBehindRecap visits a conversation's records from the start, for as long as
// it takes the store to supply what a recap left out, and returns the rest.
func (c *Conversation) scanBehindRecap(ctx context.Context, store Reader, visit func(*Record) error) (rest []*Record, damage []Damage, err error) {
	rest = c.live
	if n := len(c.base.Ending); n > 0 {
		var found bool
		if found, damage, err = c.scanEarlier(ctx, store, visit); err != nil || !found {
			return nil, damage, err
		}
		rest = rest[n-1:]
	}
	rest, again, err := c.scanForDiffs(ctx, store, rest, visit)
	if damage == nil {
		damage = again
	}
	return rest, damage, err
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
