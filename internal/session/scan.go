package session

import (
	"context"
	"errors"
)

// Scanner is a [Reader] that can pass a log's records on without holding them.
type Scanner interface {
	// Scan calls visit with each record in order, and stops at its error. The log
	// that it returns lacks them. It may have a draft, which may be one of them.
	// Before any call of visit, it may decline with [errors.ErrUnsupported].
	Scan(ctx context.Context, ref Ref, visit func(*Record) error) (*Log, error)
}

// Scan is [Scanner.Scan] for any store. One that cannot scan is read whole.
func Scan(ctx context.Context, store Reader, ref Ref, visit func(*Record) error) (*Log, error) {
	if scanner, ok := store.(Scanner); ok {
		if log, err := scanner.Scan(ctx, ref, visit); !errors.Is(err, errors.ErrUnsupported) {
			return log, err
		}
	}
	log, err := store.Read(ctx, ref)
	if err != nil {
		return nil, err
	}
	for _, r := range log.Records {
		if err := visit(r); err != nil {
			return nil, err
		}
	}
	log.Records = nil
	return log, nil
}

var errEnough = errors.New("no more records are wanted")

// scanEarlier visits what a recap stands for: the records that were not rewound,
// up to its compaction. If damage took that, it goes on to the end and returns false.
func (c *Conversation) scanEarlier(ctx context.Context, store Reader, visit func(*Record) error) (found bool, damage []Damage, err error) {
	ref, id := Ref{ID: c.Header.ID, Project: c.Header.Project}, c.live[len(c.base.Ending)-1].Note.Compaction.ID
	isEnd := func(r *Record) bool { return r.Note != nil && r.Note.Compaction != nil && r.Note.Compaction.ID == id }
	var live []step
	if c.base.Rewound {
		var t trail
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
	}
	var position uint32
	log, err := Scan(ctx, store, ref, func(r *Record) error {
		if position++; c.base.Rewound {
			if len(live) == 0 || live[0].position != position-1 {
				return nil
			}
			live = live[1:]
		}
		if found = found || isEnd(r); found {
			return nil // the scan goes on, for its report of damage
		}
		return visit(r)
	})
	if err != nil {
		return false, nil, err
	}
	return found, log.Damage, nil
}
