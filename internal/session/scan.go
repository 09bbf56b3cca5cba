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
