package serve

import (
	"bytes"
	"crypto/sha256"
	"strings"

	"pollux/internal/wire/jsonx"
)

// view is what the editor has been shown of a session. A new connection replays
// the session from its start, and only what goes beyond the view is passed on.
type view struct {
	params   object // that opened it
	open     bool
	failures int       // to open it again
	options  jsonx.Raw // its mode and model
	// catchingUp is set during a replay that the editor has seen a part of, and muted during one that it wants none of.
	catchingUp, muted bool

	messages map[string]*progress            // in bytes of text, by id
	others   map[[sha256.Size]byte]*progress // in times, by the digest of an update
	calls    map[string]bool                 // whether each has ended, by id
	state    string                          // and stop reason of the latest state_update
	question *serverRequest                  // the latest, until its call moves on
}

// progress is how much of something the editor has been shown, and how much has come on this connection.
type progress struct{ shown, received int }

// advance takes in an amount, and returns how much of its end is new.
func advance[K comparable](all map[K]*progress, key K, amount int) (fresh int) {
	p := all[key]
	if p == nil {
		p = new(progress)
		all[key] = p
	}
	p.received += amount
	fresh = min(max(p.received-p.shown, 0), amount)
	p.shown += fresh
	return fresh
}

func newView(params object) *view {
	return &view{params: params, messages: map[string]*progress{}, others: map[[sha256.Size]byte]*progress{}, calls: map[string]bool{}}
}

func (v *view) opened(result object) {
	v.open, v.catchingUp, v.muted, v.failures, v.options = true, false, false, 0, result["configOptions"]
}

func (v *view) startOver() {
	v.catchingUp = true
	for _, p := range v.messages {
		p.received = 0
	}
	for _, p := range v.others {
		p.received = 0
	}
}

// update is what the bridge reads of a session/update.
type update struct {
	Kind      string    `json:"sessionUpdate"`
	MessageID string    `json:"messageId"`
	CallID    string    `json:"toolCallId"`
	Status    string    `json:"status"`
	State     string    `json:"state"`
	Stop      string    `json:"stopReason"`
	Subagent  string    `json:"sessionId"`
	Content   jsonx.Raw `json:"content"`
}

// update passes on as much of an update as the editor has not been shown.
func (b *bridge) update(m *message) {
	var u update
	params := objectOf(m.Params)
	v := b.views[params.text("sessionId")]
	if v == nil || jsonx.Unmarshal(params["update"], &u) != nil {
		b.toEditor(m)
		return
	}
	fresh := true
	switch {
	case u.MessageID != "" && strings.HasSuffix(u.Kind, "_chunk"):
		var rest jsonx.Raw
		if rest, fresh = v.chunk(&u); rest != nil {
			m.Params = encode(params.with("update", objectOf(params["update"]).with("content", rest)))
		}
	case u.MessageID != "":
		fresh = v.messages[u.MessageID] == nil || !v.catchingUp
		advance(v.messages, u.MessageID, 0)
		if fresh && v.catchingUp {
			v.state = "" // a whole turn may have been missed, whose end is then news
		}
	case u.CallID != "":
		fresh = b.callUpdate(v, &u)
	case u.Kind == "state_update":
		fresh, v.state = !v.catchingUp || v.state != u.State+u.Stop, u.State+u.Stop
	case u.Kind == "replay_complete":
		fresh = !v.open
	case u.Kind == "config_option_update":
		v.options = objectOf(params["update"])["configOptions"]
	default:
		if u.Kind == "subagent_update" && b.views[u.Subagent] == nil {
			b.views[u.Subagent] = v
		}
		fresh = v.once(m.Params)
	}
	if fresh && (!v.muted || u.Kind == "state_update") {
		b.toEditor(m)
	}
}

// once counts an update that has no id, and reports whether it is new.
func (v *view) once(data []byte) bool {
	return advance(v.others, sha256.Sum256(data), 1) > 0 || !v.catchingUp
}

// chunk reports whether a chunk has anything new. If that is only its end, it returns the content of that.
func (v *view) chunk(u *update) (rest jsonx.Raw, fresh bool) {
	content := objectOf(u.Content)
	text := content.text("text")
	if text == "" {
		return nil, advance(v.messages, u.MessageID, 1) > 0
	} else if u.Kind == "agent_thought_chunk" && strings.HasPrefix(text, "Pollux: ") && !strings.HasSuffix(u.MessageID, "-thought") {
		return nil, v.once(u.Content) // a warning, whose id is new each time
	}
	n := advance(v.messages, u.MessageID, len(text))
	if n > 0 && n < len(text) {
		rest = encode(content.with("text", text[len(text)-n:]))
	}
	return rest, n > 0
}

// callUpdate reports whether the announcement or update of a tool call is new.
func (b *bridge) callUpdate(v *view, u *update) bool {
	ended, known := v.calls[u.CallID]
	if known && (u.Kind == "tool_call" || v.catchingUp && (ended || u.Status == "pending")) {
		return false
	}
	v.calls[u.CallID] = u.Status == "completed" || u.Status == "failed" || u.Status == "cancelled" || ended && u.Status == ""
	// In a replay, a call that is in progress may have asked its question since.
	movedOn := v.calls[u.CallID] || u.Status == "in_progress" && !v.catchingUp
	if q := v.question; q != nil && movedOn && bytes.Contains(q.params, encode(u.CallID)) {
		b.settle(v)
	}
	return true
}
