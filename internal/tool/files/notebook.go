package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json/jsontext"

	"pollux/internal/fs/workspace"
	"pollux/internal/wire/jsonx"
)

const (
	cellHeader    = "# %% "
	outputPrefix  = "#> "
	maxCellOutput = 2000
	maxCells      = 20_000
	notebookHelp  = "[A notebook, shown as cells with their outputs after #>. replace edits the text of one cell: " +
		"a line \"# %% [code]\" or \"# %% [markdown]\" in new_string starts a new cell, and a cell left empty is deleted.]\n"
)

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// cell is a cell of a Jupyter notebook, and where its JSON is in the file.
type cell struct {
	ID      string    `json:"id"`
	Type    string    `json:"cell_type"`
	Source  jsonx.Raw `json:"source"`
	Outputs []struct {
		Text  jsonx.Raw            `json:"text"`
		Data  map[string]jsonx.Raw `json:"data"`
		Error string               `json:"ename"`
		Value string               `json:"evalue"`
	} `json:"outputs"`

	start, end int
}

// parseCells returns nil for a text that is no notebook, or has no cells or too many.
func parseCells(text string) (cells []cell) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsonx.Options())
	if !enterMember(decoder, "cells") || decoder.PeekKind() != '[' {
		return nil
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil
	}
	for decoder.PeekKind() != ']' {
		var c cell
		raw, err := decoder.ReadValue()
		if err != nil || jsonx.Unmarshal(raw, &c) != nil || c.Source == nil || len(cells) == maxCells {
			return nil
		}
		c.end = int(decoder.InputOffset())
		c.start = c.end - len(raw)
		cells = append(cells, c)
	}
	return cells
}

// enterMember reads into an object as far as the value of one member.
func enterMember(decoder *jsontext.Decoder, name string) bool {
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return false
	}
	for {
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() != '"' {
			return false
		}
		if key.String() == name {
			return true
		}
		if decoder.SkipValue() != nil {
			return false
		}
	}
}

// joined returns text that a notebook stores as one string or as a list of lines.
func joined(raw jsonx.Raw) (text string) {
	var lines []string
	if jsonx.Unmarshal(raw, &text) != nil && jsonx.Unmarshal(raw, &lines) == nil {
		return strings.Join(lines, "")
	}
	return text
}

func showCells(cells []cell) string {
	var out strings.Builder
	for i, c := range cells {
		fmt.Fprintf(&out, "%s[%s] cell %d\n%s\n", cellHeader, oneLine(c.Type), i+1, strings.TrimSuffix(joined(c.Source), "\n"))
		for line := range strings.Lines(c.output()) {
			out.WriteString(outputPrefix + line)
		}
	}
	return out.String()
}

// output returns the text of a cell's outputs, and only the types of the rest.
func (c cell) output() string {
	var lines []string
	for _, o := range c.Outputs {
		if o.Error != "" {
			lines = append(lines, o.Error+": "+o.Value)
		}
		if text := joined(o.Text) + joined(o.Data["text/plain"]); text != "" {
			lines = append(lines, strings.TrimSuffix(text, "\n"))
		}
		if delete(o.Data, "text/plain"); len(o.Data) > 0 {
			lines = append(lines, "["+strings.Join(slices.Sorted(maps.Keys(o.Data)), ", ")+"]")
		}
	}
	text := strings.Join(lines, "\n")
	if len(text) > maxCellOutput {
		// The cut takes whole words, since part of a secret may be too little to mask.
		inWord := func(r rune) bool { return r < utf8.RuneSelf && !strings.ContainsRune(" \t\n\"',", r) }
		head, tail := strings.TrimRightFunc(text[:maxCellOutput/2], inWord), strings.TrimLeftFunc(text[len(text)-maxCellOutput/2:], inWord)
		text = strings.ToValidUTF8(head+"\n"+cutMark+"\n"+tail, "")
	}
	if text == "" {
		return ""
	}
	return ansi.Strip(text) + "\n"
}

// editCells returns the changes to a notebook's JSON that make a replacement in the text of its cells.
func editCells(text string, cells []cell, old, replacement string, multiple bool) (changes []change, numbers []string, err error) {
	// The model may quote a cell with its header, which is not part of the text.
	if header, body, _ := strings.Cut(old, "\n"); strings.HasPrefix(header, cellHeader+"[") && strings.Contains(header, "] cell ") && body != "" {
		old, replacement = body, strings.TrimPrefix(replacement, header+"\n")
	}
	size := len(text)
	for i, c := range cells {
		source := withLF(joined(c.Source))
		if !strings.HasSuffix(source, "\n") && strings.HasSuffix(old, "\n") {
			source += "\n" // as it was shown
		}
		found, _, err := locate(source, old, replacement, multiple)
		if errors.Is(err, errNotFound) {
			continue
		} else if err != nil {
			return nil, nil, fmt.Errorf("in cell %d, %w", i+1, err)
		}
		if size += sizeAfter(source, found) - len(source); size > workspace.MaxSize {
			return nil, nil, errTooLarge
		}
		changes = append(changes, c.rewrite(text, cells, i, string(apply(source, found))))
		numbers = append(numbers, fmt.Sprint(i+1))
	}
	switch {
	case len(changes) == 0:
		return nil, nil, errNotFound
	case len(changes) > 1 && !multiple:
		return nil, nil, fmt.Errorf("old_string occurs in cells %s; include more of its cell, or set allow_multiple", strings.Join(numbers, ", "))
	case len(changes) > 1 && slices.ContainsFunc(changes, func(c change) bool { return c.text == "" }):
		return nil, nil, errors.New("this would empty a cell while it changes others; delete cells one at a time")
	}
	return changes, numbers, nil
}

