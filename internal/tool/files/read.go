package files

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pollux/internal/fs/workspace"
	"pollux/internal/llm"
	"pollux/internal/tool"
)

const (
	maxLines     = 2000
	maxLineChars = 2000
	// binaryProbe is how far into a file a NUL marks it as binary, as in git.
	binaryProbe = 8000
)

//go:embed read_file.md
var readDescription string

type readArgs struct {
	Path  string `json:"file_path"`
	Start int    `json:"start_line"`
	End   int    `json:"end_line"`
}

func (f *Files) readTool() *tool.Tool {
	return tool.Definition[readArgs]{
		Name:        "read_file",
		Description: readDescription,
		Schema: `{"type":"object","required":["file_path"],"properties":{
			"file_path":{"type":"string","description":"Absolute, or relative to the workspace"},
			"start_line":{"type":"integer","minimum":1},
			"end_line":{"type":"integer","minimum":1,"description":"Inclusive"}}}`,
		Kind:     tool.Read,
		ReadOnly: true,
		Describe: func(args readArgs) tool.Summary {
			summary := f.fileSummary("Read", args.Path, args.Start)
			if args.Path != "" && args.End > 0 {
				summary.Title += fmt.Sprintf(" (lines %d-%d)", max(args.Start, 1), args.End)
			} else if args.Path != "" && args.Start > 1 {
				summary.Title += fmt.Sprintf(" (from line %d)", args.Start)
			}
			return summary
		},
		Prepare: reading(f.read),
	}.Tool()
}

func (f *Files) read(ctx context.Context, args readArgs) (tool.Result, error) {
	if args.Path == "" {
		return tool.Result{}, required("file_path")
	}
	if args.Start < 0 || args.End < 0 || args.End > 0 && args.End < args.Start {
		return tool.Result{}, errors.New("lines are numbered from 1, and end_line cannot come before start_line")
	}
	p, err := f.ws.Resolve(args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	if err := f.placeOf(p, true).refuseIfHidden(); err != nil {
		return tool.Result{}, err
	}
	return f.content(ctx, p, page{first: max(args.Start, 1), last: args.End, budget: maxOutput})
}

// content returns a page of a text file, or the whole of an image or document.
func (f *Files) content(ctx context.Context, p workspace.Path, want page) (tool.Result, error) {
	file, err := f.ws.Open(ctx, p)
	if err != nil {
		return tool.Result{}, err
	}
	defer file.Close()
	name := f.ws.Short(p.Abs)
	raw := bufio.NewReaderSize(interruptible{ctx, file}, binaryProbe)
	head, _ := raw.Peek(binaryProbe) // an error comes again with the next read
	if format := mediaFormatOf(head); format != nil {
		if want.textOnly {
			return tool.Result{}, errNotText
		}
		media, err := format.load(ctx, raw)
		if err != nil {
			return tool.Result{}, fmt.Errorf("%s cannot be shown to the model: %w", name, err)
		}
		return tool.Result{Output: fmt.Sprintf("[%s is attached as %s.]", name, media.MIME), Media: []llm.Media{media}}, nil
	}
	text := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), 64<<10)
	if head, _ := text.Peek(binaryProbe); bytes.IndexByte(head, 0) >= 0 {
		return tool.Result{}, fmt.Errorf("%s is a binary file; only text, images and PDFs can be read", name)
	}
	output, err := want.read(text)
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s: %w", name, err)
	}
	return tool.Result{Output: output}, nil
}

// interruptible is a reader that fails once its context ends.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// page is a range of lines, within a budget of bytes.
type page struct {
	first, last int // last is 0 for as many as fit
	budget      int
	textOnly    bool // an image or document will not do
}

func (p page) read(r *bufio.Reader) (string, error) {
	var text strings.Builder
	number, cut := 0, 0
	for (p.last == 0 || number < p.last) && number-p.first+1 < maxLines && text.Len() < p.budget {
		line, err := nextLine(r)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		if number++; number >= p.first {
			shown, wasCut := showLine(line)
			if text.WriteString(shown); wasCut {
				cut++
			}
		}
	}
	switch {
	case number == 0:
		return "[The file is empty.]", nil
	case number < p.first:
		return "", fmt.Errorf("start_line is past the end of the file, which has %s", count(number, "line", "lines"))
	}
	note, err := p.note(r, number)
	if cut > 0 {
		note += fmt.Sprintf("[%s cut at %d characters.]\n", count(cut, "line is", "lines are"), maxLineChars)
	}
	return note + text.String(), err
}

// note says which part of the file a page is, given the rest of the file.
func (p page) note(rest io.Reader, last int) (string, error) {
	var more lineCounter
	// Counting all of a huge log would make every page of it slow.
	n, err := io.Copy(&more, io.LimitReader(rest, workspace.MaxSize))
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

// nextLine returns a line and its end, or the start of one that outgrows r's buffer.
func nextLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = r.ReadSlice('\n')
		}
	}
	if len(line) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

// showLine returns a line as the model sees it: UTF-8, ending in LF, and not too long.
func showLine(line []byte) (shown string, cut bool) {
	text := legible(string(line))
	if body, ok := strings.CutSuffix(text, "\r\n"); ok {
		text = body + "\n"
	}
	chars := 0
	for i := range strings.TrimSuffix(text, "\n") {
		if chars++; chars > maxLineChars {
			return text[:i] + "[…]\n", true
		}
	}
	return text, false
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
