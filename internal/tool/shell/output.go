package shell

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// maxSaved keeps a command that prints for ever from filling the disk.
	maxSaved = 256 << 20
	// batch is how much is cleaned at once, and overlap how much of its end waits
	// for the next, since a secret or a progress bar may go on there.
	batch   = 256 << 10
	overlap = 16 << 10
)

// output collects what a command prints in bounded memory: all of it up to the
// limit, and from then on its head and tail, with the whole in a file. Secrets
// are masked before anything is cut or saved.
type output struct {
	limit    int
	scratch  string
	mask     func(string) string // keeps the number of lines
	terminal bool                // it ends lines with CR LF, whatever was printed

	mu       sync.Mutex
	received int64
	pending  []byte // not yet masked
	before   string // the last lines before that, as they were printed
	closed   bool

	total   int64
	head    []byte
	recent  []byte // ends with the last limit bytes, at least
	file    *os.File
	saved   int64
	saveErr error

	told       int64  // how much of total the model has had
	toldBeyond string // and the unfinished line after that
}

func (s *Shell) newOutput(terminal bool) *output {
	return &output{limit: s.options.OutputLimit, scratch: s.options.Scratch, mask: s.options.Mask, terminal: terminal}
}

// Write never fails: a command should not die because its output cannot be saved.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.received += int64(len(p))
	if o.pending = append(o.pending, p...); len(o.pending) < batch {
		return len(p), nil
	}
	text := o.frames(o.pending)
	end := max(0, len(text)-overlap)
	// A known secret lies within a line, and seldom has one of the other characters.
	for _, separators := range []string{"\n", ` ,"'`} {
		if at := strings.LastIndexAny(text[:end], separators); at >= 0 && end-at < batch/2 {
			end = at + 1
			break
		}
	}
	o.commit(text[:end])
	o.pending = append(o.pending[:0], text[end:]...)
	return len(p), nil
}

func (o *output) frames(raw []byte) string {
	if o.terminal {
		return strings.ReplaceAll(lastFrames(string(raw)), "\r\n", "\n")
	}
	return lastFrames(string(raw))
}

// masked masks text as what follows the lines before it, which may have begun a private key.
func (o *output) masked(text string) string {
	if text == "" {
		return ""
	}
	text = o.mask(o.before + text)
	for range strings.Count(o.before, "\n") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSuffix(text, "\r")
}

func (o *output) commit(text string) {
	o.keep(o.masked(text))
	before := last(o.before+last(text, overlap), overlap)
	o.before = strings.Clone(before[:strings.LastIndexByte(before, '\n')+1])
}

// flush keeps all that is pending but for a short unfinished line, which it returns.
func (o *output) flush() (unfinished string) {
	end := bytes.LastIndexByte(o.pending, '\n') + 1
	if len(o.pending)-end > overlap {
		end = len(o.pending)
	}
	o.commit(o.frames(o.pending[:end]))
	o.pending = append(o.pending[:0], o.pending[end:]...)
	return o.masked(o.frames(o.pending))
}

func (o *output) keep(text string) {
	o.head = append(o.head, text[:min(len(text), o.limit/5-len(o.head))]...)
	o.total += int64(len(text))
	o.recent = append(o.recent, text...)
	if o.file != nil {
		o.save(o.recent[len(o.recent)-len(text):])
	} else if o.total > int64(o.limit) {
		o.startFile()
	}
	if len(o.recent)/4 > o.limit {
		o.recent = append(o.recent[:0], o.recent[len(o.recent)-o.limit:]...)
	}
}

// startFile relies on recent holding everything so far.
func (o *output) startFile() {
	if o.file != nil || o.saveErr != nil {
		return
	}
	if o.saveErr = os.MkdirAll(o.scratch, 0o700); o.saveErr == nil {
		o.file, o.saveErr = os.CreateTemp(o.scratch, "output-*.txt")
	}
	if o.save(o.recent); o.closed {
		o.file.Close()
	}
}

func (o *output) save(p []byte) {
	if o.saveErr == nil && o.saved < maxSaved && len(p) > 0 {
		var n int
		n, o.saveErr = o.file.Write(p[:min(int64(len(p)), maxSaved-o.saved)])
		o.saved += int64(n)
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.commit(o.frames(o.pending))
	o.pending, o.closed = nil, true
	o.file.Close() // which a nil file allows
}

// size returns how many bytes the command has printed.
func (o *output) size() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.received
}

// latest returns at most the last n bytes.
func (o *output) latest(n int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	n = min(n, o.limit)
	return valid(last(last(string(o.recent), n)+o.masked(o.frames(o.pending)), n))
}

// unread returns what is new since the last call. Past limit, it returns the end
// of that, where the errors and the summary are, and the first time the start too.
func (o *output) unread(limit int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	unfinished := o.flush()
	fresh, from, seen := o.total-o.told, o.told, o.toldBeyond
	o.told, o.toldBeyond = o.total, unfinished
	text := string(o.recent[len(o.recent)-int(min(fresh, int64(len(o.recent)))):]) + unfinished
	size := fresh + int64(len(unfinished))
	if size <= int64(limit) {
		return valid(strings.TrimPrefix(text, seen))
	}
	o.startFile()
	var head string
	if from == 0 {
		head = string(o.head[:min(len(o.head), limit/5)])
	}
	tail := last(text, limit-len(head))
	return valid(fmt.Sprintf("%s\n[%d bytes left out. %s]\n%s", head, size-int64(len(head)+len(tail)), o.whereSaved(), tail))
}

// fileNote says where all the output is, if it has been saved.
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
func last(text string, n int) string {
	if len(text) <= n {
		return text
	}
	text = text[len(text)-n:]
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

func valid(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }
