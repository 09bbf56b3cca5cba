package files

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"pollux/internal/guard/secret"
	"pollux/internal/tool"
	"pollux/internal/wire/jsonx"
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
			"instruction":{"type":"string"},
			"old_string":{"type":"string"},
			"new_string":{"type":"string"},
			"allow_multiple":{"type":"boolean","description":"Every occurrence"}}}`,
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

func (f *Files) prepareWrite(ctx context.Context, args writeArgs) (*tool.Action, error) {
	if args.Content == nil {
		return nil, required("content")
	}
	return f.prepareEdit(ctx, args.Path, func(e *edit) error { return e.overwrite(*args.Content) })
}

// overwrite keeps the file's encoding and line ends, which the model has not seen.
func (e *edit) overwrite(content string) error {
	doc, err := parseDocument(e.Before)
	switch {
	case err != nil:
		return fmt.Errorf("%s is a binary file, which you cannot have read; if it is meant to go, delete it first", e.name)
	case !utf8.ValidString(doc.text):
		return fmt.Errorf("%s: %swriting it whole would lose text; change its ASCII parts with replace", e.name, unknownEncoding)
	case isNotebook(e.Path) && parseCells(doc.text) != nil:
		e.isNotebook = true
	}
	if err := checkWhole(doc.text, content); err != nil {
		return err
	}
	if doc.mark != "" {
		content = strings.TrimPrefix(content, "\ufeff")
	}
	text := []byte(content)
	if !strings.Contains(content, "\r\n") {
		text = apply(doc.text, []change{{0, len(withLF(doc.text)), content}})
	}
	if e.report = "Overwrote " + e.name + "."; e.Created {
		e.report = "Created " + e.name + "."
	}
	e.After, err = doc.encode(text)
	if strings.TrimSpace(doc.text) != "" && !bytes.Equal(e.After, e.Before) {
		e.overwritten = doc.text
	}
	return err
}

func (f *Files) prepareReplace(ctx context.Context, args replaceArgs) (*tool.Action, error) {
	if args.Old == nil || args.New == nil {
		return nil, errors.New("old_string and new_string are both required")
	}
	return f.prepareEdit(ctx, args.Path, func(e *edit) error {
		switch {
		case *args.Old == "" && len(e.Before) == 0:
			return e.overwrite(*args.New)
		case *args.Old == "":
			return fmt.Errorf("old_string is empty, but %s is not; quote the text to change, or use write_file", e.name)
		case e.Created:
			return f.withNeighbours(ctx, args.Path, fmt.Errorf("%s: %w; write_file would create it", e.name, fs.ErrNotExist))
		}
		searched, err := e.replace(withLF(*args.Old), withLF(*args.New), args.Multiple)
		switch {
		case errors.Is(err, errNotFound) && strings.Contains(*args.Old, secret.Mark):
			err = fmt.Errorf("%w: %s stands for a secret that you were not shown; quote only the text around it", err, secret.Mark)
		case errors.Is(err, errNotFound) && f.placeOf(e.path, true).HiddenBy() == "":
			err = fmt.Errorf("%w. %s", err, nearest(ctx, searched, withLF(*args.Old)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		return nil
	})
}

// replace also returns the text in which it looked for old.
func (e *edit) replace(old, replacement string, multiple bool) (searched string, err error) {
	doc, err := parseDocument(e.Before)
	if err != nil {
		return "", err
	}
	text := withLF(doc.text)
	if doc.mark != "" && strings.HasPrefix(old, "\ufeff") && old != "\ufeff" {
		old, replacement = strings.TrimPrefix(old, "\ufeff"), strings.TrimPrefix(replacement, "\ufeff")
	}
	if !utf8.ValidString(text) && strings.Contains(old+replacement, "\ufffd") {
		if old, replacement, err = withFileBytes(text, old, replacement); err != nil {
			return text, err
		}
	}
	var changes []change
	var cells []cell
	if isNotebook(e.Path) {
		cells = parseCells(text)
	}
	if cells == nil {
		searched = text
		changes, err = e.locateInText(text, old, replacement, multiple)
	} else {
		searched = showCells(cells)
		changes, err = e.locateInNotebook(text, cells, old, replacement, multiple)
	}
	if err != nil {
		return searched, err
	}
	if err := checkWhole(old, replacement); err != nil {
		return "", err
	}
	if !utf8.ValidString(text) {
		if err := checkUnknownEncoding(text, changes); err != nil {
			return "", err
		}
	}
	if e.After, err = doc.encode(apply(doc.text, changes)); err == nil && bytes.Equal(e.After, e.Before) {
		err = errors.New("this would leave it as it is; line endings are kept whatever new_string has")
	}
	e.partial = true
	return "", err
}

func (e *edit) locateInText(text, old, replacement string, multiple bool) ([]change, error) {
	changes, loose, err := locate(text, old, replacement, multiple)
	if e.report = fmt.Sprintf("Edited %s at %s.", e.name, lineList(text, changes)); loose {
		e.report += " The whitespace of old_string differed from the file's; new_string was indented to fit."
	}
	return changes, err
}

// locateInNotebook looks in the cells and, for the sake of metadata, then in the JSON itself.
func (e *edit) locateInNotebook(text string, cells []cell, old, replacement string, multiple bool) ([]change, error) {
	changes, numbers, err := editCells(text, cells, old, replacement, multiple)
	if !errors.Is(err, errNotFound) {
		e.report = fmt.Sprintf("Edited %s in cell %s. Outputs stay as they were until the notebook is run.", e.name, strings.Join(numbers, ", "))
		return changes, err
	}
	if changes, err = e.locateInText(text, old, replacement, multiple); err == nil && !jsonx.Raw(apply(text, changes)).IsValid(jsonx.Options()) {
		err = errors.New("this would leave JSON that is not valid; quote a cell's text as read_file shows it")
	}
	return changes, err
}
