package serve

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"time"

	"pollux/internal/wire/jsonx"
)

const (
	cancelRequest = "$/cancel_request"
	codeNotFound  = -32002
	codeBusy      = -32010
	// A database can hold a dead server's lock for lockLife, and a prompt that meets it is sent again after busyPause.
	lockLife  = 40 * time.Second
	busyPause = 250 * time.Millisecond
	// maxRestores is how many connections in a row may fail to open a session again.
	maxRestores = 8
)

// request is one of the editor's that has not been answered, or a notification that may not have arrived.
type request struct {
	message
	session string
	view    *view // that it opens
	sent    bool
	resent  time.Time // when a new connection first took it over
}

// submit prepares a message of the editor's to be sent any number of times, and sends it.
func (b *bridge) submit(m *message) {
	params := objectOf(m.Params)
	r := &request{message: *m, session: params.text("sessionId")}
	switch m.Method {
	case "initialize": // other requests may follow before its answer
		b.version, _ = strconv.Atoi(string(params["protocolVersion"]))
	case "session/prompt", "_session/steering":
		r.Params = encode(b.keyed(params))
	case "session/new", "session/fork":
		r.view = newView(params)
	case "session/load", "session/resume":
		r.view = newView(params)
		// What the editor has from elsewhere must be counted too, so it is replayed to the bridge.
		if r.view.muted = b.version < 2 && m.Method == "session/resume" || b.version >= 2 && params["replayFrom"].Kind() != '{'; r.view.muted {
			r.Method, r.Params = b.replaying(params)
		}
		if earlier := b.views[r.session]; earlier != nil {
			r.view.question = earlier.question
		}
		b.views[r.session] = r.view
	}
	b.pending = append(b.pending, r)
	if !b.restoring {
		b.send(r)
		b.dropDelivered()
	}
}

func (b *bridge) send(r *request) {
	r.sent = true
	b.toServer(r.line())
}

// dropDelivered forgets the notifications that were sent, but for a cancel whose
// request is still open: it may have been lost with its connection.
func (b *bridge) dropDelivered() {
	var kept []*request
	for _, r := range b.pending {
		if r.ID != nil || !r.sent || slices.ContainsFunc(kept, r.cancels) {
			kept = append(kept, r)
		}
	}
	b.pending = kept
}

func (r *request) cancels(earlier *request) bool {
	return r.Method == "session/cancel" && earlier.Method == "session/prompt" && earlier.session == r.session ||
		r.Method == cancelRequest && earlier.ID != nil && bytes.Equal(earlier.ID, objectOf(r.Params)["requestId"])
}

// sendWaiting sends what has not gone out on this connection, and the cancels that must follow it.
func (b *bridge) sendWaiting() {
	if b.restoring {
		return
	}
	var sent []*request
	for _, r := range b.pending {
		if !r.sent || slices.ContainsFunc(sent, r.cancels) {
			b.send(r)
			sent = append(sent, r)
		}
	}
	b.dropDelivered()
}

func (b *bridge) nextName() string {
	b.counter++
	return b.name + strconv.Itoa(b.counter)
}

// keyed gives a prompt a key, so that the server takes it once.
func (b *bridge) keyed(params object) object {
	const key = "idempotencyKey"
	switch {
	case b.version >= 2 && params.text(key) == "":
		return params.with(key, b.nextName())
	case b.version < 2:
		session, name := params.text("sessionId"), cmp.Or(objectOf(params["_meta"]).text(key), b.nextName())
		b.drawn[session] = append(b.drawn[session], name)
		return params.withMeta(key, name)
	}
	return params
}

// replaying returns the request that opens a session with its whole replay.
func (b *bridge) replaying(params object) (method string, _ jsonx.Raw) {
	if b.version >= 2 {
		return "session/resume", encode(params.with("replayFrom", map[string]string{"type": "start"}))
	}
	// In this version an editor draws its own prompts, whose ids it is never told.
	return "session/load", encode(params.withMeta("drawn", b.drawn[params.text("sessionId")]))
}

