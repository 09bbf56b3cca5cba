package files

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"pollux/internal/fs/workspace"
	"pollux/internal/tool"
)

var (
	//go:embed replace.md
	replaceDescription string
	//go:embed write_file.md
	writeDescription string
)

// A string that is left out must not pass for an empty one, which would erase text.
type (
	replaceArgs struct {
		Path     string  `json:"file_path"`
		Old      *string `json:"old_string"`
		New      *string `json:"new_string"`
		Multiple bool    `json:"allow_multiple"`
	}
	writeArgs struct {
		Path    string  `json:"file_path"`
		Content *string `json:"content"`
	}
)

func (f *Files) replaceTool() *tool.Tool {
	return tool.Definition[replaceArgs]{
		Name:        "replace",
		Description: replaceDescription,
		Schema: `{"type":"object","required":["file_path","old_string","new_string"],"properties":{
			"file_path":{"type":"string"},
			"instruction":{"type":"string","description":"The purpose, in a few words"},
			"old_string":{"type":"string"},
			"new_string":{"type":"string"},
			"allow_multiple":{"type":"boolean","description":"Replace every occurrence"}}}`,
		Kind:     tool.Edit,
		Describe: func(args replaceArgs) tool.Summary { return f.fileSummary("Edit", args.Path, 0) },
		Prepare:  f.prepareReplace,
	}.Tool()
}

func (f *Files) writeTool() *tool.Tool {
	return tool.Definition[writeArgs]{
		Name:        "write_file",
		Description: writeDescription,
		Schema: `{"type":"object","required":["file_path","content"],"properties":{
			"file_path":{"type":"string"},
			"content":{"type":"string"}}}`,
		Kind:     tool.Edit,
		Describe: func(args writeArgs) tool.Summary { return f.fileSummary("Write", args.Path, 0) },
		Prepare:  f.prepareWrite,
	}.Tool()
}

// edit is a change to one file, in the making.
type edit struct {
	tool.Change
	path workspace.Path
	name string
}

func (f *Files) beginEdit(ctx context.Context, name string) (*edit, error) {
	if name == "" {
		return nil, required("file_path")
	}
	if strings.HasSuffix(name, "/") {
		return nil, fmt.Errorf("%s names a folder; folders are made along with the files in them", name)
	}
	p, err := f.ws.ResolveWritable(name)
	if err != nil {
		return nil, err
	}
	before, err := f.ws.Read(ctx, p.Real())
	if err != nil && !isMissing(err) {
		return nil, err
	}
	return &edit{tool.Change{Path: p.Real(), Before: before, Created: err != nil}, p, f.ws.Short(name)}, nil
}

// action writes after, provided that the file is still the one that was approved.
func (f *Files) action(e *edit, after []byte, report string) *tool.Action {
	e.After = after
	return &tool.Action{Changes: []tool.Change{e.Change}, Run: func(ctx context.Context, _ *tool.Env) (tool.Result, error) {
		same, err := f.isUnchanged(ctx, e)
		if err != nil {
			return tool.Result{}, err
		}
		if !same {
			return tool.Result{}, fmt.Errorf("%s changed while this edit waited, so nothing was written; read it again", e.name)
		}
		old, _ := e.path.Stat() // nil for a new file
		if err := f.ws.Write(ctx, e.Path, after); err != nil {
			return tool.Result{}, err
		}
		if old != nil && workspace.HasHardLinks(old) {
			if now, err := e.path.Stat(); err == nil && !os.SameFile(old, now) {
				note := "The other hard links to " + e.name + " keep the old content."
				return tool.Result{Output: report + " " + note, Display: note}, nil
			}
		}
		return tool.Result{Output: report}, nil
	}}
}

// isUnchanged compares the file piece by piece, since two copies of it are in memory already.
func (f *Files) isUnchanged(ctx context.Context, e *edit) (bool, error) {
	p, err := f.ws.ResolveWritable(e.Path)
	if err != nil || p.Real() != e.Path {
		return false, err
	}
	file, err := f.ws.Open(ctx, p)
	if isMissing(err) {
		return e.Created, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	rest, piece := e.Before, make([]byte, min(len(e.Before)+1, 64<<10))
	for same := !e.Created; same; {
		n, err := file.Read(piece)
		if rest, same = bytes.CutPrefix(rest, piece[:n]); errors.Is(err, io.EOF) {
			return same && len(rest) == 0, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

func (f *Files) prepareWrite(ctx context.Context, args writeArgs) (*tool.Action, error) {
	if args.Content == nil {
		return nil, required("content")
	}
	e, err := f.beginEdit(ctx, args.Path)
	if err != nil {
		return nil, err
	}
	return f.overwrite(e, *args.Content), nil
}

// overwrite keeps the file's encoding and line ends, which the model has not seen.
func (f *Files) overwrite(e *edit, content string) *tool.Action {
	if e.Created {
		return f.action(e, []byte(content), "Created "+e.name+".")
	}
	doc, err := parseDocument(e.Before)
	if err != nil {
		return f.action(e, []byte(content), "Overwrote "+e.name+".")
	}
	if doc.mark != "" {
		content = strings.TrimPrefix(content, "\ufeff")
	}
	text := []byte(content)
	if !strings.Contains(content, "\r\n") {
		text = apply(doc.text, []change{{0, len(withLF(doc.text)), content}})
	}
	after, err := doc.encode(text)
	if err != nil {
		return f.action(e, text, "Overwrote "+e.name+" as UTF-8, since its old encoding, Windows-1252, cannot hold the new text.")
	}
	return f.action(e, after, "Overwrote "+e.name+".")
}

func (f *Files) prepareReplace(ctx context.Context, args replaceArgs) (*tool.Action, error) {
	if args.Old == nil || args.New == nil {
		return nil, errors.New("old_string and new_string are both required")
	}
	e, err := f.beginEdit(ctx, args.Path)
	switch {
	case err != nil:
		return nil, err
	case *args.Old == "" && len(e.Before) == 0:
		return f.overwrite(e, *args.New), nil
	case *args.Old == "":
		return nil, fmt.Errorf("old_string is empty, but %s is not; quote the text to change, or use write_file", e.name)
	case e.Created:
		return nil, fmt.Errorf("%s does not exist; create it with write_file", e.name)
	}
	doc, err := parseDocument(e.Before)
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w", e.name, err)
	}
	text, old, replacement := withLF(doc.text), withLF(*args.Old), withLF(*args.New)
	if doc.mark != "" && strings.HasPrefix(old, "\ufeff") && old != "\ufeff" {
		old, replacement = strings.TrimPrefix(old, "\ufeff"), strings.TrimPrefix(replacement, "\ufeff")
	}
	changes, loose, err := locate(text, old, replacement, args.Multiple)
	if errors.Is(err, errNotFound) && f.placeOf(e.path, true).HiddenBy() == "" {
		err = fmt.Errorf("%w. %s", err, nearest(ctx, text, old))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.name, err)
	}
	after, err := doc.encode(apply(doc.text, changes))
	if err != nil {
		return nil, fmt.Errorf("%s is in Windows-1252, which cannot hold all of new_string; use an escape or other characters", e.name)
	}
	if bytes.Equal(after, e.Before) {
		return nil, fmt.Errorf("this would leave %s as it is; line endings are kept whatever new_string has", e.name)
	}
	report := fmt.Sprintf("Edited %s at %s.", e.name, lineList(text, changes))
	if loose {
		report += " The whitespace of old_string differed from the file's; new_string was indented to fit."
	}
	return f.action(e, after, report), nil
}