// rewrite returns the change that gives cells[i] a new source, laid out as the file is.
func (c cell) rewrite(text string, cells []cell, i int, source string) change {
	layout := layoutOf(text, c)
	before := withLF(joined(c.Source))
	own, added := splitCells(source, before)
	if strings.HasSuffix(before, "\n") && added == nil {
		own += "\n" // linesOf takes one off
	}
	var parts []string
	if strings.TrimSpace(own) != "" || len(added) == 0 && len(cells) == 1 {
		decoder := jsontext.NewDecoder(strings.NewReader(text[c.start:c.end]), jsonx.Options())
		enterMember(decoder, "source")
		raw, _ := decoder.ReadValue() // the cell has been parsed before
		end := c.start + int(decoder.InputOffset())
		parts = append(parts, text[c.start:end-len(raw)]+layout.format(linesOf(own), layout.outer+layout.unit)+text[end:c.end])
	}
	for n, fresh := range added {
		if c.ID != "" { // only notebooks of format 4.5 may have ids, and there they must
			fresh.ID = strings.ReplaceAll(digestOf(fmt.Append(nil, digestOf([]byte(text)), i, n)), "-", "")
		}
		parts = append(parts, layout.format(fresh, layout.outer))
	}
	switch {
	case len(parts) > 0 && layout.unit == "":
		return change{c.start, c.end, strings.Join(parts, ",")}
	case len(parts) > 0:
		return change{c.start, c.end, strings.Join(parts, ",\n"+layout.outer)}
	case i > 0:
		return change{start: cells[i-1].end, end: c.end}
	}
	return change{start: c.start, end: cells[1].start}
}

// newCell has its fields in the order that Jupyter writes them.
type newCell struct {
	Type     string    `json:"cell_type"`
	Count    jsonx.Raw `json:"execution_count,omitzero"`
	ID       string    `json:"id,omitzero"`
	Metadata struct{}  `json:"metadata"`
	Outputs  jsonx.Raw `json:"outputs,omitzero"`
	Source   []string  `json:"source"`
}

// splitCells returns the text before the first cell header, and the cells after
// it. A header that the cell had before is a comment of the user's.
func splitCells(source, before string) (own string, added []newCell) {
	texts := [][]byte{nil}
	for line := range strings.Lines(source) {
		rest, isHeader := strings.CutPrefix(line, cellHeader+"[")
		isHeader = isHeader && !strings.Contains(before, strings.TrimSpace(line))
		switch kind, _, _ := strings.Cut(rest, "]"); {
		case isHeader && kind == "code":
			added, texts = append(added, newCell{Type: kind, Count: jsonx.Raw("null"), Outputs: jsonx.Raw("[]")}), append(texts, nil)
		case isHeader && (kind == "markdown" || kind == "raw"):
			added, texts = append(added, newCell{Type: kind}), append(texts, nil)
		default:
			texts[len(added)] = append(texts[len(added)], line...)
		}
	}
	for i := range added {
		added[i].Source = linesOf(string(texts[i+1]))
	}
	return string(texts[0]), added
}

func linesOf(source string) []string {
	return slices.Collect(strings.Lines(strings.TrimSuffix(source, "\n")))
}

// jsonLayout is the indentation of a cell and of each level in it. unit is "" for JSON on one line.
type jsonLayout struct{ outer, unit string }

func layoutOf(text string, c cell) jsonLayout {
	_, inside, indented := strings.Cut(text[c.start:c.end], "\n")
	if !indented {
		return jsonLayout{}
	}
	outer := indentOf(text[strings.LastIndexByte(text[:c.start], '\n')+1:])
	const deepest = 16
	unit := cmp.Or(strings.TrimPrefix(indentOf(inside), outer), " ")
	return jsonLayout{outer[:min(len(outer), deepest)], unit[:min(len(unit), deepest)]}
}

func (l jsonLayout) format(value any, prefix string) string {
	data, _ := jsonx.Marshal(value) // strings and constants always encode
	if l.unit != "" {
		_ = (*jsonx.Raw)(&data).Indent(jsontext.WithIndentPrefix(prefix), jsontext.WithIndent(l.unit))
	}
	return string(data)
}
