package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"pollux/internal/session"
)

// ledger is one session's log, and the conversation that it adds up to.
type ledger struct {
	store session.Store
	ref   session.Ref

	// writing is held over calls to the store, which may be slow.
	writing sync.Mutex
	writer  session.Writer // set during a turn
	end     session.Position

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
	l.writer, l.end = nil, writer.End()
	return unsaved(writer.Close())
}

func (l *ledger) write(records ...*session.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := l.writer.Append(records...); err != nil {
		return unsaved(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conversation.Add(records...)
	return nil
}

var errUnsaved = errors.New("the session could not be saved")

func unsaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errUnsaved, err)
}
