package geminicli

import (
	"bytes"
	"cmp"
)

// skim is [parse] for a listing. After the first turn it folds only the lines
// that can change a session's title, time or erasure, and finds those without
// decoding the others. The transcript may lack later messages.
func skim(path string, data []byte) *transcript {
	f := newFolder(path)
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if isDocument(data) {
		f.document(data, true)
		return f.finish()
	}
	rest := data
	for len(rest) > 0 && !f.begun() {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte("\n"))
		f.line(line)
	}
	if len(rest) > 0 && !f.skimLines(rest) {
		return parse(path, data)
	}
	return f.finish()
}

// begun reports whether the first prompt is known. It takes the next record to
// tell a prompt from the summary that starts a compression.
func (f *folder) begun() bool {
	for ; f.beforePrompt < len(f.messages); f.beforePrompt++ {
		if f.messages[f.beforePrompt].isPrompt() {
			return !f.compressed && f.rewindTo == "" && (f.run == 0 || f.beforePrompt < len(f.messages)-1)
		}
	}
	return false
}

// skimLines reports false if it meets something that could replace the first prompt.
func (f *folder) skimLines(data []byte) bool {
	f.endRun()
	rewritten := []byte(`{"id":"` + f.firstPrompt().ID + `"`)
	var skipped, lastMessage []byte // skipped is the line before, unless that was folded
	rewinding := false
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		kind := kindOf(line)
		if rewinding && kind != touchLine || bytes.HasPrefix(line, rewritten) || kind == otherLine && bytes.Contains(line, []byte(`"$rewindTo"`)) {
			return false
		}
		rewinding = kind == rewindLine
		if kind == checkpointLine || kind == otherLine {
			if bytes.Contains(skipped, []byte(`"sessionId"`)) {
				f.line(skipped)
			}
			if f.afterHeader || kind == otherLine {
				f.line(line)
				skipped = nil
				continue
			}
		}
		if kind == plainLine && !bytes.HasPrefix(line, []byte(`{"sessionId":`)) {
			lastMessage = line
		}
		skipped, f.afterHeader = line, false
	}
	if _, rest, ok := bytes.Cut(lastMessage, []byte(`"timestamp":`)); ok {
		stamp, _, _ := bytes.Cut(bytes.TrimLeft(rest, ` "`), []byte(`"`))
		f.updated = cmp.Or(parseTime(string(stamp)), f.updated)
	}
	return !rewinding
}

type lineKind int

const (
	plainLine lineKind = iota // a message or a header
	touchLine
	rewindLine
	patchLine
	checkpointLine
	otherLine // any other update, or several records on a torn line
)

// kindOf goes by the keys that start with "$". A string cannot pass for one,
// because quotes in it are escaped.
func kindOf(line []byte) lineKind {
	// An update that is not first on its line is last, and all but a rewind end in two braces.
	const longestRewind = 160
	kind, i := plainLine, 0
	if len(line) > longestRewind && !bytes.HasSuffix(line, []byte("}}")) && bytes.IndexByte(line[:len(`{ "$`)], '$') < 0 {
		i = len(line) - longestRewind
	}
	for ; ; i++ {
		n := bytes.IndexByte(line[i:], '$')
		if n < 0 {
			return kind
		}
		if i += n; i == 0 || line[i-1] != '"' {
			continue
		}
		has := func(prefix string) bool { return bytes.HasPrefix(line[i:], []byte(prefix)) }
		const touch = `$set":{"lastUpdated":"2006-01-02T15:04:05.000Z"}}`
		switch {
		case !has(`$set"`) && !has(`$patch"`) && !has(`$rewindTo"`):
		case i != len(`{"`):
			return otherLine
		case has(`$set":{"lastUpdated":"`) && len(line[i:]) == len(touch) && line[len(line)-1] == '}':
			kind = touchLine
		case has(`$set":{"messages":`):
			kind = checkpointLine
		case has(`$patch"`):
			kind = patchLine
		case has(`$rewindTo"`):
			kind = rewindLine
		default:
			return otherLine
		}
	}
}
