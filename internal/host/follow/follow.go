// Package follow joins a turn that another process runs. It learns of the turn
// from the log, which it only reads, and acts on it by requests to that process.
package follow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pollux/internal/agent"
	"pollux/internal/host"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// pause lies between two looks at the log.
const pause = 20 * time.Millisecond

// ErrNoTurn says that a session has never had a turn.
var ErrNoTurn = errors.New("the session has no turn")

// InterruptedError says that the process which ran a session's turn has gone.
type InterruptedError struct{ ID string }

func (e InterruptedError) Error() string {
	return "the turn was interrupted, and no process is running it; to carry it on: pollux --resume " + e.ID + " --finish"
}

// Turn is the latest turn of a session.
type Turn struct {
	// Earlier is the conversation before the turn.
	Earlier *session.Conversation
	// State is as it was when the turn was joined.
	State session.State
	// Model is the latest that the log names, if any.
	Model string

	relay  session.Relay
	ref    session.Ref
	id     string
	tail   session.Tail
	joined session.Growth // the turn so far
}

// Join finds a session's latest turn, which may have ended.
func Join(ctx context.Context, relay session.Relay, ref session.Ref) (*Turn, error) {
	t := &Turn{relay: relay, ref: ref, tail: relay.Tail(ref)}
	var records []*session.Record
	for {
		growth, err := t.tail.Next(ctx)
		if err != nil {
			return nil, err
		}
		if records, t.joined.Attended = append(records, growth.Records...), growth.Attended; growth.Draft != nil {
			t.joined.Draft = growth.Draft
		}
		// A process may have the session and be about to save its prompt.
		if t.State, _ = session.StateAfter(records...); t.State != "" || !growth.Attended {
			break
		}
		if err := sleep(ctx); err != nil {
			return nil, err
		}
	}
	if t.State != "" && !t.joined.Attended {
		t.State = session.StateInterrupted
	}
	whole := session.NewConversation(&session.Log{Header: session.Header{ID: ref.ID}, Records: records})
	records, t.Model = whole.Records(), whole.Settings.Model
	for _, r := range records {
		if r.Type == session.TypeModel && r.Model != "" {
			t.Model = r.Model
		}
	}
	if draft := t.joined.Draft; draft != nil && draft.Model != "" {
		t.Model = draft.Model
	}
	start, id := session.LatestTurn(records)
	if id == "" {
		return nil, ErrNoTurn
	}
	t.id, t.joined.Records = id, records[start:]
	t.Earlier = session.NewConversation(&session.Log{Header: whole.Header, Records: records[:start:start]})
	return t, nil
}

// SessionID returns the id of the turn's session.
func (t *Turn) SessionID() string { return t.ref.ID }

// Live reports whether a process was running the turn when it was joined.
func (t *Turn) Live() bool { return t.State == session.StateRunning || t.State == session.StateWaiting }

// Watch shows the turn from its start to its end, once. Unless asker is nil, it
// is put the turn's questions, while show may be called beside it. The end of
// ctx leaves the turn running.
func (t *Turn) Watch(ctx context.Context, show func(session.Event) error, asker Asker) (session.Ended, error) {
	log := newReader(t.relay, t.ref, t.tail, show)
	questions := &questions{turn: t, asker: asker, show: log.show}
	defer questions.withdraw()
	for growth, misses := t.joined, 0; ; {
		if log.read(ctx, growth); log.ended != nil || log.failure() != nil {
			break
		} else if t.State == "" { // it is from before turns had an end
			log.ended = &session.Ended{Stop: session.EndTurn}
			break
		}
		questions.follow(ctx, log.asked)
		// A process announces itself an instant after the turn that it takes up has begun.
		if misses++; growth.Attended {
			misses = 0
		} else if misses > 2 {
			log.end()
			return session.Ended{}, errors.Join(InterruptedError{t.ref.ID}, log.failure())
		}
		err := sleep(ctx)
		if err == nil {
			growth, err = t.tail.Next(ctx)
		}
		if errors.Is(err, session.ErrNotFound) {
			return session.Ended{}, errors.New("the session has been deleted")
		} else if err != nil {
			return session.Ended{}, err
		}
	}
	if err := log.failure(); err != nil {
		return session.Ended{}, err
	}
	return *log.ended, nil
}

func sleep(ctx context.Context) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Steer returns once the words are saved, or with [agent.ErrNotSteerable].
func (t *Turn) Steer(ctx context.Context, text string) error {
	reply, err := t.send(ctx, host.RemoteRequest{Steer: &host.RemoteWords{Key: session.NewRecordID(), Text: text}})
	if err == nil && reply.TooLate {
		return agent.ErrNotSteerable
	}
	return err
}

// Cancel has the turn end, which [Turn.Watch] then sees.
func (t *Turn) Cancel(ctx context.Context) error {
	_, err := t.send(ctx, host.RemoteRequest{Cancel: true})
	return err
}

func (t *Turn) send(ctx context.Context, request host.RemoteRequest) (reply host.RemoteReply, err error) {
	request.Turn = t.id
	data, err := jsonx.Marshal(request)
	if err == nil {
		data, err = t.relay.Send(ctx, t.ref.ID, data)
	}
	if errors.Is(err, session.ErrUnattended) {
		return host.RemoteReply{TooLate: true}, nil
	} else if err != nil {
		return reply, err
	}
	if err := jsonx.Unmarshal(data, &reply); err != nil {
		return reply, fmt.Errorf("the reply of the turn's process cannot be read: %w", err)
	} else if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}
