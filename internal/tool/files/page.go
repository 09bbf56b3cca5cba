package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"pollux/internal/fs/workspace"
)

const (
	maxLines     = 2000
	maxLineChars = 2000
	// maxColumns is how much of one line start_column gives.
	maxColumns = 30_000
	cutMark    = "[…]"
)

// page is a range of lines, within a budget of bytes.
type page struct {
	first, last int // last is 0 for as many as fit
	column      int // if set, only the first line is wanted, from this character
	budget      int
	textOnly    bool // an image or document will not do
	imageOnly   bool
}

// pager reads one page of a text, and notes which bytes it does not show.
type pager struct {
	*bufio.Reader
	offset int64
	unseen [][2]int64
	lossy  bool
}

// pass moves on by some bytes that are shown, then some that are not.
func (r *pager) pass(shown, unseen int64) {
	start := r.offset + shown
	r.offset = start + unseen
	if last := len(r.unseen) - 1; last >= 0 && r.unseen[last][1] == start {
		r.unseen[last][1] = r.offset
	} else if unseen > 0 {
		r.unseen = append(r.unseen, [2]int64{start, r.offset})
	}
}

func (r *pager) read(p page) (string, error) {
	number := 0
	for ; number < p.first-1 && r.more(); number++ {
		_, size, err := r.nextLine(0)
		if r.pass(0, size); err != nil {
			return "", err
		}
	}
	if _, err := r.Peek(1); errors.Is(err, io.EOF) && number == 0 {
		return "[The file is empty.]", nil
	} else if errors.Is(err, io.EOF) {
		return "", fmt.Errorf("start_line is past the end of the file, which has %s", count(number, "line", "lines"))
	}
	width, skipped := maxLineChars, max(p.column-1, 0)
	if p.column > 0 {
		width, p.last = maxColumns, p.first
		if err := r.skipColumns(skipped); err != nil {
			return "", err
		}
	}
	var text strings.Builder
	cut, firstCut := 0, 0
	for ; (p.last == 0 || number < p.last) && number-p.first+1 < maxLines && text.Len() < p.budget && r.more(); number++ {
		line, size, err := r.nextLine((width + 2) * utf8.UTFMax)
		if err != nil {
			return "", err
		}
		shown, used := showLine(line, width)
		text.WriteString(shown)
		r.pass(int64(used), size-int64(used))
		r.lossy = r.lossy || !utf8.Valid(line[:used])
		if int64(used) < size {
			if cut++; cut == 1 {
				firstCut = number + 1
			}
		}
	}
	note, err := r.note(p, number)
	if cut > 0 {
		note += fmt.Sprintf("[%s cut. For the rest of line %d, call read_file with that start_line and start_column %d.]\n",
			count(cut, "line is", "lines are"), firstCut, skipped+width+1)
	}
	if r.lossy {
		note += "[The file is not valid UTF-8. Its encoding is unknown, and \ufffd stands for other bytes. Edit it with replace, and add only ASCII.]\n"
	}
	return note + text.String(), err
}

// more is true also on an error, which the next read then returns.
func (r *pager) more() bool {
	_, err := r.Peek(1)
	return !errors.Is(err, io.EOF)
}

func (r *pager) skipColumns(n int) error {
	for i := range n {
		char, size, err := r.ReadRune()
		if char == '\n' || errors.Is(err, io.EOF) {
			return fmt.Errorf("start_column is past the end of the line, which has %s", count(i, "character", "characters"))
		} else if err != nil {
			return err
		}
		r.pass(0, int64(size))
	}
	return nil
}

// note reads the rest of the file, and says which part of it a page is.
func (r *pager) note(p page, last int) (string, error) {
	var more lineCounter
	// Counting all of a huge log would make every page of it slow.
	n, err := io.Copy(&more, io.LimitReader(r, workspace.MaxSize))
	r.pass(0, n)
	total := fmt.Sprint(last + more.lines())
	if n == workspace.MaxSize {
		total = "at least " + total
	}
	switch {
	case n > 0 && last != p.last:
		return fmt.Sprintf("[Lines %d-%d of %s. For more, call read_file with start_line %d.]\n", p.first, last, total, last+1), err
	case n > 0 || p.first > 1:
		return fmt.Sprintf("[Lines %d-%d of %s.]\n", p.first, last, total), err
	}
	return "", err
}

// nextLine returns up to keep bytes of a line with its end, and the size of all of it.
func (r *pager) nextLine(keep int) (line []byte, size int64, err error) {
	for {
		piece, err := r.ReadSlice('\n')
		line, size = append(line, piece[:min(len(piece), keep-len(line))]...), size+int64(len(piece))
		if err == nil || errors.Is(err, io.EOF) {
			return line, size, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, 0, err
		}
	}
}

// showLine returns a line as the model sees it: UTF-8, ending in LF, and of at
// most width characters. used is how many of the line's bytes that shows.
func showLine(line []byte, width int) (shown string, used int) {
	body, eol := cutEOL(string(line))
	chars := 0
	for i := range body {
		if chars++; chars > width {
			return legible(body[:i]) + cutMark + "\n", i
		}
	}
	return legible(body) + withLF(eol), len(line)
}

// firstOfLast returns the number of the first of a text's last n lines.
func firstOfLast(text io.Reader, n int) (int, error) {
	var all lineCounter
	_, err := io.Copy(&all, text)
	return max(all.lines()-n+1, 1), err
}

type lineCounter struct {
	ends    int
	partial bool
}

func (c *lineCounter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		c.ends, c.partial = c.ends+bytes.Count(p, []byte("\n")), p[len(p)-1] != '\n'
	}
	return len(p), nil
}

func (c *lineCounter) lines() int {
	if c.partial {
		return c.ends + 1
	}
	return c.ends
}
