package agent

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"pollux/internal/guard/hook"
	"pollux/internal/session"
)

// recorder is a ledger for the length of a turn. Whatever it shows, it has saved first.
type recorder struct {
	*ledger
	client Client
	held   session.Writer

	syncing    sync.Mutex
	syncErr    error
	background sync.WaitGroup

	showing     sync.Mutex
	transcriber session.Transcriber
	showErr     error
}

// startRecording fails with [session.ErrBusy] while another turn runs.
func startRecording(ctx context.Context, l *ledger, client Client) (*recorder, error) {
	writer, err := l.acquire(ctx)
	return &recorder{ledger: l, client: client, held: writer}, err
}

// stop records how the turn ended, unless it is to be finished later, and frees the session.
func (r *recorder) stop(ended session.Ended, suspended bool) error {
	var err error
	if r.turn().Open && !suspended {
		err = r.append(&session.Record{Note: &session.Note{Ended: &ended}}) // the record before it has the time
	}
	// Calls that could not be answered in the log are still ended on screen.
	_ = r.show(r.transcriber.End()...)
	r.background.Wait()
	synced := r.sync()
	if synced == nil {
		r.recap()
	}
	released := r.release()
	return cmp.Or(err, synced, released)
}

// sync makes all that was appended durable. A failure stays, since a later
// sync may succeed without the data.
func (r *recorder) sync() error {
	r.syncing.Lock()
	defer r.syncing.Unlock()
	if r.syncErr == nil {
		r.syncErr = unsaved(r.held.Sync())
	}
	return r.syncErr
}

// syncAhead starts a sync that nothing waits for. The next one reports its failure.
func (r *recorder) syncAhead() { r.background.Go(func() { _ = r.sync() }) }

// commit saves a record and then shows it.
func (r *recorder) commit(record *session.Record) error {
	if err := r.append(record); err != nil {
		return err
	}
	// Whoever gave a key takes the event for a receipt.
	if record.InputKey() != "" {
		if err := r.sync(); err != nil {
			return err
		}
	}
	return r.show(r.events(record)...)
}

func (r *recorder) note(note session.Note) error { return r.commit(session.NewNote(note)) }

func (r *recorder) events(record *session.Record) []session.Event {
	r.showing.Lock()
	defer r.showing.Unlock()
	return r.transcriber.Events(record)
}

// show passes events to the client. Its first error stays, so a caller that
// cannot act on one may leave it to the next.
func (r *recorder) show(events ...session.Event) error {
	r.showing.Lock()
	defer r.showing.Unlock()
	for _, event := range events {
		if r.showErr == nil {
			r.showErr = r.client.Show(event)
		}
	}
	return r.showErr
}

func (r *recorder) warn(texts ...string) {
	for _, text := range texts {
		_ = r.show(Notice{Text: text, Warning: true})
	}
}

// tell shows what hooks have to say to the user.
func (r *recorder) tell(outcome hook.Outcome) hook.Outcome {
	r.warn(slices.Concat(outcome.Messages, outcome.Warnings)...)
	return outcome
}
