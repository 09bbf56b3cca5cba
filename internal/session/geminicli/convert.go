package geminicli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pollux/internal/llm"
	"pollux/internal/session"
)

// records returns the transcript in our format. The same files give the same
// ids, which is how later additions are told from what was already copied.
func (t *transcript) records() []*session.Record {
	calls := placeCalls(t.messages, t.rewound)
	var records []*session.Record
	for i, m := range t.messages {
		switch {
		case m.summary != "":
			compaction := &session.Compaction{ID: m.ID, Summary: m.summary}
			records = append(records, &session.Record{Time: m.time(), Note: &session.Note{Compaction: compaction}})
		case m.isInput():
			records = append(records, m.input())
		case m.Type == session.TypeModel && len(m.Content)+len(m.Thoughts)+len(calls[i]) > 0:
			records = appendAnswer(records, m.answer(), calls[i])
		}
	}
	if title := t.givenTitle(); title != "" {
		records = append(records, &session.Record{Note: &session.Note{Title: title}})
	}
	return records
}

// givenTitle returns the session's title, unless its first prompt gives it.
func (t *transcript) givenTitle() string {
	title := session.CleanTitle(t.title)
	if title == "" && t.firstPrompt() == nil && t.listed() {
		return "Untitled"
	}
	return title
}

func (m *message) record() *session.Record {
	r := &session.Record{ID: m.ID, Time: m.time(), Type: m.Type}
	for _, p := range m.Content {
		if p.Text != "" || p.Media != nil {
			r.Content = append(r.Content, llm.Part{Text: p.Text, Thought: p.Thought, Media: p.Media, Signature: p.Signature})
		}
	}
	return r
}

func (m *message) input() *session.Record {
	r := m.record()
	r.Hidden, r.Shown = !m.isPrompt(), m.Meta.Shown
	for _, p := range m.Display {
		shown := session.Shown{Block: session.Block{Text: p.Text, Media: p.Media}}
		if i := slices.IndexFunc(r.Content, func(c llm.Part) bool { return sameContent(c, p) }); i >= 0 {
			shown = session.Shown{Part: &i}
		}
		r.Shown = append(r.Shown, shown)
	}
	return r
}

func sameContent(a llm.Part, b part) bool {
	return a.Text == b.Text && (a.Media == b.Media || a.Media != nil && b.Media != nil && *a.Media == *b.Media)
}

// answer returns a model's message without its calls.
func (m *message) answer() *session.Record {
	r := m.record()
	r.Model, r.Origin, r.Usage = m.Model, m.Meta.Origin, cmp.Or(llm.Usage(m.Tokens), m.Meta.Usage)
	r.Hidden = m.Meta.Hidden || m.isCanned(placeholder)
	if len(m.Thoughts) > 0 && !slices.ContainsFunc(r.Content, func(p llm.Part) bool { return p.Thought }) {
		var thoughts []string
		for _, thought := range m.Thoughts {
			if thought.Subject != "" {
				thought.Description = "**" + thought.Subject + "**\n" + thought.Description
			}
			thoughts = append(thoughts, thought.Description)
		}
		r.Content = slices.Insert(r.Content, 0, llm.Part{Text: strings.Join(thoughts, "\n\n"), Thought: true})
	}
	return r
}

// appendAnswer adds a model's message, its calls and one record for each result.
func appendAnswer(records []*session.Record, r *session.Record, calls []*call) []*session.Record {
	switch last := len(records) - 1; {
	case len(r.Content) == 0 && len(calls) == 0:
		return records
	case len(r.Content) == 0 && last >= 0 && records[last].Type == session.TypeModel && records[last].Calls == nil && !records[last].Hidden:
		r = records[last] // one reply that was stored as its text and then its calls
	default:
		records = append(records, r)
	}
	for i, c := range calls {
		id := r.ID + "-result-" + strconv.Itoa(i)
		c.ID = cmp.Or(c.ID, llm.LocalIDPrefix+session.CallID(r, i))
		if c.Args.Kind() != '{' {
			c.Args = []byte("{}")
		}
		r.Hidden = false
		r.Content = append(r.Content, llm.Part{Call: &c.Call, Signature: c.signature})
		r.Calls = append(r.Calls, describe(&c.Call))
		if result := c.result(); result != nil {
			result.ID, result.Time = id, cmp.Or(parseTime(c.finished), r.Time)
			records = append(records, result)
		}
	}
	return records
}
