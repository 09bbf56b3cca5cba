package shell

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// control matches only whole colour, cursor and link sequences, so a stray
// escape character cannot swallow the text after it.
var control = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)|\r+|\x08`)
})

// lastFrames returns what a screen would be left showing: no styling, and of
// lines that were drawn again, as a progress bar's are, only the last drawing.
// Its result, followed by more output, can be given to it again.
func lastFrames(text string) string {
	if strings.IndexByte(text, '\r') < 0 && strings.IndexByte(text, '\x1b') < 0 && strings.IndexByte(text, '\b') < 0 {
		return text
	}
	var s screen
	done := 0
	for _, at := range control().FindAllStringIndex(text, -1) {
		s.print(text[done:at[0]])
		s.obey(text[at[0]:at[1]])
		done = at[1]
	}
	if s.print(text[done:]); s.returned {
		s.text = append(s.text, '\r')
	}
	return string(s.text)
}

type screen struct {
	text     []byte
	returned bool // the cursor is at the start of the last line
}

func (s *screen) lineStart() int { return bytes.LastIndexByte(s.text, '\n') + 1 }

func (s *screen) print(text string) {
	switch {
	case text == "":
		return
	case s.returned && text[0] == '\n':
		s.text = append(s.text, '\r') // a diff of line endings must still show them
	case s.returned:
		s.text = s.text[:s.lineStart()]
	}
	s.text, s.returned = append(s.text, text...), false
}

func (s *screen) obey(code string) {
	last := code[len(code)-1]
	switch {
	case last == '\r' || code == "\x1b[G" || code == "\x1b[0G" || code == "\x1b[1G":
		s.returned = true
	case last == '\b':
		if r, size := utf8.DecodeLastRune(s.text); r != '\n' {
			s.text = s.text[:len(s.text)-size]
		}
	case last == 'A' || last == 'F': // up
		lines, _ := strconv.Atoi(code[2 : len(code)-1])
		s.text = s.text[:s.lineStart()]
		for lines = max(lines, 1); lines > 0 && len(s.text) > 0; lines-- {
			s.text = s.text[:len(s.text)-1]
			s.text = s.text[:s.lineStart()]
		}
		s.returned = false
	}
}
