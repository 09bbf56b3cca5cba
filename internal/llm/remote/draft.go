package remote

import (
	"slices"
	"strings"

	"pollux/internal/llm"
)

// No model comes near these. They stop a server that has run away.
const (
	maxReplyBytes = 16 << 20
	maxCalls      = 1000
	partBytes     = 8 // counted for each piece, since very many small ones also fill memory
)

// Draft is a reply in the making. A [Decoder] adds to it only through its
// methods, which count its size.
type Draft struct {
	llm.Reply
	size, calls int
	passed      int             // how many parts the consumer has had, which no longer grow
	text        strings.Builder // of the last part
}

// Add appends a part or joins it to the last, unless it is empty. A call's Name is as the server sent
// it, and its Args are whatever text the model wrote.
func (d *Draft) Add(p llm.Part) {
	if p == (llm.Part{Thought: p.Thought}) {
		return
	}
	d.size += partBytes + len(p.Text) + len(p.Signature)
	if p.Media != nil {
		d.size += len(p.Media.Data)
	}
	if p.Call != nil {
		d.size += len(p.Call.Args)
		d.calls++
	}
	if n := len(d.Parts); n <= d.passed || !llm.Joinable(d.Parts[n-1], p) {
		d.Parts = append(d.Parts, p)
		d.text.Reset()
	}
	d.text.WriteString(p.Text)
	d.Parts[len(d.Parts)-1].Text = d.text.String()
}

// Count notes bytes that the decoder keeps for later, or adds to a call.
func (d *Draft) Count(bytes int) { d.size += partBytes + bytes }

// HasCalls reports whether a call was added.
func (d *Draft) HasCalls() bool { return d.calls > 0 }

// Answers reports whether the reply has more than thoughts and white space.
func (d *Draft) Answers() bool {
	return slices.ContainsFunc(d.Parts, func(p llm.Part) bool {
		return p.Call != nil || p.Media != nil || !p.Thought && strings.TrimSpace(p.Text) != ""
	})
}

// WindowFull describes a reply for which the request left no room.
func (d *Draft) WindowFull() error {
	return &llm.Error{Class: llm.Overflow, Message: "The conversation fills the model's window and leaves no room for a reply.", Limit: d.Usage.Total()}
}

func (d *Draft) checkLimits() error {
	switch {
	case d.size > maxReplyBytes:
		return errTooLong()
	case d.calls > maxCalls:
		return Errorf(llm.Fatal, "The model's reply has over %d tool calls, so none was run; ask for less at a time.", maxCalls)
	}
	return nil
}

func errTooLong() error {
	return Errorf(llm.Fatal, "The model's reply is over %d MiB, so it was stopped; ask for less at a time.", maxReplyBytes>>20)
}

// settleCalls gives each call its declared name, an id of its own or none, and
// arguments that are an object. It drops those that were blocked or cut off.
func (d *Draft) settleCalls(tools []llm.ToolSpec) {
	d.Parts = slices.DeleteFunc(d.Parts, func(p llm.Part) bool {
		call := p.Call
		if call == nil {
			return false
		}
		args, ok := readArguments(call.Args)
		if d.Stop == llm.StopRefusal || d.Stop != llm.StopEnd && (!ok || len(call.Args) == 0) {
			d.LostCall = d.Stop != llm.StopRefusal
			return true
		}
		if !ok {
			call.Malformed = string(call.Args)
		}
		call.Name, call.Args = declaredName(tools, call.Name), Arguments(args)
		return false
	})
	d.settleIDs()
}

// settleIDs makes one call of those that share an id and only fill in or repeat each other.
// If they differ, the server has one id for all, and only the first keeps it, since results are told apart by id.
func (d *Draft) settleIDs() {
	byID := map[string][]*llm.Call{}
	for _, p := range d.Parts {
		if p.Call != nil && p.Call.ID != "" {
			byID[p.Call.ID] = append(byID[p.Call.ID], p.Call)
		}
	}
	repeats := map[*llm.Call]bool{}
	for _, calls := range byID {
		if len(calls) == 1 {
			continue
		}
		var all []byte
		for _, call := range calls {
			all = append(all, call.Args...)
		}
		args, same := soleObject(all)
		if same = same && !slices.ContainsFunc(calls, func(c *llm.Call) bool { return c.Name != calls[0].Name || c.Malformed != "" }); same {
			calls[0].Args = args
		}
		for _, call := range calls[1:] {
			call.ID, repeats[call] = "", same
		}
	}
	d.Parts = slices.DeleteFunc(d.Parts, func(p llm.Part) bool { return repeats[p.Call] })
}
