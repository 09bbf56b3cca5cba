package shell

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxSaved keeps a command that prints for ever from filling the disk.
const maxSaved = 256 << 20

// output collects what a command prints in bounded memory: all of it up to the
// limit, and from then on its head and tail, with the whole in a file.
type output struct {
	limit   int
	scratch string

	mu      sync.Mutex
	total   int64
	head    []byte // set once the limit is passed
	recent  []byte // ends with the last limit bytes, at least
	file    *os.File
	saved   int64
	saveErr error
}

func (s *Shell) newOutput() *output {
	return &output{limit: s.options.OutputLimit, scratch: s.options.Scratch}
}

// Write never fails: a command should not die because its output cannot be saved.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	overflowed := o.total > int64(o.limit)
	o.total += int64(len(p))
	o.recent = append(o.recent, p...)
	if overflowed {
		o.save(p)
	} else if o.total > int64(o.limit) {
		// The end of the output is where the errors and the summary are.
		o.head = append(o.head, o.recent[:o.limit/5]...)
		if o.saveErr = os.MkdirAll(o.scratch, 0o700); o.saveErr == nil {
			o.file, o.saveErr = os.CreateTemp(o.scratch, "output-*.txt")
		}
		o.save(o.recent)
	}
	if len(o.recent)/4 > o.limit {
		o.recent = append(o.recent[:0], last(o.recent, o.limit)...)
	}
	return len(p), nil
}

func (o *output) save(p []byte) {
	if o.saveErr == nil && o.saved < maxSaved {
		var n int
		n, o.saveErr = o.file.Write(p[:min(int64(len(p)), maxSaved-o.saved)])
		o.saved += int64(n)
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		o.file.Close()
	}
}

func (o *output) size() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total
}

// latest returns at most the last n bytes.
func (o *output) latest(n int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return plain(last(o.recent, min(n, o.limit)))
}

// text returns the output, or its head and tail around a note on the rest.
func (o *output) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total <= int64(o.limit) {
		return plain(o.recent)
	}
	tail := last(o.recent, o.limit-len(o.head))
	omitted := o.total - int64(len(o.head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes left out. %s]\n%s", plain(o.head), omitted, o.whereSaved(), plain(tail))
}

// fileNote says where all the output is, if it has outgrown the limit.
func (o *output) fileNote() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.whereSaved()
}

func (o *output) whereSaved() string {
	switch {
	case o.saveErr != nil:
		return fmt.Sprintf("The whole output could not be saved: %v", o.saveErr)
	case o.file == nil:
		return ""
	case o.saved < o.total:
		return fmt.Sprintf("The first %d MiB of the output are in %s", o.saved>>20, o.file.Name())
	}
	return "The whole output is in " + o.file.Name()
}

// last returns at most the last n bytes, without splitting a character.
func last(data []byte, n int) []byte {
	if len(data) <= n {
		return data
	}
	data = data[len(data)-n:]
	for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	return data
}

// styling matches only whole colour, cursor and link sequences, so a stray
// escape character cannot swallow the text after it.
var styling = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)`)
})

// plain returns output as valid UTF-8 without terminal styling.
func plain(data []byte) string {
	text := strings.ToValidUTF8(string(data), string(utf8.RuneError))
	if strings.Contains(text, "\x1b") {
		text = styling().ReplaceAllLiteralString(text, "")
	}
	return text
}
