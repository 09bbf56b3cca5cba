package serve

import (
	"bytes"
	"slices"
	"strconv"

	"pollux/internal/wire/jsonx"
)

// serverRequest is a request that the editor has been passed. It has a new id
// there, because each connection's ids start afresh.
type serverRequest struct {
	editorID jsonx.Raw
	serverID jsonx.Raw // nil once its connection is lost
	params   jsonx.Raw
	answer   *message // the editor's
}

// ask passes on a request of the server's. A question that a lost connection
// had asked is not shown again, and keeps any answer that it was given.
func (b *bridge) ask(m *message) {
	var v *view
	if m.Method == "session/request_permission" || m.Method == "elicitation/create" {
		v = b.views[objectOf(m.Params).text("sessionId")]
	}
	if v != nil && v.question != nil && v.question.serverID == nil {
		if q := v.question; bytes.Equal(q.params, m.Params) {
			q.serverID = m.ID
			b.passAnswer(q)
			return
		}
		b.settle(v)
	}
	b.counter++
	r := &serverRequest{editorID: jsonx.Raw(strconv.Itoa(b.counter)), serverID: m.ID}
	if v != nil {
		r.params, v.question = m.Params, r
	}
	b.asked = append(b.asked, r)
	m.ID = r.editorID
	b.toEditor(m)
}

// take removes a request that the editor has yet to answer, and returns it or nil.
func (b *bridge) take(which func(*serverRequest) bool) *serverRequest {
	i := slices.IndexFunc(b.asked, which)
	if i < 0 {
		return nil
	}
	r := b.asked[i]
	b.asked = slices.Delete(b.asked, i, i+1)
	return r
}

func (b *bridge) answered(m *message) {
	if r := b.take(func(r *serverRequest) bool { return bytes.Equal(r.editorID, m.ID) }); r != nil {
		r.answer = m
		b.passAnswer(r)
	}
}

func (b *bridge) passAnswer(r *serverRequest) {
	if r.answer != nil && r.serverID != nil {
		r.answer.ID = r.serverID
		b.toServer(r.answer.line())
	}
}

// withdrawn passes on the server's cancel of a request.
func (b *bridge) withdrawn(m *message) {
	id := objectOf(m.Params)["requestId"]
	b.withdraw(func(r *serverRequest) bool { return r.serverID != nil && bytes.Equal(r.serverID, id) })
}

func (b *bridge) withdraw(which func(*serverRequest) bool) {
	if r := b.take(which); r != nil {
		r.params = nil // if it is asked again, it is shown again
		b.toEditor(&message{Method: cancelRequest, Params: encode(object{"requestId": r.editorID})})
	}
}

// settle is for a session whose question, if it had one, needs no answer any more.
func (b *bridge) settle(v *view) {
	if q := v.question; q != nil {
		b.withdraw(func(r *serverRequest) bool { return r == q })
		v.question = nil
	}
}

func (b *bridge) orphanQuestions() {
	for _, r := range b.asked {
		r.serverID = nil
	}
	for _, v := range b.views {
		if v.question != nil {
			v.question.serverID = nil
		}
	}
}
