package session

import (
	"bytes"
	"cmp"
	"context"
	"errors"
)

// ErrDiverged says that two copies of a session cannot be made one.
var ErrDiverged = errors.New("the two stores hold different conversations under this id; delete the one that you do not want")

// Copied says what [Copy] did.
type Copied struct {
	Created  bool
	Appended int      // records added to a copy that was there
	Damage   []Damage // lines of the source that were left behind
}

// Copy makes to hold all that from has of a session. It only ever creates and
// appends, so it is safe to interrupt and to repeat, in either direction.
func Copy(ctx context.Context, from, to Store, ref Ref) (Copied, error) {
	source, err := readSettled(ctx, from, ref)
	if err != nil {
		return Copied{}, err
	}
	if source.Header.Version > Version {
		return Copied{}, ErrNewer
	}
	copied := Copied{Damage: source.Damage}
	target, err := to.Read(ctx, ref)
	if errors.Is(err, ErrNotFound) {
		if err = ShareBlobs(ctx, from, ref.ID, to, ref.ID); err == nil {
			_, err = to.Create(ctx, source.Header, source.Records...)
		}
		copied.Created = err == nil
		return copied, err
	} else if err != nil {
		return copied, err
	}
	// A copy that lacks nothing is not locked, as it may be in use.
	missing, err := lacking(target, source)
	if len(missing) == 0 {
		return copied, err
	}
	if err := ShareBlobs(ctx, from, ref.ID, to, ref.ID); err != nil {
		return copied, err
	}
	w, changed, err := to.Lock(ctx, ref, target.End)
	if err != nil {
		return copied, err
	}
	defer w.Close()
	if changed != nil {
		if target, err = to.Read(ctx, ref); err != nil {
			return copied, err
		}
	}
	if missing, err = lacking(target, source); err == nil {
		err = cmp.Or(w.Append(missing...), w.Sync())
	}
	if err == nil {
		copied.Appended = len(missing)
	}
	return copied, err
}

// lacking returns the records of source that follow the end of target.
func lacking(target, source *Log) ([]*Record, error) {
	shared := min(len(source.Records), len(target.Records))
	for i := range shared {
		ours, oursErr := AppendLines(nil, source.Records[i])
		theirs, theirsErr := AppendLines(nil, target.Records[i])
		if err := cmp.Or(oursErr, theirsErr); err != nil || !bytes.Equal(ours, theirs) {
			return nil, cmp.Or(err, ErrDiverged)
		}
	}
	return source.Records[shared:], nil
}

// readSettled returns a log without a draft, whose final text could differ
// from a copy's. A live writer's draft makes it busy, and a dead one's is appended.
func readSettled(ctx context.Context, store Store, ref Ref) (*Log, error) {
	log, err := store.Read(ctx, ref)
	if err != nil || log.End != Unknown {
		return log, err
	}
	w, _, err := store.Lock(ctx, ref, Unknown)
	if err != nil {
		return nil, err
	}
	log, err = store.Read(ctx, ref)
	return log, cmp.Or(err, w.Sync(), w.Close())
}
