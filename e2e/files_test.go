package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pollux/internal/llm/llmtest"
)

func TestFilesKeepTheirForm(t *testing.T) {
	w := newWorld(t)
	forms := map[string][2]string{
		"crlf":   {"\ufeffone\r\ntwo\r\nend\r\n", "\ufeffuno\r\ndos\r\nend\r\n"},
		"mixed":  {"top\none\r\ntwo\nend\r\n", "top\nuno\r\ndos\nend\r\n"},
		"open":   {"one\ntwo", "uno\ndos"},
		"latin1": {"caf\xe9\none\ntwo\n", "caf\xe9\nuno\ndos\n"},
		"tabs":   {"\tone\n\ttwo\n", "\tuno\n\tdos\n"},
	}
	var calls []llmtest.Call
	for name, form := range forms {
		w.write(name, form[0])
		calls = append(calls, replaceCall(name, "one\ntwo", "uno\ndos"))
	}
	e := w.editor()
	e.use(e.newSession(), calls...)
	for name, form := range forms {
		equal(t, w.read(name), form[1])
	}
}

func TestFilesEditsOfOneReplyBuildOnEachOther(t *testing.T) {
	w := newWorld(t)
	e := w.editor()
	got := e.use(e.newSession(), writeCall("d/f", "a\n"), replaceCall("d/f", "a", "b"), replaceCall("d/f", "b", "c"), readCall("d/f"))
	equal(t, got, "Created d/f.\nEdited d/f at line 1.\nEdited d/f at line 1.\nc\n")
}

func TestFilesChangedDuringApprovalAreKept(t *testing.T) {
	w := newWorld(t)
	w.write("f", "old\n")
	e := w.editor()
	e.handle("session/request_permission", func(json.RawMessage) (any, *rpcError) {
		w.write("f", "old\nthe user's line\n")
		return obj{"outcome": obj{"outcome": "selected", "optionId": "proceed_once"}}, nil
	})
	contains(t, e.use(e.newSession(), replaceCall("f", "old", "new")), "changed while this edit waited")
	equal(t, w.read("f"), "old\nthe user's line\n")
}

func TestFilesStayInTheWorkspace(t *testing.T) {
	w := newWorld(t)
	w.write("../outside/f", "SECRET")
	w.write("../library/f", "shared")
	if err := os.Symlink(w.path("../outside"), w.path("link")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	e := w.editor("--include-directories", "../library")
	got := e.use(e.newSession(), readCall("link/f"), readCall("../outside/f"), writeCall("link/f", "x"), replaceCall("../library/f", "shared", "edited"))
	equal(t, strings.Count(got, "outside the workspace"), 3)
	equal(t, w.read("../outside/f")+" "+w.read("../library/f"), "SECRET edited")
}

func filesPNG() string {
	var data bytes.Buffer
	check(png.Encode(&data, image.NewGray(image.Rect(0, 0, 8, 8))))
	return data.String()
}

func TestFilesOnlySoundImagesReachTheModel(t *testing.T) {
	w := newWorld(t)
	w.write("good.png", filesPNG())
	w.write("cut.png", filesPNG()[:40])
	w.write("old.bmp", "BM\x3a\x00\x00\x00")
	e := w.editor()
	id := e.newSession()
	contains(t, e.use(id, readCall("good.png"), readCall("cut.png"), readCall("old.bmp")), "does not decode", "convert it")
	e.exit()
	e = w.editor()
	e.load(id)
	e.prompt(id, "And @cut.png?")
	equal(t, strings.Count(w.model.Last().Body, "inlineData"), 1)
}

// filesEditor starts a client that keeps buffers, by path, and never saves them.
func filesEditor(w *world, missing *rpcError) (*editor, *sync.Map) {
	type params struct{ Path, Content string }
	buffers := new(sync.Map)
	e := w.editorWith(obj{"fs": obj{"readTextFile": true, "writeTextFile": true}})
	e.handle("fs/read_text_file", func(raw json.RawMessage) (any, *rpcError) {
		if text, ok := buffers.Load(decode[params](raw).Path); ok {
			return obj{"content": text}, nil
		}
		return obj{"content": ""}, missing
	})
	e.handle("fs/write_text_file", func(raw json.RawMessage) (any, *rpcError) {
		buffers.Store(decode[params](raw).Path, decode[params](raw).Content)
		return obj{}, nil
	})
	return e, buffers
}

func TestFilesUnsavedBuffersAreSeen(t *testing.T) {
	w := newWorld(t)
	w.write("f", "saved\n")
	w.write("latin1", "caf\xe9 old\n")
	e, buffers := filesEditor(w, nil)
	buffers.Store(w.path("f"), "unsaved\n")
	buffers.Store(w.path("latin1"), "caf\ufffd old\n")
	id := e.newSession()
	contains(t, e.use(id, readCall("f"), replaceCall("f", "unsaved", "edited"), replaceCall("latin1", "old", "new")), "unsaved\n")
	equal(t, w.read("f")+w.read("latin1"), "saved\ncaf\xe9 new\n")
	e.prompt(id, "Look at @f")
	contains(t, w.model.Last().Prompt(), "edited\n</file>")
}

func TestFilesAreCreatedHoweverTheEditorReportsThemMissing(t *testing.T) {
	w := newWorld(t)
	for _, missing := range []*rpcError{{-32002, "Resource not found"}, {-32603, "Internal error"}, nil} {
		e, buffers := filesEditor(w, missing)
		equal(t, e.use(e.newSession(), writeCall("new/f", "text")), "Created new/f.")
		text, _ := buffers.Load(w.path("new/f"))
		equal(t, text, any("text"))
	}
}

func TestFilesNamedInAPromptAreAttachedButNotReplayed(t *testing.T) {
	w := newWorld(t)
	w.write("src/a.go", "FIRST")
	w.write("my notes.md", "SECOND")
	e := w.editor()
	id := e.newSession()
	link := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(w.path("my notes.md")), "/")}
	e.ok("session/prompt", obj{"sessionId": id, "prompt": []obj{
		{"type": "text", "text": "Review @src, and tell me@example.com."},
		{"type": "resource_link", "name": "my notes.md", "uri": link.String()},
	}})
	contains(t, w.model.Last().Prompt(), "Review @src, and tell me@example.com.", "FIRST", "SECOND")
	lacks(t, w.editor().load(id).json(), "FIRST", "SECOND")
	w.ok("-p", "Explain @src/a.go")
	contains(t, w.model.Last().Prompt(), "FIRST")
}
