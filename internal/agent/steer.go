package agent

import (
	"context"
	"errors"

	"pollux/internal/session"
)

// ErrNotSteerable says that no turn is running that could take more words.
var ErrNotSteerable = errors.New("no turn is running that could be steered")

// Steer durably saves words that the running turn gives the model at its next
// step, and returns their id. If the turn is cut short, the next one gives them.
func (s *Session) Steer(prompt Prompt) (id string, err error) {
	input, err := prompt.accepted(s.configured.Load().Context)
	if err != nil {
		return "", err
	}
	s.steering.Lock()
	defer s.steering.Unlock()
	if id := s.Keyed(prompt.Key); id != "" {
		return id, nil
	} else if s.steerable == nil {
		return "", ErrNotSteerable
	}
	input.Steers = true
	if err := s.steerable.log.note(session.Note{Accepted: input}); err != nil {
		return "", err
	}
	return input.ID, s.steerable.log.sync()
}

func (t *Turn) startSteering() {
	t.steering.Lock()
	t.steerable = t
	t.steering.Unlock()
	_ = t.log.show(Steerable{})
}

func (t *Turn) stopSteering() {
	t.steering.Lock()
	defer t.steering.Unlock()
	t.steerable = nil
}

// mayEnd reports whether no words are waiting, and then takes no more.
func (t *Turn) mayEnd() bool {
	t.steering.Lock()
	defer t.steering.Unlock()
	if len(t.turn().Steering) > 0 {
		return false
	}
	t.steerable = nil
	return true
}

// deliverSteering makes a message of each of the waiting words.
func (t *Turn) deliverSteering(ctx context.Context) (delivered bool, err error) {
	t.steering.Lock() // until they have been shown as waiting
	waiting := t.turn().Steering
	t.steering.Unlock()
	for _, input := range waiting {
		blocks := blocksOf(input)
		record := session.NewPrompt(blocks)
		record.ID, record.Steers = input.ID, true
		if reason := t.complete(ctx, record, blocks); ctx.Err() != nil {
			return false, ctx.Err()
		} else if reason != "" {
			record = session.NewNote(session.Note{Command: &session.Command{ID: input.ID, Input: labelOf(blocks), Output: reason}})
		}
		if err := t.log.commit(record); err != nil {
			return false, err
		}
		delivered = delivered || record.Steers
	}
	return delivered, nil
}
