package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pollux/internal/session"
)

// ledger is one session's log, and the conversation that it adds up to from its last recap on.
type ledger struct {
	store session.Store
	ref   session.Ref

	// writing is held over calls to the store, which may be slow.
	writing sync.Mutex
	writer  session.Writer // set during a turn
	end     session.Position
	drafted string                // the id of a draft that is not yet a record
	whole   *session.Conversation // once a turn has needed it, until that ends

	// mu is never held over I/O, so front ends can always read.
	mu           sync.Mutex
	conversation *session.Conversation
}

func newLedger(store session.Store, log *session.Log, dir string) *ledger {
	ref := session.Ref{ID: log.Header.ID, Project: cmp.Or(log.Header.Project, dir)}
	return &ledger{store: store, ref: ref, end: log.End, conversation: session.NewConversation(log)}
}

func view[T any](l *ledger, of func(*session.Conversation) T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return of(l.conversation)
}

func (l *ledger) context() []*session.Record { return view(l, (*session.Conversation).Context) }

func (l *ledger) settings() session.Settings {
	return view(l, func(c *session.Conversation) session.Settings { return c.Settings })
}

func (l *ledger) turn() session.Turn {
	return view(l, func(c *session.Conversation) session.Turn { return c.Turn })
}

// acquire makes this the session's one writer, caught up with all others.
func (l *ledger) acquire(ctx context.Context) (session.Writer, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.writer != nil {
		return nil, session.ErrBusy
	}
	err := l.lock(ctx)
	return l.writer, err
}

func (l *ledger) release() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.unlock()
}

// append saves records during a turn.
func (l *ledger) append(records ...*session.Record) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.write(records...)
}

func (l *ledger) draft(piece *session.Record) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.drafted = piece.ID
	return unsaved(l.writer.Draft(piece))
}

// annotate durably saves a note, in a turn or outside one.
func (l *ledger) annotate(ctx context.Context, note session.Note) (err error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.writer == nil {
		if err := l.lock(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, l.unlock()) }()
	}
	if err := l.write(session.NewNote(note)); err != nil {
		return err
	}
	return unsaved(l.writer.Sync())
}

// lock, unlock and write need l.writing.
func (l *ledger) lock(ctx context.Context) error {
	writer, log, err := l.store.Lock(ctx, l.ref, l.end)
	if err != nil {
		return err
	}
	if log != nil {
		caughtUp := session.NewConversation(log)
		l.mu.Lock()
		l.conversation = caughtUp
		l.mu.Unlock()
	}
	l.writer = writer
	return nil
}

func (l *ledger) unlock() error {
	writer := l.writer
	l.writer, l.whole, l.drafted, l.end = nil, nil, "", writer.End()
	return unsaved(writer.Close())
}

func (l *ledger) write(records ...*session.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := l.writer.Append(records...); err != nil {
		return unsaved(err)
	}
	if slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID == l.drafted }) {
		l.drafted = ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conversation.Add(records...)
	if l.whole != nil {
		l.whole.Add(records...)
	}
	return nil
}

// rewind abandons a prompt and all that follows it, however long ago that was.
func (l *ledger) rewind(ctx context.Context, prompt string, notes ...*session.Record) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	whole, err := l.readWhole(ctx)
	if err != nil {
		return err
	}
	records := append([]*session.Record{whole.NewRewind(prompt)}, notes...)
	held := l.Held()
	if held.Add(records...); held.Outrun() {
		l.replace(whole)
	}
	return l.write(records...)
}

// Whole returns the conversation with all of its past, which may take reading the whole log.
func (l *ledger) Whole(ctx context.Context) (*session.Conversation, error) {
	if held := l.Held(); held.Whole() {
		return held, nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.readWhole(ctx)
}

// readWhole needs l.writing.
func (l *ledger) readWhole(ctx context.Context) (*session.Conversation, error) {
	if held := l.Held(); held.Whole() {
		return held, nil
	} else if l.whole != nil {
		return l.whole.Snapshot(), nil
	}
	log, err := l.store.Read(ctx, l.ref)
	if err != nil {
		return nil, err
	}
	whole := session.NewConversation(log)
	if l.writer != nil && log.End == l.writer.End() {
		l.whole = whole.Snapshot()
	}
	return whole, nil
}

// Held returns the conversation as far as it is in memory.
func (l *ledger) Held() *session.Conversation { return view(l, (*session.Conversation).Snapshot) }

// recap saves later turns from reading what this one has dropped, and frees its
// memory. Nothing depends on it, so it is not synced and a failure is no matter.
func (l *ledger) recap() {
	l.writing.Lock()
	defer l.writing.Unlock()
	held := l.Held()
	record := held.Recap()
	if record == nil || l.drafted != "" { // a reader that started at the recap would miss the draft
		return
	}
	if open, restoring := unsettled(held.Written()); len(open)+len(restoring) == 0 && l.writer.Append(record) == nil {
		l.replace(session.NewConversation(&session.Log{Header: held.Header, Recap: record.Recap}))
	}
}

// replace puts another form of the same conversation in its place.
func (l *ledger) replace(c *session.Conversation) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*l.conversation = *c
}

var errUnsaved = errors.New("the session could not be saved")

func unsaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errUnsaved, err)
}
