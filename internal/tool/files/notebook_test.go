package files

import (
	"strings"
	"testing"

	"pollux/internal/wire/jsonx"
)

const (
	titleCell = `{
   "cell_type": "markdown",
   "metadata": {},
   "source": "# Title"
  }`
	plotCell = `{
   "cell_type": "code",
   "metadata": {},
   "outputs": [{"data": {"image/png": "QUJD", "text/plain": ["<Figure>"]}}, {"ename": "E", "evalue": "why"}],
   "source": [
    "n = 1\n",
    "plot(\"a\")"
   ]
  }`
	sampleNotebook = "{\n \"cells\": [\n  " + titleCell + ",\n  " + plotCell + "\n ],\n \"metadata\": {\"kernel\": \"py2\"}\n}\n"
)

func TestNotebookReadsAsCells(t *testing.T) {
	p := newProject(t, map[string]string{"n.ipynb": sampleNotebook, "torn.ipynb": sampleNotebook[:40]})
	p.wantOutput("read_file", args{"file_path": "n.ipynb"}, notebookHelp+
		"# %% [markdown] cell 1\n# Title\n# %% [code] cell 2\nn = 1\nplot(\"a\")\n#> <Figure>\n#> [image/png]\n#> E: why\n")
	p.wantOutput("read_file", args{"file_path": "torn.ipynb"}, sampleNotebook[:40])
	p.wantError("write_file", args{"file_path": "n.ipynb", "content": "{}"}, "edit its cells with replace")
	p.wantError("replace", args{"file_path": "n.ipynb", "old_string": `"py2"`, "new_string": "py3"}, "not valid")
	p.wantError("replace", args{"file_path": "n.ipynb", "old_string": "l", "new_string": "x"}, "cells 1, 2")
}

func TestNotebookEditsKeepEveryOtherByte(t *testing.T) {
	for _, c := range []struct{ old, new, oldJSON, newJSON string }{
		{"1\nplot(\"a\")\n", "2\nplot(\"é\")\n", "1\\n\",\n    \"plot(\\\"a", "2\\n\",\n    \"plot(\\\"é"},
		{"py2", "py3", "py2", "py3"},
		{"# Title", "", titleCell + ",\n  ", ""},
		{"# %% [code] cell 2\nn = 1\nplot(\"a\")", "", ",\n  " + plotCell, ""},
		{`plot("a")`, "plot(\"a\")\n# %% [code]\nx", plotCell, plotCell +
			",\n  {\n   \"cell_type\": \"code\",\n   \"execution_count\": null,\n   \"metadata\": {},\n   \"outputs\": [],\n   \"source\": [\n    \"x\"\n   ]\n  }"},
	} {
		p := newProject(t, map[string]string{"n.ipynb": sampleNotebook})
		p.mustRun("replace", args{"file_path": "n.ipynb", "old_string": c.old, "new_string": c.new})
		if got, want := p.onDisk("n.ipynb"), strings.Replace(sampleNotebook, c.oldJSON, c.newJSON, 1); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestNotebookCellKeepsItsOwnHeaderAndEnd(t *testing.T) {
	const before = `{"cells":[{"source":["# %% [markdown]\n","a\n"]}]}`
	p := newProject(t, map[string]string{"n.ipynb": before})
	p.mustRun("replace", args{"file_path": "n.ipynb", "old_string": "a\n", "new_string": "b\n"})
	if got := p.onDisk("n.ipynb"); got != strings.Replace(before, `"a`, `"b`, 1) {
		t.Error(got)
	}
}

func FuzzNotebook(f *testing.F) {
	f.Add(sampleNotebook, "n = 1", "# %% [raw]\n\"")
	f.Add(`{"cells":[{"id":"a","source":"x"},{"source":["x"]}]}`, "x", "")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		text = withLF(text)
		cells := parseCells(text)
		if showCells(cells); old == "" || !jsonx.Raw(text).IsValid(jsonx.Options()) {
			return
		}
		if changes, _, err := editCells(text, cells, old, replacement, true); err == nil && !jsonx.Raw(apply(text, changes)).IsValid(jsonx.Options()) {
			t.Fatalf("got %s", apply(text, changes))
		}
	})
}

func TestCutOutputKeepsNoPartOfAWord(t *testing.T) {
	const word = "hunter2-made-up-secret1"
	for pad := range len(word) {
		output := strings.Repeat(".", pad) + strings.Repeat(" "+word, 200) + " " + strings.Repeat(".", pad)
		shown := showCells(parseCells(`{"cells": [{"source": "", "outputs": [{"text": "` + output + `"}]}]}`))
		if rest := strings.ReplaceAll(shown, word, ""); !strings.Contains(rest, cutMark) || strings.ContainsAny(strings.ReplaceAll(rest, cutMark, ""), "hu2") || strings.Contains(rest, "t1") {
			t.Fatalf("the cut left %q", rest)
		}
	}
}
