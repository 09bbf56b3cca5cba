package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pollux/internal/tool"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// layout makes files in a new folder. Content of the form "-> target" makes a
// symbolic link, in which $ stands for the folder.
func layout(t *testing.T, files map[string]string) string {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range files {
		path := filepath.Join(top, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); !ok {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		} else if err := os.Symlink(strings.ReplaceAll(target, "$", top), path); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	return top
}

func onDisk(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func TestResolve(t *testing.T) {
	top := layout(t, map[string]string{
		"alias": "-> app", "app/d/f": "", "app-2/f": "", "lib/f": "",
		"app/absolute": "-> $/app/d", "app/lib": "-> ../lib", "app/out": "-> ../app-2",
		"app/dangling": "-> d/new", "app/dangling-out": "-> ../new", "app/loop": "-> loop",
	})
	t.Setenv("HOME", top)
	t.Setenv("USERPROFILE", top)
	w := New(Options{Root: filepath.Join(top, "alias"), Dirs: []string{"~/lib"}})
	for name, want := range map[string]string{
		"": "app", "d/../d/f": "app/d/f", "new/file": "app/new/file", "..f": "app/..f", "~/app/d": "app/d",
		"absolute/f": "app/d/f", "lib/f": "lib/f", "dangling": "app/d/new",
	} {
		if p, err := w.Resolve(name); err != nil || p.Real() != filepath.Join(top, want) {
			t.Errorf("%q led to %s, %v", name, p.Real(), err)
		}
	}
	for _, name := range []string{"..", "../app-2/f", "out/f", "out/new/file", "dangling-out", "~", top} {
		_, readErr := w.Read(t.Context(), name)
		_, dirErr := w.Dir(name)
		for _, err := range []error{readErr, dirErr, w.Write(t.Context(), name, nil)} {
			if !errors.Is(err, ErrOutside) {
				t.Errorf("%q gave %v", name, err)
			}
		}
	}
	if _, err := w.Resolve("loop"); err == nil {
		t.Error("a loop of links resolved")
	}
	if dir, err := w.Dir("absolute"); err != nil || dir != filepath.Join(top, "alias", "d") {
		t.Errorf("got %s, %v", dir, err)
	}
}

func TestLinkSwappedInAfterResolving(t *testing.T) {
	top := layout(t, map[string]string{"app/d/f": "ours", "app/link": "-> ../out", "out/f": "secret"})
	w := New(Options{Root: filepath.Join(top, "app")})
	p, err := w.Resolve("d/f")
	must(t, err)
	must(t, os.RemoveAll(filepath.Join(top, "app/d")))
	must(t, os.Rename(filepath.Join(top, "app/link"), filepath.Join(top, "app/d")))
	if file, err := w.Open(t.Context(), p); err == nil {
		file.Close()
		t.Error("a file outside was opened")
	}
}

func TestFolderReplacedByALink(t *testing.T) {
	top := layout(t, map[string]string{"app/lib/f": "", "app/link": "-> ../out", "out/f": ""})
	w := New(Options{Root: filepath.Join(top, "app"), Dirs: []string{"lib"}})
	_, err := w.Dir("")
	must(t, err)
	must(t, os.RemoveAll(filepath.Join(top, "app/lib")))
	must(t, os.Rename(filepath.Join(top, "app/link"), filepath.Join(top, "app/lib")))
	if err := w.Write(t.Context(), "lib/f", nil); !errors.Is(err, ErrOutside) {
		t.Errorf("got %v", err)
	}
}

func TestSpelledAsOnDisk(t *testing.T) {
	top := layout(t, map[string]string{"d/.ENV": "", "d/A": ""})
	// Where case matters, a hard link stands in for the other spelling.
	if err := os.Link(filepath.Join(top, "d/.ENV"), filepath.Join(top, "d/.env")); err != nil && !errors.Is(err, fs.ErrExist) {
		t.Skip("no hard links here:", err)
	}
	for rel, want := range map[string]string{"d/.env": "d/.ENV", "d/new/a": "d/new/a", ".": "."} {
		if got := spelledAsOnDisk(top, filepath.FromSlash(rel)); got != filepath.FromSlash(want) {
			t.Errorf("%s gave %s", rel, got)
		}
	}
}

func TestWriteKeepsLinksAndLeavesNothingBehind(t *testing.T) {
	top := layout(t, map[string]string{"d/f": "old", "link": "-> d/f"})
	w := New(Options{Root: top})
	must(t, w.Write(t.Context(), "link", []byte("new")))
	target, _ := os.Readlink(filepath.Join(top, "link"))
	if entries, _ := os.ReadDir(filepath.Join(top, "d")); target == "" || len(entries) != 1 || onDisk(top, "d/f") != "new" {
		t.Errorf("the link is to %q, and the folder holds %v", target, entries)
	}
	must(t, w.Remove("d/f"))
	if _, err := w.Read(t.Context(), "d/f"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestReadersSeeTheOldFileOrTheNew(t *testing.T) {
	versions := [][]byte{bytes.Repeat([]byte("a"), 1<<18), bytes.Repeat([]byte("b"), 1<<17)}
	w := New(Options{Root: layout(t, map[string]string{"f": string(versions[0])})})
	ctx, stop := context.WithCancel(t.Context())
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	reader.Go(func() {
		for ctx.Err() == nil {
			if data, err := w.Read(ctx, "f"); !bytes.Equal(data, versions[0]) && !bytes.Equal(data, versions[1]) {
				t.Errorf("read %d bytes, %v", len(data), err)
				return
			}
		}
	})
	for i := range 10 {
		must(t, w.Write(ctx, "f", versions[i%2]))
	}
}

// buffers is an editor that never saves.
type buffers struct {
	text    map[string]string
	failure error // its answer about any other file
}

func (b *buffers) editor() tool.Editor {
	return tool.Editor{
		ReadText: func(_ context.Context, path string) (string, error) {
			if text, ok := b.text[path]; ok {
				return text, nil
			}
			return "", b.failure
		},
		WriteText: func(_ context.Context, path, text string) error {
			if _, ok := b.text[path]; !ok && b.failure != nil {
				return b.failure
			}
			b.text[path] = text
			return nil
		},
	}
}

func TestEditor(t *testing.T) {
	top := layout(t, map[string]string{
		"alias": "-> app", "app/open": "saved", "app/latin": "caf\xe9", "app/closed": "saved", "lib/f": "saved", "skill/f": "saved",
	})
	root := filepath.Join(top, "alias")
	b := &buffers{map[string]string{
		filepath.Join(root, "open"): "unsaved", filepath.Join(root, "new"): "unsaved", filepath.Join(root, "latin"): "caf\ufffd",
		filepath.Join(top, "skill", "f"): "unsaved",
	}, errors.New("no such buffer")}
	w := New(Options{Root: root, Dirs: []string{"../lib"}, ReadOnly: []string{"../skill"}, Editor: b.editor()})
	for name, want := range map[string]string{"open": "unsaved", "new": "unsaved", "latin": "caf\xe9", "../lib/f": "saved", "../skill/f": "saved"} {
		if got, err := w.Read(t.Context(), name); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	_, readErr := w.Read(t.Context(), "closed")
	if err := w.Write(t.Context(), "closed", nil); !errors.Is(readErr, b.failure) || !errors.Is(err, b.failure) || onDisk(root, "closed") != "saved" {
		t.Errorf("the editor's refusal gave %v and %v", readErr, err)
	}
	must(t, w.Write(t.Context(), "open", []byte("edited")))
	if got := b.text[filepath.Join(root, "open")]; got != "edited" || onDisk(root, "open") != "saved" {
		t.Errorf("the buffer holds %q", got)
	}
	for name, data := range map[string]string{"latin": "tea", "open": "th\xe9", "../lib/f": "edited"} {
		if err := w.Write(t.Context(), name, []byte(data)); err != nil || onDisk(root, name) != data {
			t.Errorf("%s did not go to disk: %v", name, err)
		}
	}
	for _, b.failure = range []error{b.failure, nil} {
		if _, err := w.Read(t.Context(), "missing"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after %v, got %v", b.failure, err)
		}
	}
}

func TestRemoveFollowsNoFinalLink(t *testing.T) {
	top := layout(t, map[string]string{"app/f": "kept", "app/alias": "-> f", "app/away": "-> ../out", "out/f": "kept"})
	w := New(Options{Root: filepath.Join(top, "app")})
	for _, name := range []string{"away/f", "../out/f"} {
		if err := w.Remove(name); !errors.Is(err, ErrOutside) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	must(t, w.Remove("alias"))
	must(t, w.Remove("away"))
	if left, _ := filepath.Glob(filepath.Join(top, "*", "*")); len(left) != 2 || filepath.Base(left[0]) != "f" || filepath.Base(left[1]) != "f" {
		t.Errorf("left are %v", left)
	}
}
