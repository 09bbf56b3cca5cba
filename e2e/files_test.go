package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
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
		"utf16":  {"\xfe\xff\x00o\x00n\x00e\x00\n\x00t\x00w\x00o", "\xfe\xff\x00u\x00n\x00o\x00\n\x00d\x00o\x00s"},
		"tabs":   {"\tone\n\ttwo\n", "\tuno\n\tdos\n"},
	}
	for _, client := range []struct{ reads, writes, flattens bool }{
		{}, {writes: true}, {reads: true}, {reads: true, writes: true}, {reads: true, flattens: true}, {true, true, true},
	} {
		var calls []llmtest.Call
		for name, form := range forms {
			w.write(name, form[0])
			calls = append(calls, replaceCall(name, "one\ntwo", "uno\ndos"))
		}
		e := savingEditor(w, client.reads, client.writes, client.flattens)
		e.use(e.newSession(), calls...)
		for name, form := range forms {
			if got := w.read(name); got != form[1] {
				t.Errorf("%s became %q under the client %+v", name, got, client)
			}
		}
	}
}

// savingEditor starts a client with no unsaved changes. If it flattens, its
// buffers have LF and no byte order mark, and it saves with the file's mark and first line end.
func savingEditor(w *world, reads, writes, flattens bool) *editor {
	type params struct{ Path, Content string }
	flat := strings.NewReplacer("\ufeff", "", "\r\n", "\n").Replace
	e := w.editorWith(obj{"fs": obj{"readTextFile": reads, "writeTextFile": writes}})
	e.handle("fs/read_text_file", func(raw json.RawMessage) (any, *rpcError) {
		text := w.read(decode[params](raw).Path)
		if flattens {
			text = flat(text)
		}
		return obj{"content": text}, nil
	})
	e.handle("fs/write_text_file", func(raw json.RawMessage) (any, *rpcError) {
		p := decode[params](raw)
		if first, _, _ := strings.Cut(w.read(p.Path), "\n"); flattens {
			if p.Content = strings.ReplaceAll(p.Content, "\r\n", "\n"); strings.HasSuffix(first, "\r") {
				p.Content = strings.ReplaceAll(p.Content, "\n", "\r\n")
			}
			if strings.HasPrefix(first, "\ufeff") {
				p.Content = "\ufeff" + p.Content
			}
		}
		w.write(p.Path, p.Content)
		return obj{}, nil
	})
	return e
}

func TestFilesKeepTheirLinks(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	w.write("f", "old\n")
	check(errors.Join(os.Chmod(w.path("f"), 0o751), os.Symlink("f", w.path("soft")), os.Link(w.path("f"), w.path("../hard"))))
	e := w.editor()
	contains(t, e.use(e.newSession(), replaceCall("soft", "old", "new")), "hard links to soft keep the old content")
	equal(t, w.read("f")+w.read("../hard")+must(os.Readlink(w.path("soft"))), "new\nold\nf")
	equal(t, must(os.Stat(w.path("f"))).Mode(), 0o751)
}

func TestFilesThatGitTracksAreNotIgnored(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", "dist/\n")
	w.write("dist/kept.js", "needle")
	w.write("dist/built.js", "needle")
	for _, args := range [][]string{{"init"}, {"add", "--force", "dist/kept.js"}} {
		check(exec.Command("git", append([]string{"-C", w.path(".")}, args...)...).Run())
	}
	e := w.editor()
	id := e.newSession()
	equal(t, e.use(id, llmtest.Call{Name: "grep_search", Args: obj{"pattern": "needle"}}), "dist/kept.js\n1:needle\n")
	equal(t, e.use(id, readCall("dist/kept.js")), "needle")
	equal(t, e.use(id, readCall("dist/built.js")), "needle")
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

// answerWith has the editor give one answer to every question, and counts them.
func answerWith(e *editor, option string) *atomic.Int32 {
	asked := new(atomic.Int32)
	e.handle("session/request_permission", func(json.RawMessage) (any, *rpcError) {
		asked.Add(1)
		return obj{"outcome": obj{"outcome": "selected", "optionId": option}}, nil
	})
	return asked
}

func TestFilesOutsideTheWorkspaceAreQuestions(t *testing.T) {
	w := newWorld(t)
	w.write("../outside/f", "PRIVATE")
	w.write("../library/f", "shared")
	if err := os.Symlink(w.path("../outside"), w.path("link")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	e := w.editor("--include-directories", "../library", "--approval-mode", "auto_edit")
	asked, id := answerWith(e, "cancel"), e.newSession()
	for _, call := range []llmtest.Call{readCall("link/f"), readCall("../outside/f"), writeCall("link/new", "x"), replaceCall("link/f", "PRIVATEx", "")} {
		lacks(t, e.use(id, call), "PRIVATE")
	}
	e.use(id, replaceCall("../library/f", "shared", "edited"))
	equal(t, asked.Load(), 4)
	equal(t, len(must(os.ReadDir(w.path("../outside")))), 1)
	equal(t, w.read("../library/f"), "edited")
	answerWith(e, "proceed_once")
	equal(t, e.use(id, readCall("link/f")), "PRIVATE")
}

func TestFilesSecretsAreAskedForAndMasked(t *testing.T) {
	needsShell(t)
	w := newWorld(t)
	const masked = "MODE=production\nAPI_TOKEN=[secret masked]\n"
	w.write("sub/.env", "MODE=production\nAPI_TOKEN=made-up-0001\n")
	e := w.editor()
	asked, id := answerWith(e, "proceed_once"), e.newSession()
	contains(t, e.use(id, llmtest.Call{Name: "grep_search", Args: obj{"pattern": "TOKEN", "no_ignore": true}}), "Left out as secret: sub/.env")
	equal(t, asked.Load(), 0)
	equal(t, e.use(id, readCall("sub/.env")), masked)
	equal(t, asked.Load(), 1)
	contains(t, e.use(id, writeCall("sub/.env", masked+"NEW=1\n")), "stands for a secret")
	e.use(id, replaceCall("sub/.env", "production", "test"))
	equal(t, w.read("sub/.env"), "MODE=test\nAPI_TOKEN=made-up-0001\n")
	w.write("later/.env.local", "DB_PASSWORD=made-up-0002\n")
	contains(t, e.use(id, llmtest.Call{Name: "run_shell_command", Args: obj{"command": "cat */.env*"}}), "DB_PASSWORD=[secret masked]")
	e.prompt(id, "See @sub/.env and @later")
	lacks(t, w.model.Last().Body, "made-up")
	lacks(t, w.editor().load(id).json(), "made-up")
}

func TestFilesSeenAreKnownAfterARestart(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"read", "attached", "changed", "unread"} {
		w.write(name, "old\n")
	}
	e := w.editor()
	id := e.newSession()
	e.use(id, readCall("read"), readCall("changed"))
	e.prompt(id, "See @attached")
	e.exit()
	w.write("changed", "theirs\n")
	e = w.editor()
	e.load(id)
	contains(t, e.use(id, writeCall("changed", "new\n")), "has changed since you read it")
	contains(t, e.use(id, readCall("unread"), writeCall("unread", "new\n")), "you have not read it")
	e.use(id, writeCall("read", "new\n"), writeCall("attached", "new\n"))
	equal(t, w.read("read")+w.read("attached")+w.read("changed")+w.read("unread"), "new\nnew\ntheirs\nold\n")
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
