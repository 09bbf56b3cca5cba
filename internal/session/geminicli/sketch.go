package geminicli

import (
	"bytes"
	"cmp"
	"slices"

	"pollux/internal/session"
)

// sketch is [parse] for a search. It leaves out the content of the messages that
// were not picked, which has no bearing on what a rewind takes back.
func sketch(path string, data []byte, picked *picks) *transcript {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if isDocument(data) {
		return parse(path, data)
	}
	f := sketcher{folder: newFolder(path), picked: picked}
	if !f.fold(data) {
		f = sketcher{folder: newFolder(path), picked: picked, prompts: true}
		f.fold(data)
	}
	return f.finish()
}

type sketcher struct {
	*folder
	picked  *picks
	prompts bool // are decoded
}

// fold reports false if there may be copies, which only their prompts give away.
func (f sketcher) fold(data []byte) bool {
	touch := &record{Set: &metadata{LastUpdated: "-"}}
	for line := range bytes.Lines(data) {
		line = bytes.TrimSpace(line)
		switch kind := kindOf(line); {
		case kind == touchLine:
			f.add(touch)
		case kind != plainLine || !f.addHollow(line):
			if f.line(line); f.unsigned && !f.prompts {
				return false
			}
		}
	}
	return true
}

// addHollow folds a message without its content, unless it has to be decoded.
func (f sketcher) addHollow(line []byte) bool {
	id, rest, ok := cutString(line, `{"id":"`)
	stamp, rest, stamped := cutString(rest, `,"timestamp":"`)
	if !ok || !stamped || !bytes.HasSuffix(line, []byte("}")) || isTorn(rest) || f.picked.has(id, line) {
		return false
	}
	m := &message{ID: string(id), Timestamp: string(stamp), Type: session.TypeUser}
	switch {
	case bytes.HasPrefix(rest, []byte(`,"type":"gemini"`)) && hasModel(rest):
		m.Type, m.Model = session.TypeModel, "-"
	case bytes.HasPrefix(rest, []byte(`,"type":"user","content":[{"functionResponse":{`)):
	case bytes.HasPrefix(rest, []byte(`,"type":"user"`)) && bytes.HasSuffix(rest, []byte(`"}]}`)) && !f.prompts:
	default:
		return false
	}
	f.addMessage(m)
	return true
}

// isTorn reports whether another message starts within a line.
func isTorn(rest []byte) bool {
	return bytes.Contains(rest, []byte(`Z","type":"`))
}

// hasModel reports whether a model wrote a message. Gemini CLI names it last, or before the calls.
func hasModel(rest []byte) bool {
	before, _, _ := bytes.Cut(rest, []byte(`,"toolCalls":[`))
	_, name, found := bytes.Cut(before[max(0, len(before)-256):], []byte(`,"model":"`))
	end := bytes.IndexByte(name, '"')
	return found && end > 0 && len(name) <= end+len(`"}`)
}

// cutString returns the text of a JSON string without escapes that follows prefix.
func cutString(data []byte, prefix string) (text, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(data, []byte(prefix))
	text, rest, closed := bytes.Cut(rest, []byte(`"`))
	return text, rest, ok && closed && bytes.IndexByte(text, '\\') < 0
}

// picks are the messages that a search needs whole: every version of each, and
// the others that make or answer the same calls.
type picks struct {
	messages map[string]bool
	calls    [][]byte // ids in quotes; for a call without one, its tool's name
}

func (p *picks) add(line []byte) {
	if p.messages == nil {
		p.messages = map[string]bool{}
	}
	records, _ := decodeLine(line)
	for _, r := range records {
		messages := append(r.Messages, &r.message)
		if r.Set != nil {
			messages = append(messages, r.Set.Messages...)
		}
		for _, m := range slices.DeleteFunc(messages, func(m *message) bool { return m == nil }) {
			p.messages[m.ID] = true
			p.addCalls(m)
		}
	}
}

func (p *picks) addCalls(m *message) {
	add := func(id, name string) {
		if quoted := []byte(`"` + cmp.Or(id, name) + `"`); !slices.ContainsFunc(p.calls, func(c []byte) bool { return bytes.Equal(c, quoted) }) && len(p.calls) <= maxPickedCalls {
			p.calls = append(p.calls, quoted)
		}
	}
	for _, part := range m.Content {
		if part.Response != nil {
			add(part.Response.ID, part.Response.Name)
		} else if part.Call != nil {
			add(part.Call.ID, part.Call.Name)
		}
	}
	for _, call := range m.ToolCalls {
		if call != nil {
			add(call.ID, call.Name)
		}
	}
}

// maxPickedCalls is where looking for each call costs as much as decoding.
const maxPickedCalls = 32

func (p *picks) has(id, line []byte) bool {
	return p.messages[string(id)] || len(p.calls) > maxPickedCalls ||
		slices.ContainsFunc(p.calls, func(call []byte) bool { return bytes.Contains(line, call) })
}
