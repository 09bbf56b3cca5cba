package geminicli

import (
	"cmp"
	"slices"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// call gathers what a transcript has on one tool call, which may be spread over
// a message's content, a list of calls and a later message of responses.
type call struct {
	llm.Call
	signature string
	stored    *toolCall
	reply     content          // its response, and the parts that came with it
	outcome   *session.Outcome // if Pollux ran it
	finished  string
	home      int  // the position of the message that made it
	repeat    bool // an earlier call has its id
}

// placeCalls returns the calls that each message made, by its position. Under an
// editor, Gemini CLI 0.53 files the calls of all turns under one message, so a
// call is taken to belong to the last model message before its response.
func placeCalls(messages, rewound []*message) map[int][]*call {
	p := placer{byKey: map[string][]*call{}}
	for i, m := range messages {
		switch m.Type {
		case session.TypeModel:
			p.lastModel = i
			p.addCalls(m)
		case session.TypeUser:
			p.addResponses(m)
		}
	}
	takenBack := map[string]bool{}
	for _, m := range rewound {
		for _, reply := range m.Content.replies() {
			takenBack[reply[0].Response.ID] = reply[0].Response.ID != ""
		}
	}
	placed := map[int][]*call{}
	for _, c := range p.calls {
		if c.reply == nil && (c.repeat || takenBack[c.ID]) {
			continue
		}
		if c.reply == nil && c.stored != nil {
			c.reply, c.finished = c.storedReply(), c.stored.Timestamp
			c.home = homeByTime(messages, c)
		}
		placed[c.home] = append(placed[c.home], c)
	}
	return placed
}

type placer struct {
	calls     []*call
	byKey     map[string][]*call // the latest call of each id, or the latest calls of a tool that have none
	lastModel int
}

func callKey(id, name string) string { return cmp.Or(id, "\x00"+name) }

func (p *placer) addCalls(m *message) {
	for _, part := range m.Content {
		if part.Call != nil && part.Call.Name != "" {
			p.add(part.Call.call()).signature = part.Signature
		}
	}
	for _, stored := range m.ToolCalls {
		if stored != nil && stored.Name != "" {
			p.add(stored.call()).stored = stored
		}
	}
}

func (p *placer) add(made llm.Call) *call {
	key := callKey(made.ID, made.Name)
	earlier := p.byKey[key]
	if made.ID != "" && len(earlier) > 0 && earlier[0].reply == nil && earlier[0].home == p.lastModel {
		return earlier[0]
	}
	c := &call{Call: made, home: p.lastModel}
	if len(earlier) > 0 && made.ID != "" {
		// Some servers use an id again for another call.
		c.repeat = earlier[0].Name == made.Name && string(earlier[0].Args) == string(made.Args)
	}
	if len(earlier) > 0 && (made.ID != "" || earlier[0].home != p.lastModel) {
		earlier = nil
	}
	p.calls, p.byKey[key] = append(p.calls, c), append(earlier, c)
	return c
}

func (p *placer) addResponses(m *message) {
	for _, reply := range m.Content.replies() {
		waiting := p.byKey[callKey(reply[0].Response.ID, reply[0].Response.Name)]
		if i := slices.IndexFunc(waiting, func(c *call) bool { return c.reply == nil }); i >= 0 {
			c := waiting[i]
			c.reply, c.outcome, c.finished, c.home = reply, m.Meta.Outcome, m.Timestamp, p.lastModel
		}
	}
}

// replies splits c into responses, each with the parts that follow it.
func (c content) replies() []content {
	var replies []content
	for _, p := range c {
		if p.Response != nil {
			replies = append(replies, content{p})
		} else if last := len(replies) - 1; last >= 0 {
			replies[last] = append(replies[last], p)
		}
	}
	return replies
}

// storedReply returns the result kept with the call. After a resume, that holds
// the responses to its neighbours too.
func (c *call) storedReply() content {
	replies := c.stored.Result.replies()
	if i := slices.IndexFunc(replies, func(reply content) bool { return reply[0].Response.ID == c.ID }); i >= 0 {
		return replies[i]
	}
	if len(replies) == 1 {
		return replies[0]
	}
	if len(replies) > 0 {
		return nil
	}
	return c.stored.Result
}

// homeByTime places a call that has no message of responses.
func homeByTime(messages []*message, c *call) int {
	home, at := c.home, parseTime(c.stored.Timestamp)
	if len(messages[home].Content) > 0 {
		return home
	}
	for i := home + 1; i < len(messages) && messages[i].Timestamp != "" && messages[i].time().Before(at); i++ {
		if messages[i].Type == session.TypeModel {
			home = i
		}
	}
	return home
}
