package geminicli

import (
	"bytes"

	"pollux/internal/session"
	"pollux/internal/wire/jsonx"
)

// This file finds how far back rewinds reach without decoding
// a whole file, for a listing that needs only what lies before them.
// Where it cannot tell, the answer is offset 0.

const rewindKey = `$rewindTo"`

// beforeRewinds returns the length of the start of data that no rewind takes back.
func beforeRewinds(data []byte) int {
	const maxRewinds = 32 // each costs a pass, and more would cost as much as decoding
	end := len(data)
	for from, rewinds := 0, 0; rewinds <= maxRewinds; {
		at := bytes.Index(data[from:], []byte(rewindKey))
		if at < 0 {
			return end
		}
		start := lineStart(data, from+at)
		line, rest := cutLine(data[start:])
		var r record
		if jsonx.Unmarshal(line, &r) != nil {
			return 0
		}
		// A touch marks a rollback, which takes nothing back.
		if next, _ := cutLine(rest); r.RewindTo != "" && kindOf(next) != touchLine {
			end, rewinds = min(end, answeredInput(data[:start], r.RewindTo)), rewinds+1
		}
		from = len(data) - len(rest)
	}
	return 0
}

// answeredInput returns where an input starts, if it was written by itself and a
// model answered it. Any other may be a summary or a copy, and stand for an earlier one.
func answeredInput(data []byte, id string) int {
	start := firstStored(data, id)
	if start == 0 || kindOf(bytes.TrimSpace(data[lineStart(data, start-1):start])) != touchLine {
		return 0
	}
	line, rest := cutLine(data[start:])
	if next, after := cutLine(rest); kindOf(next) == touchLine {
		rest = after
	}
	next, _ := cutLine(rest)
	var input, answer message
	if jsonx.Unmarshal(line, &input) != nil || jsonx.Unmarshal(next, &answer) != nil ||
		!input.isInput() || answer.Type != session.TypeModel || !fromModel(&answer) || firstStored(data, answer.ID) != len(data)-len(rest) {
		return 0
	}
	return start
}

// firstStored returns the start of a message's line, unless it first occurs inside another record.
func firstStored(data []byte, id string) int {
	if at := bytes.Index(data, []byte(`{"id":"`+id+`"`)); at > 0 && data[at-1] == '\n' {
		return at
	}
	return 0
}

func lineStart(data []byte, at int) int { return bytes.LastIndexByte(data[:at], '\n') + 1 }

func cutLine(data []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(data, []byte("\n"))
	return bytes.TrimSpace(line), rest
}
