package session

import (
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
