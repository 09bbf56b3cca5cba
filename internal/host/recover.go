package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"pollux/internal/agent"
	"pollux/internal/session"
)

const (
	// maxAttempts is how many times in a row a turn may be resumed by a process that then dies.
	maxAttempts = 5
	// probation is how long a turn that has been through two crashes runs before the next such is resumed.
	probation = 10 * time.Second
	// lastRetry bounds the waits for a store that is away, or that still holds a dead process's lock.
	lastRetry = time.Minute
)

// Recover resumes the turns in a shared host's register, and returns at once.
// The function that it returns waits for its work, which ends with [Host.Suspend].
func (h *Host) Recover() (wait func()) {
	var work sync.WaitGroup
	files, err := os.ReadDir(h.sharing.Register)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		h.sharing.Warn(fmt.Sprintf("interrupted turns cannot be finished: %v", err))
	}
	var suspects []string
	for _, file := range files {
		id, isEntry := strings.CutSuffix(file.Name(), entrySuffix)
		if !isEntry {
			continue
		}
		if e, _ := h.readEntry(id); e.Attempts > 1 { // damage is reported when it is resumed
			suspects = append(suspects, id)
		} else {
			h.resume(id, &work)
		}
	}
	// These go one at a time, so that the turn that causes the crashes takes the blame alone.
	work.Go(func() {
		for _, id := range suspects {
			select {
			case <-h.resume(id, &work):
			case <-time.After(probation):
			case <-h.life.Done():
				return
			}
		}
	})
	return work.Wait
}

// resume puts a session's turn ahead of any later operation, and closes the channel when it has ended.
func (h *Host) resume(id string, work *sync.WaitGroup) <-chan struct{} {
	client, results, ended := h.Connect(), make(chan error, 1), make(chan struct{})
	try := func() { client.Submit(id, resumption{}, func(_ Result, err error) { results <- err }) }
	try()
	work.Go(func() {
		defer close(ended)
		err := <-results
		for pause := 50 * time.Millisecond; errors.Is(err, errNotResumed) && pause < lastRetry; pause *= 2 {
			select {
			case <-time.After(pause):
			case <-h.life.Done():
				return
			}
			try()
			err = <-results
		}
		if err != nil && h.life.Err() == nil && !errors.Is(err, session.ErrBusy) {
			h.sharing.Warn(fmt.Sprintf("session %s: %v", id, err))
		}
	})
	return ended
}

var errNotResumed = errors.New("its turn could not be resumed")

// resumption finishes the turn that the register lists for a session.
type resumption struct{}

func (resumption) apply(k *call) {
	h := k.host
	l := h.find(k.id)
	e, err := h.readEntry(k.id)
	if err != nil || e.Key == "" || l != nil && l.hasTurn() {
		k.finish(Result{}, err)
		return
	}
	if err := h.attempt(k.ctx, k.id, e); err != nil {
		k.finish(Result{}, err)
		return
	}
	if l == nil {
		options := agent.Options{Dir: e.Dir, Directories: e.Directories, Mode: e.Mode, Servers: e.Servers, CanApprove: true, CanAsk: e.CanAsk}
		if l, err = (Open{How: Load, Options: options}).open(k); errors.Is(err, session.ErrNotFound) {
			k.finish(Result{}, os.Remove(e.path))
			return
		} else if err != nil {
			e.unattempt()
			k.finish(Result{}, fmt.Errorf("%w: %w", errNotResumed, err))
			return
		}
		h.replace(k.id, l)
	}
	// Another process may have had the session since an earlier try opened it.
	if stored, err := l.session.Latest(k.ctx); err != nil && !errors.Is(err, session.ErrNotFound) {
		e.unattempt()
		k.finish(Result{}, fmt.Errorf("%w: %w", errNotResumed, err))
	} else if err == nil && isOpen(stored, e.Key) {
		l.finish(k, e)
	} else {
		k.finish(Result{}, os.Remove(e.path))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watchIdle()
}

// attempt counts a try at finishing a turn, or ends a turn that has had too many.
func (h *Host) attempt(ctx context.Context, id string, e *entry) error {
	if e.Attempts < maxAttempts {
		e.Attempts++
		return e.save()
	}
	reason := fmt.Sprintf("the server died %d times while finishing this turn, and has given it up; send a new prompt to go on", e.Attempts)
	writer, log, err := h.Agent.Store.Lock(ctx, session.Ref{ID: id}, session.Unknown)
	if err == nil {
		if isOpen(session.NewConversation(log), e.Key) {
			err = writer.Append(session.NewNote(session.Note{Ended: &session.Ended{Stop: session.Errored, Reason: reason}}))
		}
		err = errors.Join(err, writer.Sync(), writer.Close())
	}
	if err != nil && !errors.Is(err, session.ErrNotFound) {
		return fmt.Errorf("%w: %w", errNotResumed, err)
	}
	return errors.Join(errors.New(reason), os.Remove(e.path))
}

// unattempt takes back a try that failed without a crash.
func (e *entry) unattempt() {
	if _, err := os.Stat(e.path); err == nil {
		e.Attempts--
		_ = e.save() // it would only be given up sooner
	}
}

// finish runs the rest of an entry's turn.
func (l *live) finish(k *call, e *entry) {
	l.awaitTurn()
	l.run(k, agent.Finish{}, e.Key, func(err error) error {
		e.unattempt()
		return fmt.Errorf("%w: %w", errNotResumed, err)
	})
}

// repeat answers a prompt that the log already has with the end of its turn, finishing that if need be.
func (l *live) repeat(k *call, result Result, key string) {
	log, err := l.host.Agent.Store.Read(k.ctx, session.Ref{ID: k.id})
	if err != nil {
		k.finish(result, err)
		return
	}
	l.mu.Lock()
	if m := l.members[k.Client]; m != nil {
		l.send(m, agent.Repeated{ID: l.session.Keyed(key)})
	}
	l.mu.Unlock()
	ended, open := endingOf(session.NewConversation(log).Records(), key)
	if result.Outcome.Ended = ended; ended.Stop == session.Errored {
		k.finish(result, errors.New(ended.Reason))
		return
	}
	// A turn that is not in the register is another process's.
	e, err := l.host.readEntry(k.id)
	if open && (e.Key != key || l.hasTurn()) {
		err = session.ErrBusy
	} else if open {
		if err = l.host.attempt(k.ctx, k.id, e); err == nil {
			l.finish(k, e)
			return
		}
	}
	k.finish(result, err)
}

func isOpen(c *session.Conversation, key string) bool {
	_, open := endingOf(c.Records(), key)
	return open
}

// endingOf returns how the turn that was given a key has ended, or that it has not.
func endingOf(records []*session.Record, key string) (ended session.Ended, open bool) {
	input := ""
	for _, r := range records {
		id := r.InputID()
		begins := r.Begins || r.Note != nil && r.Note.Accepted != nil && !r.Note.Accepted.Steers
		switch {
		case r.InputKey() == key:
			input = id
		case input == "":
		case r.Note != nil && r.Note.Ended != nil:
			return *r.Note.Ended, false
		case begins && id != input:
			return session.Ended{Stop: session.EndTurn}, false
		}
	}
	return session.Ended{Stop: session.EndTurn}, input != ""
}