// resolve passes on the answer to a request of the editor's.
func (b *bridge) resolve(m *message) {
	if i := slices.IndexFunc(b.pending, func(r *request) bool { return r.ID != nil && sameID(r.ID, m.ID) }); i >= 0 {
		r := b.pending[i]
		if m.Error != nil && m.Error.Code == codeBusy && r.Method == "session/prompt" && time.Since(r.resent) < lockLife {
			r.sent, b.retry = false, time.After(busyPause)
			return
		}
		b.pending = slices.Delete(b.pending, i, i+1)
		b.dropDelivered()
		if m.Error == nil {
			b.succeeded(r, m.Result)
		} else if r.view != nil && b.views[r.session] == r.view {
			b.forget(r.view)
		}
	}
	b.toEditor(m)
}

// sameID compares ids, whose escapes the server may have changed.
func sameID(a, b jsonx.Raw) bool { return bytes.Equal(encode(a), encode(b)) }

func (b *bridge) succeeded(r *request, raw jsonx.Raw) {
	result := objectOf(raw)
	switch r.Method {
	case "initialize":
		b.hello = r.Params
		b.version, _ = strconv.Atoi(string(result["protocolVersion"]))
	case "session/new", "session/fork":
		id := result.text("sessionId")
		r.view.params = r.view.params.with("sessionId", id)
		b.views[id] = r.view
		r.view.opened(result)
		if r.view.muted = r.Method == "session/fork"; r.view.muted {
			b.reopen(r.view, func() {}) // to count the history that it starts with
		}
	case "session/load", "session/resume":
		r.view.opened(result)
	case "session/close", "session/delete":
		b.forget(b.views[r.session])
	case "session/prompt":
		if v := b.views[r.session]; v != nil && b.version < 2 {
			b.settle(v)
		}
	}
}

func (b *bridge) forget(gone *view) {
	for id, v := range b.views {
		if v == gone {
			b.settle(v)
			delete(b.views, id)
		}
	}
}

func (b *bridge) failPending(which func(*request) bool, err error) {
	b.pending = slices.DeleteFunc(b.pending, func(r *request) bool {
		if which(r) && r.ID != nil {
			b.toEditor(failure(r.ID, err))
		}
		return which(r)
	})
}

// call makes a request of the bridge's own.
func (b *bridge) call(method string, params jsonx.Raw, then func(*message)) {
	m := &message{ID: encode(b.nextName()), Method: method, Params: params}
	b.own[string(m.ID)] = then
	b.toServer(m.line())
}

// restore brings a new connection to where the last one was, and then sends what is pending.
func (b *bridge) restore() {
	left := 1
	done := func() {
		if left--; left > 0 {
			return
		}
		b.restoring, b.pause = false, 0
		for _, r := range b.pending {
			if r.resent.IsZero() {
				r.resent = time.Now()
			}
			r.sent = false
		}
		b.sendWaiting()
	}
	if b.hello == nil {
		done()
		return
	}
	b.call("initialize", b.hello, func(*message) {
		for id, v := range b.views {
			if id != v.params.text("sessionId") {
				continue // a subagent's
			}
			if v.startOver(); v.open { // if not, the editor's own request is pending
				left++
				b.reopen(v, done)
			}
		}
		done()
	})
}

// reopen has a session replayed, for what the editor has missed.
func (b *bridge) reopen(v *view, then func()) {
	id := v.params.text("sessionId")
	method, params := b.replaying(v.params)
	b.call(method, params, func(m *message) {
		switch {
		case m.Error == nil:
			b.announceSettings(v, objectOf(m.Result))
			v.opened(objectOf(m.Result))
		case m.Error.Code != codeNotFound && v.failures < maxRestores:
			v.failures++
			b.server.close() // its store may be starting too
			return
		default:
			b.warn("session " + id + " could not be opened again: " + m.Error.Message)
			b.failPending(func(r *request) bool { return r.session == id }, m.Error)
			b.forget(v)
		}
		then()
	})
}

// announceSettings tells the editor of a mode or model that changed while it was away.
func (b *bridge) announceSettings(v *view, now object) {
	send := func(kind, name string, value jsonx.Raw) {
		update := object{name: value}.with("sessionUpdate", kind)
		b.toEditor(&message{Method: "session/update", Params: encode(object{"sessionId": v.params["sessionId"]}.with("update", update))})
	}
	if options := now["configOptions"]; options != nil && !bytes.Equal(options, v.options) {
		if mode := objectOf(now["modes"])["currentModeId"]; mode != nil {
			send("current_mode_update", "currentModeId", mode)
		}
		send("config_option_update", "configOptions", options)
	}
}
