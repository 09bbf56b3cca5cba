package geminicli

import "bytes"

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
	if len(rest) > 0 && (beforeRewinds(data) < len(data)-len(rest) || !f.skimLines(rest)) {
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

// skimLines reports false if the first prompt is stored again.
func (f *folder) skimLines(data []byte) bool {
	f.endRun()
	rewritten := []byte(`{"id":"` + f.firstPrompt().ID + `"`)
	var skipped []byte // the line before, unless that was folded
	// The last message may be an old one stored again. A touch follows a new one.
	var lastMessage, lastTouched []byte
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if bytes.HasPrefix(line, rewritten) {
			return false
		}
		kind := kindOf(line)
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
		} else if kind == touchLine {
			lastTouched = lastMessage
		}
		skipped, f.afterHeader = line, false
	}
	for _, line := range [][]byte{lastTouched, lastMessage} {
		_, rest, _ := bytes.Cut(line, []byte(`"timestamp":`))
		stamp, _, _ := bytes.Cut(bytes.TrimLeft(rest, ` "`), []byte(`"`))
		if at := parseTime(string(stamp)); at.After(f.updated) {
			f.updated = at
		}
	}
	return true
}

type lineKind int

const (
	plainLine lineKind = iota // a message or a header
	touchLine
	removalLine // a patch or a rewind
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
		const touch = `$set":{"lastUpdated":"`
		switch {
		case !has(`$set"`) && !has(`$patch"`) && !has(rewindKey):
		case i != len(`{"`):
			return otherLine
		case has(touch) && isTouchEnd(line[i+len(touch):]):
			kind = touchLine
		case has(`$set":{"messages":`):
			kind = checkpointLine
		case has(`$patch"`), has(rewindKey):
			kind = removalLine
		default:
			return otherLine
		}
	}
}

// isTouchEnd reports whether text is the rest of a date and then the end of its line.
func isTouchEnd(text []byte) bool {
	end := bytes.IndexByte(text, '"')
	return end > 0 && string(text[end:]) == `"}}`
}
