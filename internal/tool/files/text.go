package files

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// document is a file's text, and how to turn that back into the same bytes.
type document struct {
	text     string // without the byte order mark; invalid UTF-8 stays as it is
	mark     string
	encoding encoding.Encoding
}

var errNotText = errors.New("it is a binary file")

func parseDocument(data []byte) (document, error) {
	d := document{encoding: encoding.Nop}
	switch {
	case bytes.HasPrefix(data, []byte("\ufeff")):
		d.mark = "\ufeff"
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		d.mark, d.encoding = "\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		d.mark, d.encoding = "\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	d.text = string(data[len(d.mark):])
	if d.encoding != encoding.Nop {
		d.text, _ = d.encoding.NewDecoder().String(d.text) // the comparison shows any failure
		if same, err := d.encode([]byte(d.text)); err != nil || !bytes.Equal(same, data) {
			d = document{text: string(data), encoding: encoding.Nop}
		}
	}
	if strings.IndexByte(d.text[:min(len(d.text), binaryProbe)], 0) >= 0 {
		return document{}, errNotText
	}
	return d, nil
}

// encode may return text itself.
func (d document) encode(text []byte) (data []byte, err error) {
	if data = text; d.encoding != encoding.Nop {
		data, err = d.encoding.NewEncoder().Bytes(text)
	}
	if d.mark != "" {
		data = append([]byte(d.mark), data...)
	}
	return data, err
}

// withLF is text as the model reads it, and as edits are matched against it.
func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// change replaces a span of a text's LF form. Its text has LF line ends.
type change struct {
	start, end int
	text       string
}

// apply makes changes, which are in order and do not overlap, to a text with any
// line ends. Lines that stay keep their ends, and new ones take a neighbour's.
func apply(text string, changes []change) []byte {
	var out bytes.Buffer
	out.Grow(sizeAfter(text, changes))
	_, eol := cutEOL(text[:strings.IndexByte(text, '\n')+1])
	at := 0
	for _, c := range changes {
		kept, rest := splitAtLF(text, c.start-at)
		old, rest := splitAtLF(rest, c.end-c.start)
		if i := strings.LastIndexByte(kept, '\n'); i >= 0 {
			_, eol = cutEOL(kept[:i+1])
		}
		out.WriteString(kept)
		writeWithEndsOf(&out, old, c.text, cmp.Or(eol, "\n"))
		text, at = rest, c.end
	}
	out.WriteString(text)
	return out.Bytes()
}

// sizeAfter returns the most bytes that changes can leave a text with.
func sizeAfter(text string, changes []change) int {
	size, lines := len(text), 0
	for i, c := range changes {
		if i == 0 || c.text != changes[i-1].text {
			lines = strings.Count(c.text, "\n")
		}
		size += len(c.text) + lines - (c.end - c.start)
	}
	return size
}

// splitAtLF splits text where n bytes of its LF form end.
func splitAtLF(text string, n int) (head, tail string) {
	for from := 0; from < n; {
		// Each CRLF that starts in the head makes it a byte longer.
		from, n = n, n+strings.Count(text[from:min(n+1, len(text))], "\r\n")
	}
	return text[:n], text[n:]
}

func cutEOL(line string) (body, eol string) {
	if body, ok := strings.CutSuffix(line, "\n"); ok {
		body = strings.TrimSuffix(body, "\r")
		return body, line[len(body):]
	}
	return line, ""
}

// writeWithEndsOf writes text, which takes the place of old, with old's line
// ends, or with eol if old has none.
func writeWithEndsOf(out *bytes.Buffer, old, text, eol string) {
	lines, crlf := strings.Count(old, "\n"), strings.Count(old, "\r\n")
	switch {
	case lines == 0:
	case crlf == 0:
		eol = "\n"
	case crlf == lines:
		eol = "\r\n"
	default:
		writeWithMixedEnds(out, old, text)
		return
	}
	out.WriteString(strings.ReplaceAll(text, "\n", eol))
}

// writeWithMixedEnds gives each line the end that it had in old or, if it is
// new, the end of the line whose place it takes.
func writeWithMixedEnds(out *bytes.Buffer, old, text string) {
	var ends []string
	places := map[string][]int{}
	for line := range strings.Lines(old) {
		if body, end := cutEOL(line); end != "" {
			places[body], ends = append(places[body], len(ends)), append(ends, end)
		}
	}
	at := 0
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		if same := places[body]; len(same) > 0 {
			at, places[body] = same[0], same[1:]
		}
		if out.WriteString(body); ended {
			out.WriteString(ends[min(at, len(ends)-1)])
		}
		at++
	}
}
