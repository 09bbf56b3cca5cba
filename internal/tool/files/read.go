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
	"sync"

	"golang.org/x/sync/semaphore"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pollux/internal/fs/textfile"
	"pollux/internal/fs/workspace"
	"pollux/internal/guard/secret"
	"pollux/internal/llm"
	"pollux/internal/tool"
)

// binaryProbe is how far into a file a NUL marks it as binary, as in git.
const binaryProbe = 8000

//go:embed read_file.md
var readDescription string

type readArgs struct {
	Path   string `json:"file_path"`
	Start  int    `json:"start_line"`
	End    int    `json:"end_line"`
	Column int    `json:"start_column"`
}

func (f *Files) readTool() *tool.Tool {
	return tool.Definition[readArgs]{
		Name:        "read_file",
		Description: readDescription,
		Schema: `{"type":"object","required":["file_path"],"properties":{
			"file_path":{"type":"string"},
			"start_line":{"type":"integer","description":"-50 gives the last 50 lines"},
			"end_line":{"type":"integer","minimum":1},
			"start_column":{"type":"integer","description":"For the rest of a cut line"}}}`,
		Kind:     tool.Read,
		ReadOnly: true,
		Describe: func(args readArgs) tool.Summary {
			summary := f.fileSummary("Read", args.Path, args.Start)
			if args.Path != "" && args.End > 0 {
				summary.Title += fmt.Sprintf(" (lines %d-%d)", max(args.Start, 1), args.End)
			} else if args.Path != "" && args.Start > 1 {
				summary.Title += fmt.Sprintf(" (from line %d)", args.Start)
			} else if args.Path != "" && args.Start < 0 {
				summary.Title += fmt.Sprintf(" (last %d lines)", -args.Start)
			}
			return summary
		},
		Prepare: reading(f, func(args readArgs) string { return args.Path }, f.read),
	}.Tool()
}

func (f *Files) read(ctx context.Context, args readArgs) (tool.Result, error) {
	if args.Path == "" {
		return tool.Result{}, required("file_path")
	}
	if args.Column < 0 || args.End < 0 || args.End > 0 && args.End < args.Start {
		return tool.Result{}, errors.New("lines and columns are numbered from 1, and end_line cannot come before start_line")
	}
	p, err := f.ws.Locate(args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	if err := f.placeOf(p, true).refuseIfHidden(); err != nil {
		return tool.Result{}, err
	}
	want := page{first: max(args.Start, 1), last: args.End, column: args.Column, budget: maxOutput}
	if args.Start < 0 {
		_, err = f.open(ctx, p, func(s *source) (err error) {
			want.first, err = firstOfLast(s.text, -args.Start)
			return err
		})
	}
	var result tool.Result
	if err == nil {
		result, err = f.content(ctx, p, want)
	}
	if err != nil {
		return result, f.withNeighbours(ctx, args.Path, err)
	}
	return result, nil
}

// source is an open file, in the form that the model gets it.
type source struct {
	raw      *bufio.Reader
	media    *mediaFormat  // nil for text
	text     *bufio.Reader // decoded; a notebook's cells
	notebook bool
}

// open has use read a file, and returns the digest of as much as was read.
func (f *Files) open(ctx context.Context, p workspace.Path, use func(*source) error) (string, error) {
	file, err := f.ws.Open(ctx, p)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var sum digest
	probe := binaryProbe
	if isSecretPath(p.Abs) {
		probe = secret.MaxFileSize
	}
	s := &source{raw: bufio.NewReaderSize(io.TeeReader(textfile.Interruptible(ctx, file), &sum), probe)}
	head, _ := s.raw.Peek(probe) // an error comes again with the next read
	f.learnSecrets(p.Abs, head)
	s.media = mediaFormatOf(head)
	var text io.Reader = transform.NewReader(s.raw, unicode.BOMOverride(transform.Nop))
	if s.media == nil && isNotebook(p.Rel) {
		if text, s.notebook, err = asCells(ctx, text); err != nil {
			return "", err
		}
	}
	s.text = bufio.NewReaderSize(text, 64<<10)
	err = use(s)
	return sum.String(), err
}

// parsingNotebook is shared by every session in the process, as a notebook is parsed whole.
var parsingNotebook = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(1) })

// asCells returns a notebook's cells, or the text as it is if it is no notebook.
func asCells(ctx context.Context, text io.Reader) (_ io.Reader, notebook bool, err error) {
	if err := parsingNotebook().Acquire(ctx, 1); err != nil {
		return nil, false, err
	}
	defer parsingNotebook().Release(1)
	var data strings.Builder
	if _, err := io.Copy(&data, io.LimitReader(text, workspace.MaxSize)); err != nil {
		return nil, false, err
	}
	if cells := parseCells(data.String()); cells != nil {
		return strings.NewReader(showCells(cells)), true, nil
	}
	return io.MultiReader(strings.NewReader(data.String()), text), false, nil
}

// content returns a page of a text file, or the whole of an image or document.
func (f *Files) content(ctx context.Context, p workspace.Path, want page) (result tool.Result, err error) {
	name := f.ws.Short(p.Abs)
	version, err := f.open(ctx, p, func(s *source) (err error) {
		if want.imageOnly && (s.media == nil || !strings.HasPrefix(s.media.mime, "image/")) {
			return errNotImage
		}
		if s.media == nil {
			result, err = s.readPage(name, want)
			return err
		}
		if want.textOnly {
			return errNotText
		}
		media, err := s.media.load(ctx, s.raw)
		if err != nil {
			return fmt.Errorf("%s cannot be shown to the model: %w", name, err)
		}
		result = tool.Result{Output: fmt.Sprintf("[%s is attached as %s.]", name, media.MIME), Media: []llm.Media{media}}
		return nil
	})
	for i := range result.Saw {
		result.Saw[i].Path, result.Saw[i].Digest = p.Real(), version
	}
	return result, err
}

func (s *source) readPage(name string, want page) (tool.Result, error) {
	if head, _ := s.text.Peek(binaryProbe); bytes.IndexByte(head, 0) >= 0 {
		return tool.Result{}, fmt.Errorf("%s is a binary file; only text, images and PDFs can be read", name)
	}
	pager := pager{Reader: s.text}
	output, err := pager.read(want)
	switch {
	case err != nil:
		return tool.Result{}, fmt.Errorf("%s: %w", name, err)
	case s.notebook:
		return tool.Result{Output: notebookHelp + output}, nil
	}
	return tool.Result{Output: output, Saw: []tool.Sight{{Unseen: pager.unseen, Lossy: pager.lossy}}}, nil
}
