package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pollux/internal/agent"
	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// RemoteRequest is what another process asks of a turn. With only Turn set, it
// asks for the open question. Handling one twice does no harm.
type RemoteRequest struct {
	Turn   string        `json:"turn"` // see [session.LatestTurn]
	Steer  *RemoteWords  `json:"steer,omitzero"`
	Answer *RemoteAnswer `json:"answer,omitzero"`
	Cancel bool          `json:"cancel,omitzero"`
}

// RemoteWords steer a turn.
type RemoteWords struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

// RemoteAnswer is an [Answer] to the question with this token.
type RemoteAnswer struct {
	Token    string   `json:"token"`
	Allow    bool     `json:"allow,omitzero"`
	Always   int      `json:"always,omitzero"` // counts the approval's choices from 1
	Feedback string   `json:"feedback,omitzero"`
	Answers  []string `json:"answers,omitempty"`
}

// RemoteQuestion is a [Question] for another process.
type RemoteQuestion struct {
	Token     string           `json:"token"`
	Approval  *agent.Approval  `json:"approval,omitzero"`
	CallID    string           `json:"call"`
	Questions []agent.Question `json:"questions,omitempty"`
}

// RemoteReply answers a [RemoteRequest].
type RemoteReply struct {
	Question *RemoteQuestion `json:"question,omitzero"`
	// TooLate says that the turn has ended, takes no more words, or has its answer.
	TooLate bool   `json:"tooLate,omitzero"`
	Error   string `json:"error,omitzero"`
}

// remote is a turn as other processes reach it. Its zero value is ready.
type remote struct {
	leave func()

	mu       sync.Mutex
	keys     []string // of their words
	question *Question
	token    string // names that question, since one call can ask several
}

// open lets other processes reach t until close.
func (r *remote) open(t *turn, relay session.Relay) {
	if relay == nil {
		return
	}
	var err error
	r.leave, err = relay.Attend(t.id, func(data []byte) []byte {
		reply, err := r.handle(t, data)
		if err == nil {
			data, err = jsonx.Marshal(reply)
		}
		if err != nil {
			data, _ = jsonx.Marshal(RemoteReply{Error: err.Error()}) // a string always encodes
		}
		return data
	})
	if err != nil {
		t.live.publish(agent.Notice{Text: fmt.Sprintf("No other process can attach to this turn: %v", err), Warning: true})
	}
}

func (r *remote) close() {
	if r.leave != nil {
		r.leave()
	}
}

// said reports whether the words with this id came from another process.
func (r *remote) said(s *agent.Session, id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.keys, func(key string) bool { return s.Keyed(key) == id })
}

func (r *remote) handle(t *turn, data []byte) (reply RemoteReply, err error) {
	var request RemoteRequest
	if err := jsonx.Unmarshal(data, &request); err != nil {
		return reply, err
	}
	switch _, id := session.LatestTurn(t.live.session.Records()); {
	case id != request.Turn:
		reply.TooLate = true
	case request.Cancel:
		t.cancel(context.Canceled)
	case request.Steer != nil:
		r.mu.Lock()
		r.keys = append(r.keys, request.Steer.Key)
		r.mu.Unlock()
		_, err = t.live.session.Steer(agent.Prompt{Key: request.Steer.Key, Blocks: []session.Block{{Text: request.Steer.Text}}})
		if errors.Is(err, agent.ErrNotSteerable) {
			return RemoteReply{TooLate: true}, nil
		}
	case request.Answer != nil:
		q, token := r.asked(t)
		reply.TooLate = q == nil || token != request.Answer.Token || !request.Answer.settle(q)
	default:
		if q, token := r.asked(t); q != nil {
			reply.Question = &RemoteQuestion{Token: token, Approval: t.live.session.Masked(q.Approval), CallID: q.CallID, Questions: q.Questions}
		}
	}
	return reply, err
}

// asked returns the open question, if any.
func (r *remote) asked(t *turn) (q *Question, token string) {
	t.live.mu.Lock()
	defer t.live.mu.Unlock()
	if q = t.question; q == nil || q.Open.Err() != nil {
		return nil, ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.question != q {
		r.question, r.token = q, session.NewRecordID()
	}
	return q, r.token
}

// settle reports whether a was the first answer.
func (a *RemoteAnswer) settle(q *Question) bool {
	answer := Answer{Question: q, Decision: agent.Decision{Allow: a.Allow, Feedback: a.Feedback}, Answers: a.Answers}
	if q.Approval != nil && a.Always >= 1 && a.Always <= len(q.Approval.Always) {
		answer.Decision.Always = &q.Approval.Always[a.Always-1]
	}
	return q.settle(answer)
}
